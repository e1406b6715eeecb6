// What the status bar item says.

import type { DescribedUsage } from "../protocol";
import type { ServerHealth } from "../server/server";
import { markdownLine } from "../text";
import { commandLink, hoverMarkdown } from "./hover";

const ICON = "$(pie-chart)";

export interface MeterState {
  health: ServerHealth;
  usage: DescribedUsage | undefined;
  isChosen: boolean;
  whyEmpty: string;
}

export interface MeterView {
  text: string;
  /** For screen readers. */
  label: string;
  /** Markdown. */
  tooltip: string;
  background?: "warning" | "error";
}

export function meterView({ health, usage, isChosen, whyEmpty }: MeterState): MeterView {
  if (health.state === "failed") {
    const links = [commandLink("Restart", "restart"), commandLink("Show Log", "showLog")];
    const tooltip = `${markdownLine(health.problem)}\n\n${links.join(" · ")}`;
    return { text: "$(warning) Compaction", label: "The compaction server is not running", tooltip };
  }
  if (health.state === "starting") {
    return { text: ICON, label: "The compaction server is starting", tooltip: "The compaction server is starting…" };
  }
  if (!usage) return { text: ICON, label: "Context: no conversation", tooltip: markdownLine(whyEmpty) };
  const { activity, size } = usage.description;
  const suffix = activity ? ` · ${activity}` : "";
  return {
    text: `${activity === "compacting" ? "$(sync~spin)" : ICON} ${usage.percent}%${suffix}`,
    label: `Context ${usage.percent}% full, ${size}${suffix}`,
    tooltip: hoverMarkdown(usage, isChosen),
    background: usage.level === "critical" ? "error" : usage.level === "warning" ? "warning" : undefined,
  };
}
