import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import { type Actions, command, inform, warn } from "../notify";
import { type Outcome, type Requests, targetOf, type Usage } from "../protocol";
import type { Session } from "../session";
import { plain, sentence } from "../text";
import { counted, fullness, saving } from "../wording";
import { openSummary } from "./documents";
import { resume } from "./resume";

type RunOptions = Requests["compaction/run"][0];

export async function compact(session: Session, usage: Usage, options: RunOptions = {}): Promise<void> {
  const outcome = await run(session, usage, options);
  // Someone who dismissed the offer to resume, and compacts again, wants that offer back.
  if (outcome.status === "skipped" && usage.pendingFork && !options.instructions) await resume(session, usage);
  else await conclude(session, usage, outcome);
}

export async function compactWithInstructions(session: Session, usage: Usage): Promise<void> {
  const instructions = await vscode.window.showInputBox({
    title: "Compact with Instructions",
    prompt: "What should the summary give weight to?",
    placeHolder: "The failing migration and what we ruled out",
    ignoreFocusOut: true,
  });
  if (instructions !== undefined) await compact(session, usage, { instructions: instructions.trim() || undefined });
}

export async function microcompact(session: Session, usage: Usage): Promise<void> {
  await conclude(session, usage, await session.server.ask("compaction/microcompact", usage));
}

export async function undo({ server }: Session, before: Usage, compactionId?: string): Promise<void> {
  const { undone, reason, usage } = await server.ask("compaction/undo", before, { compactionId });
  if (undone.length === 0) inform(`Nothing was undone: ${sentence(reason ?? "there is no compaction")}`);
  else if (usage.followed && !usage.pendingFork)
    inform("Discarded the compacted copy. The agent's transcript is as it was.");
  else if (usage.pendingFork) inform(`Undid ${counted(undone.length, "compaction")} in the copy.`);
  else inform(`Undid ${counted(undone.length, "compaction")}. The context is back at ${fullness(usage)}.`);
}

export async function run({ server }: Session, usage: Usage, options: RunOptions): Promise<Outcome> {
  const client = await server.client();
  const title = options.preview ? "Preview" : "Compacting";
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    async (progress, token) => {
      const workDoneToken = randomUUID();
      const reports = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) => {
        if (message) progress.report({ message: plain(message) });
      });
      try {
        return await server.ask("compaction/run", usage, { ...options, workDoneToken }, token);
      } finally {
        reports.dispose();
      }
    },
  );
}

export function reportProblems(usage: Usage, { status, reason, warnings = [] }: Outcome): void {
  if (warnings.length > 0) warn(warnings.map(sentence).join(" "));
  if (status !== "skipped") return;
  if (!usage.pendingFork) inform(`Nothing was compacted: ${sentence(reason ?? "there is too little")}`);
  else {
    const target = targetOf(usage);
    inform("A compacted copy is already waiting. Resume it, or undo it to compact in another way.", {
      Resume: command("resume", target),
      Undo: command("undoLast", target),
    });
  }
}

/** Tells the user what came of a compaction, and what they can do next. */
export async function conclude(session: Session, usage: Usage, outcome: Outcome): Promise<void> {
  reportProblems(usage, outcome);
  const { status, cleared, compactionId = "" } = outcome;
  if (status === "skipped") return;
  const done = `${cleared ? `Cleared ${counted(cleared.length, "old tool result")}` : "Compacted"}: ${saving(outcome)}.`;
  if (usage.followed) return resume(session, usage, done);
  const actions: Actions = cleared ? {} : { "Show Summary": () => openSummary(usage, compactionId) };
  inform(done, { ...actions, Undo: () => undo(session, usage, compactionId) });
}
