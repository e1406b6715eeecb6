import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Controller } from "../controller";
import { openSettings, showInfo } from "../notify";

export async function openMemory(
  { server, conversations }: Controller,
  workspace = conversations.current?.workspace,
): Promise<void> {
  const { path } = await server.request<{ path: string }>("conversation/memory", { workspace });
  if (existsSync(path)) {
    await vscode.window.showTextDocument(vscode.Uri.file(path));
    return;
  }
  showInfo("This workspace has no memory notes yet. With Memory Flush on, they are saved before each compaction.", {
    "Open Settings": () => openSettings("compaction.memoryFlushEnabled"),
  });
}
