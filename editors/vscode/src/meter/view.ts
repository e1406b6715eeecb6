// What the status bar item says.

import type { Usage } from "../protocol";
import type { Health } from "../server/server";
import { markdown } from "../text";
import { fullness } from "../wording";
import { details, link } from "./details";

const ICON = "$(pie-chart)";

export interface MeterState {
  health: Health;
  usage: Usage | undefined;
  isCompacting: boolean;
  isChosen: boolean;
}

export interface MeterView {
  text: string;
  /** For screen readers. */
  label: string;
  /** Markdown. */
  tooltip: string;
  background?: "warning" | "error";
}

export function meterView({ health, usage, isCompacting, isChosen }: MeterState): MeterView {
  if (health.state === "failed") {
    const tooltip = `${markdown(health.problem)}\n\n${link("Restart", "restart")} · ${link("Show Log", "showLog")}`;
    return { text: "$(warning) Compaction", label: "The compaction server is not running", tooltip };
  }
  if (health.state === "starting") {
    return { text: ICON, label: "The compaction server is starting", tooltip: "The compaction server is starting…" };
  }
  if (!usage) {
    const tooltip =
      "**No conversation yet**\n\nStart pi, Claude Code or Codex in this folder, and its context shows here.";
    return { text: ICON, label: "Context: no conversation", tooltip };
  }
  const activity = isCompacting ? " · compacting" : usage.pendingFork ? " · copy ready" : "";
  return {
    text: `${isCompacting ? "$(sync~spin)" : ICON} ${usage.percent}%${activity}`,
    label: `Context ${usage.percent}% full, ${fullness(usage)}${activity}`,
    tooltip: details(usage, isChosen),
    background: usage.level === "critical" ? "error" : usage.level === "warning" ? "warning" : undefined,
  };
}
