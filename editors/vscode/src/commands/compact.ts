import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import type { Controller } from "../controller";
import { formatSizeChange, formatUsage, pluralise } from "../format";
import { type ButtonActions, commandAction, showInfo, showWarning } from "../notify";
import { addressOf, type ConversationRequests, type Outcome, type Usage } from "../protocol";
import { plainLine, withFullStop } from "../text";
import { openSummary } from "./documents";
import { offerFork } from "./fork";

type RunOptions = ConversationRequests["compaction/run"][0];

export async function compact(controller: Controller, usage: Usage, options: RunOptions = {}): Promise<void> {
  const outcome = await runWithProgress(controller, usage, options);
  // If a fork is pending and nothing more can be compacted, the user probably wants the offer to resume it again.
  if (outcome.status === "skipped" && usage.pendingFork && !options.instructions) await offerFork(controller, usage);
  else await reportOutcome(controller, usage, outcome);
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

export async function microcompact(controller: Controller, usage: Usage): Promise<void> {
  await reportOutcome(controller, usage, await controller.server.conversationRequest("compaction/microcompact", usage));
}

export async function undo({ server }: Controller, before: Usage, compactionId?: string): Promise<void> {
  const { undone, reason, usage } = await server.conversationRequest("compaction/undo", before, { compactionId });
  if (undone.length === 0) showInfo(`Nothing was undone: ${withFullStop(reason ?? "there is no compaction")}`);
  else if (usage.followed && !usage.pendingFork)
    showInfo("Discarded the pending fork. The agent's transcript is unchanged.");
  else if (usage.pendingFork) showInfo(`Undid ${pluralise(undone.length, "compaction")} in the fork.`);
  else showInfo(`Undid ${pluralise(undone.length, "compaction")}. The context is back at ${formatUsage(usage)}.`);
}

export async function runWithProgress({ server }: Controller, usage: Usage, options: RunOptions): Promise<Outcome> {
  const { client } = await server.whenRunning();
  const title = options.preview ? "Preview" : "Compacting";
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    async (progress, token) => {
      const workDoneToken = randomUUID();
      const reports = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) => {
        if (message) progress.report({ message: plainLine(message) });
      });
      try {
        return await server.conversationRequest("compaction/run", usage, { ...options, workDoneToken }, token);
      } finally {
        reports.dispose();
      }
    },
  );
}

export function reportWarningsAndSkip(usage: Usage, { status, reason, warnings = [] }: Outcome): void {
  if (warnings.length > 0) showWarning(warnings.map(withFullStop).join(" "));
  if (status !== "skipped") return;
  if (!usage.pendingFork) showInfo(`Nothing was compacted: ${withFullStop(reason ?? "there is too little")}`);
  else {
    const address = addressOf(usage);
    showInfo("A fork is already waiting. Resume it, or undo it to compact in another way.", {
      Resume: commandAction("resume", address),
      Undo: commandAction("undoLast", address),
    });
  }
}

/** Tells the user how a compaction ended, and offers the next step. */
export async function reportOutcome(controller: Controller, usage: Usage, outcome: Outcome): Promise<void> {
  reportWarningsAndSkip(usage, outcome);
  const { status, cleared, compactionId = "" } = outcome;
  if (status === "skipped") return;
  const action = cleared ? `Cleared ${pluralise(cleared.length, "old tool result")}` : "Compacted";
  const headline = `${action}: ${formatSizeChange(outcome)}.`;
  if (usage.followed) return offerFork(controller, usage, headline);
  const actions: ButtonActions = cleared ? {} : { "Show Summary": () => openSummary(usage, compactionId) };
  showInfo(headline, { ...actions, Undo: () => undo(controller, usage, compactionId) });
}
