import { command, inform } from "../notify";
import { targetOf, type Usage } from "../protocol";
import type { Session } from "../session";
import { ago, saving } from "../wording";
import { undo } from "./compact";
import { openSummary } from "./documents";
import { button, choose } from "./picker";

export async function browseSummaries(session: Session, usage: Usage): Promise<void> {
  const { compactions } = await session.server.ask("compaction/history", usage);
  if (compactions.length === 0) {
    inform("This conversation has no summary yet.", { Preview: command("preview", targetOf(usage)) });
    return;
  }
  const items = compactions.toReversed().map((entry) => ({
    entry,
    label: entry.kind === "full" ? `$(fold) Summary ${entry.id}` : "$(clear-all) Microcompaction",
    description: `${saving(entry)} · ${entry.trigger === "auto" ? "automatic" : "manual"} · ${ago(entry.time)}`,
    buttons: [button("discard", "Undo This and All Later Ones")],
  }));
  const choice = await choose("Earlier Summaries", "Select a summary to read it", items);
  if (!choice) return;
  const { id, kind } = choice.item.entry;
  if (choice.isButton) await undo(session, usage, id);
  else if (kind === "full") await openSummary(usage, id);
  else
    inform("A microcompaction writes no summary. The results that it cleared can be recalled.", {
      Recall: command("recall", targetOf(usage)),
    });
}
