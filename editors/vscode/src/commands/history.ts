import type { Controller } from "../controller";
import { formatSizeChange, timeAgo } from "../format";
import { commandAction, showInfo } from "../notify";
import { addressOf, type Usage } from "../protocol";
import { undo } from "./compact";
import { openSummary } from "./documents";
import { button, pickItemOrButton } from "./picker";

export async function browseSummaries(controller: Controller, usage: Usage): Promise<void> {
  const { compactions } = await controller.server.conversationRequest("compaction/history", usage);
  if (compactions.length === 0) {
    showInfo("This conversation has no summary yet.", { Preview: commandAction("preview", addressOf(usage)) });
    return;
  }
  const items = compactions.toReversed().map((entry) => ({
    entry,
    label: entry.kind === "full" ? `$(fold) Summary ${entry.id}` : "$(clear-all) Microcompaction",
    description: [formatSizeChange(entry), entry.trigger === "auto" ? "automatic" : "manual", timeAgo(entry.time)].join(
      " · ",
    ),
    buttons: [button("discard", "Undo This and All Later Ones")],
  }));
  const choice = await pickItemOrButton("Earlier Summaries", "Select a summary to read it", items);
  if (!choice) return;
  const { id, kind } = choice.item.entry;
  if (choice.isButton) await undo(controller, usage, id);
  else if (kind === "full") await openSummary(usage, id);
  else
    showInfo("A microcompaction writes no summary. The results that it cleared can be recalled.", {
      Recall: commandAction("recall", addressOf(usage)),
    });
}
