// Read-only tabs for stored text. A tab's URI says what to ask the server for, so the tab survives a reload.

import * as vscode from "vscode";
import type { Controller } from "../controller";
import { addressOf, type ConversationAddress } from "../protocol";

const SCHEME = "compaction";
/**
 * package.json gives documents under this path a language of their own, which only borrows Markdown's colours.
 * In a real Markdown document, one click would run any `command:` link that the summary quotes.
 */
export const SUMMARY_FOLDER = "/compaction-summary";

interface DocumentQuery extends ConversationAddress {
  kind: "message" | "summary" | "pin";
  id: string;
}

export function registerDocuments(controller: Controller): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: async (uri) =>
      (await read(controller, JSON.parse(uri.query) as DocumentQuery)) ?? "This text is no longer in the conversation.",
  });
}

export function openSummary(address: ConversationAddress, id: string): Promise<vscode.TextEditor> {
  return open(`${SUMMARY_FOLDER}/Summary ${id}.md`, { ...addressOf(address), kind: "summary", id });
}

export function openMessage(address: ConversationAddress, id: string): Promise<vscode.TextEditor> {
  return open(`Message ${id}.txt`, { ...addressOf(address), kind: "message", id });
}

export function openPin(address: ConversationAddress, id: string): Promise<vscode.TextEditor> {
  return open(`Pin ${id}.txt`, { ...addressOf(address), kind: "pin", id });
}

async function open(name: string, query: DocumentQuery): Promise<vscode.TextEditor> {
  return vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path: name, query: JSON.stringify(query) }));
}

async function read({ server }: Controller, { kind, id, ...address }: DocumentQuery): Promise<string | undefined> {
  switch (kind) {
    case "message":
      return (await server.conversationRequest("conversation/recall", address, { id })).hits[0]?.text;
    case "summary":
      return (await server.conversationRequest("compaction/history", address)).compactions.find(
        (entry) => entry.id === id,
      )?.summary;
    case "pin":
      return (await server.conversationRequest("conversation/update", address)).pins.find((pin) => pin.id === id)?.text;
  }
}
