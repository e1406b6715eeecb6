// Read-only tabs. A tab's URI says what to ask the server for, so it survives a reload and holds no conversation text.

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Controller } from "../controller";
import { openSettings, showInfo } from "../notify";
import { addressOf, type ConversationAddress, type RecalledAttachment } from "../protocol";

const SCHEME = "compaction";
/**
 * package.json gives documents under this path a language of their own, which only borrows Markdown's colours.
 * In a real Markdown document, one click would run any `command:` link that the summary quotes.
 */
export const SUMMARY_FOLDER = "/compaction-summary";

type StoredKind = "message" | "summary" | "pin";
type DocumentQuery = (ConversationAddress & { kind: StoredKind; id: string }) | { kind: "report"; text: string };

export function registerDocuments(controller: Controller): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: async (uri) =>
      (await read(controller, JSON.parse(uri.query) as DocumentQuery)) ?? "This text is no longer in the conversation.",
  });
}

export function openStored(address: ConversationAddress, kind: StoredKind, id: string): Thenable<vscode.TextEditor> {
  const names = { message: `Message ${id}.txt`, summary: `${SUMMARY_FOLDER}/Summary ${id}.md`, pin: `Pin ${id}.txt` };
  return openDocument(names[kind], { ...addressOf(address), kind, id });
}

export function openDocument(path: string, query: DocumentQuery): Thenable<vscode.TextEditor> {
  return vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path, query: JSON.stringify(query) }));
}

export async function openMemory({ server }: Controller, address: ConversationAddress | undefined): Promise<void> {
  const { path } = await server.ask("conversation/memory", address);
  if (existsSync(path)) await vscode.window.showTextDocument(vscode.Uri.file(path));
  else
    showInfo("This workspace has no memory notes yet. With Memory Flush on, they are saved before each compaction.", {
      "Open Settings": () => openSettings("compaction.memoryFlushEnabled"),
    });
}

async function read({ server }: Controller, query: DocumentQuery): Promise<string | undefined> {
  if (query.kind === "report") return query.text;
  const hasId = ({ id }: { id: string }): boolean => id === query.id;
  if (query.kind === "pin") return (await server.ask("conversation/update", query)).pins.find(hasId)?.text;
  if (query.kind === "summary") return (await server.ask("compaction/history", query)).compactions.find(hasId)?.summary;
  const [hit] = (await server.ask("conversation/recall", query, { id: query.id })).hits;
  const attachments = [...(hit?.images ?? []), ...(hit?.files ?? [])];
  return hit && [hit.text, ...attachments.map((attachment) => `Attachment: ${placeOf(attachment)}`)].join("\n");
}

function placeOf(attachment: RecalledAttachment): string {
  if ("url" in attachment) return attachment.url;
  return "path" in attachment ? vscode.Uri.file(attachment.path).toString() : attachment.mimeType;
}
