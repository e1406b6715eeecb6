import type { Controller } from "../controller";
import { formatSizeChange, timeAgo } from "../format";
import { commandAction, showInfo } from "../notify";
import { addressOf, type Usage } from "../protocol";
import { undo } from "./compact";
import { openStored } from "./documents";
import { button, pickItemOrButton } from "./picker";

const AUTHORS = { builtin: "by the built-in summariser", model: "by a model", agent: "by the agent itself" };

export async function browseSummaries(controller: Controller, usage: Usage): Promise<void> {
  const { compactions } = await controller.server.ask("compaction/history", usage);
  const items = compactions.toReversed().map((entry) => ({
    entry,
    label: entry.kind === "full" ? `$(fold) Summary ${entry.id}` : "$(clear-all) Microcompaction",
    description: entry.summarizer && AUTHORS[entry.summarizer],
    detail: `${formatSizeChange(entry)} · ${timeAgo(entry.time)}${entry.trigger === "auto" ? " · automatic" : ""}`,
    buttons: [button("discard", "Undo This and All Later Ones")],
  }));
  const hint = items.length > 0 ? "Select a summary to read it" : "This conversation has not been compacted";
  const choice = await pickItemOrButton(`Earlier Summaries of ${controller.conversations.labelOf(usage)}`, hint, items);
  if (!choice) return;
  const { id, kind, summary } = choice.item.entry;
  if (choice.isButton) await undo(controller, usage, { compactionId: id });
  else if (summary) await openStored(usage, "summary", id);
  else {
    const reason =
      kind === "full" ? "The agent keeps this summary unreadable." : "A microcompaction writes no summary.";
    showInfo(`${reason} The original messages can be recalled.`, { Recall: commandAction("recall", addressOf(usage)) });
  }
}
