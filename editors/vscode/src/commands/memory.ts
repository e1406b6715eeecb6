import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { inform, openSettings } from "../notify";
import type { Session } from "../session";

export async function openMemory(
  { server, conversations }: Session,
  workspace = conversations.current?.workspace,
): Promise<void> {
  const { path } = await server.request<{ path: string }>("conversation/memory", { workspace });
  if (existsSync(path)) {
    await vscode.window.showTextDocument(vscode.Uri.file(path));
    return;
  }
  inform("This workspace has no memory notes yet. With Memory Flush on, they are saved before each compaction.", {
    "Open Settings": () => openSettings("compaction.memoryFlushEnabled"),
  });
}
