// Commands that rewrite a context. The server decides whether that happens in the running agent or in a fork.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import type { Controller } from "../controller";
import type { ActionParams, RoutedCompactionOutcome, Usage } from "../protocol";
import { plainLine } from "../text";

export async function compact(
  { server }: Controller,
  usage: Usage,
  options: { instructions?: string; preview?: boolean } = {},
): Promise<RoutedCompactionOutcome> {
  const { client } = await server.whenRunning();
  const title = options.preview ? "Preview" : "Compacting";
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (progress, token) => {
      const workDoneToken = randomUUID();
      const reports = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) => {
        if (message) progress.report({ message: plainLine(message) });
      });
      const outcome = server.ask("compaction/run", usage, { ...options, inAgent: true, workDoneToken }, token);
      return outcome.finally(reports.dispose.bind(reports));
    },
  );
}

export async function compactWithInstructions(controller: Controller, usage: Usage): Promise<void> {
  const instructions = await vscode.window.showInputBox({
    title: "Compact with Instructions",
    prompt: "What should the summary give weight to?",
    placeHolder: "The failing migration and what we ruled out",
    ignoreFocusOut: true,
  });
  if (instructions !== undefined) await compact(controller, usage, { instructions: instructions.trim() || undefined });
}

export function undo({ server }: Controller, usage: Usage, { compactionId, force }: ActionParams): Promise<unknown> {
  return server.ask("compaction/undo", usage, { inAgent: true, compactionId, force });
}

export function cancel({ server }: Controller, usage: Usage): Promise<unknown> {
  return server.ask(usage.pendingFork ? "conversation/discardFork" : "agent/cancelRequest", usage);
}
