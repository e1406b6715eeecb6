// Read-only tabs for stored text. The address says what to ask the server for, so tabs survive a reload.

import * as vscode from "vscode";
import { type Target, targetOf } from "../protocol";
import type { Session } from "../session";

const SCHEME = "compaction";
/**
 * The manifest gives this folder a language with Markdown's colours. In Markdown proper, a
 * `command:` link that the summary quotes would be one click from running.
 */
export const SUMMARY_FOLDER = "/compaction-summary";

interface Address extends Target {
  kind: "message" | "summary" | "pin";
  id: string;
}

export function registerDocuments(session: Session): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: async (uri) =>
      (await read(session, JSON.parse(uri.query) as Address)) ?? "This text is no longer in the conversation.",
  });
}

export function openSummary(target: Target, id: string): Promise<vscode.TextEditor> {
  return open(`${SUMMARY_FOLDER}/Summary ${id}.md`, { ...targetOf(target), kind: "summary", id });
}

export function openMessage(target: Target, id: string): Promise<vscode.TextEditor> {
  return open(`Message ${id}.txt`, { ...targetOf(target), kind: "message", id });
}

export function openPin(target: Target, id: string): Promise<vscode.TextEditor> {
  return open(`Pin ${id}.txt`, { ...targetOf(target), kind: "pin", id });
}

async function open(name: string, address: Address): Promise<vscode.TextEditor> {
  return vscode.window.showTextDocument(
    vscode.Uri.from({ scheme: SCHEME, path: name, query: JSON.stringify(address) }),
  );
}

async function read({ server }: Session, { kind, id, ...target }: Address): Promise<string | undefined> {
  switch (kind) {
    case "message":
      return (await server.ask("conversation/recall", target, { id })).hits[0]?.text;
    case "summary":
      return (await server.ask("compaction/history", target)).compactions.find((entry) => entry.id === id)?.summary;
    case "pin":
      return (await server.ask("conversation/update", target)).pins.find((pin) => pin.id === id)?.text;
  }
}
