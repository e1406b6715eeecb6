// The meter's hover, as Markdown.

import { formatTokens, formatUsage, PHASE_LABELS, pluralise, sourceName, titleOf } from "../format";
import type { BreakdownPart, Usage } from "../protocol";
import { markdownLine } from "../text";

/** The only commands that a link in the hover can run. */
export const LINKED_COMMANDS = [
  "compactNow",
  "preview",
  "microcompactNow",
  "resume",
  "undoLast",
  "setWindow",
  "chooseConversation",
  "showMenu",
  "restart",
  "showLog",
] as const;

const BAR_CELLS = 48;
const BREAKDOWN_LABELS: [BreakdownPart, string][] = [
  ["system", "System"],
  ["summary", "Summary"],
  ["user", "User"],
  ["assistant", "Assistant"],
  ["toolCalls", "Tool calls"],
  ["toolResults", "Tool results"],
  ["unseen", "Unseen"],
];

export function commandLink(label: string, command: (typeof LINKED_COMMANDS)[number]): string {
  return `[${label}](command:compaction.${command})`;
}

export function hoverMarkdown(usage: Usage, isChosen: boolean): string {
  const facts = [
    sourceName(usage),
    usage.model,
    `Phase: ${(PHASE_LABELS as Partial<Record<string, string>>)[usage.phase] ?? usage.phase}`,
    usage.compactions > 0 && pluralise(usage.compactions, "compaction"),
  ];
  const actions = usage.pendingFork
    ? [commandLink("Resume Fork", "resume"), commandLink("Undo", "undoLast")]
    : [commandLink("Compact", "compactNow"), commandLink("Preview", "preview")];
  const size = `${usage.basis === "estimated" ? "about " : ""}${formatUsage(usage)}`;
  const chooseLink = commandLink(
    isChosen ? "$(lock) Choose Conversation" : "Choose Conversation",
    "chooseConversation",
  );
  return [
    `**${markdownLine(titleOf(usage), 56)}**  \n${markdownLine(facts.filter(Boolean).join(" · "), 100)}`,
    "---",
    `**${usage.percent}% full** · ${size} · ${describeThreshold(usage)}`,
    breakdownTable(usage),
    notes(usage).join("  \n"),
    "---",
    [...actions, chooseLink, commandLink("More…", "showMenu")].join(" &nbsp;·&nbsp; "),
  ].join("\n\n");
}

function describeThreshold({ shouldCompact, thresholdPercent }: Usage): string {
  return shouldCompact ? "compaction is due" : `due at ${thresholdPercent}%`;
}

function breakdownTable(usage: Usage): string {
  const rows = BREAKDOWN_LABELS.filter(([part]) => usage.breakdown[part] > 0).map(([part, name]) => {
    const count = usage.breakdown[part];
    const figure = `<td align="right">&emsp;${formatTokens(count)}</td>`;
    return `<tr><td>${name}&emsp;</td><td>${bar(count / usage.usedTokens)}</td>${figure}</tr>`;
  });
  return `<table>${rows.join("")}</table>`;
}

/** HTML in a hover cannot set a width, so a bar is drawn with coloured spaces. */
function bar(fraction: number): string {
  const filled = Math.max(1, Math.round(Math.min(fraction, 1) * BAR_CELLS));
  const spaces = (cells: number, variable: string): string =>
    `<span style="background-color:var(--vscode-${variable});">${"&nbsp;".repeat(cells)}</span>`;
  return `<small>${spaces(filled, "charts-blue")}${spaces(BAR_CELLS - filled, "editorHoverWidget-border")}</small>`;
}

function notes(usage: Usage): string[] {
  const { pendingFork, reclaimableTokens, windowSource, contextWindow, warnings = [] } = usage;
  const microcompactLink = commandLink("Microcompact", "microcompactNow");
  return [
    pendingFork && `$(repo-forked) A fork of ${formatTokens(pendingFork.tokensAfter)} tokens is ready to resume.`,
    !pendingFork &&
      reclaimableTokens > 0 &&
      `$(clear-all) Old tool results hold ${formatTokens(reclaimableTokens)} tokens. ${microcompactLink}`,
    windowSource === "assumed" &&
      `$(question) The window of ${formatTokens(contextWindow)} is assumed. ${commandLink("Correct it", "setWindow")}`,
    ...warnings.slice(0, 2).map((warning) => `$(warning) ${markdownLine(warning, 120)}`),
  ].filter((note) => typeof note === "string");
}
