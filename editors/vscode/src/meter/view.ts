// What the status bar item says.

import { formatUsage } from "../format";
import type { Usage } from "../protocol";
import type { ServerHealth } from "../server/server";
import { markdownLine } from "../text";
import { commandLink, hoverMarkdown } from "./hover";

const ICON = "$(pie-chart)";

export interface MeterState {
  health: ServerHealth;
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
    const links = [commandLink("Restart", "restart"), commandLink("Show Log", "showLog")];
    const tooltip = `${markdownLine(health.problem)}\n\n${links.join(" · ")}`;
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
  const activity = isCompacting ? " · compacting" : usage.pendingFork ? " · fork ready" : "";
  return {
    text: `${isCompacting ? "$(sync~spin)" : ICON} ${usage.percent}%${activity}`,
    label: `Context ${usage.percent}% full, ${formatUsage(usage)}${activity}`,
    tooltip: hoverMarkdown(usage, isChosen),
    background: usage.level === "critical" ? "error" : usage.level === "warning" ? "warning" : undefined,
  };
}
