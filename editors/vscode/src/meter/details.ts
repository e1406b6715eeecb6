// The meter's hover, as Markdown.

import type { Part, Usage } from "../protocol";
import { markdown } from "../text";
import { counted, fullness, PHASES, sourceName, titleOf, tokens } from "../wording";

/** The only commands that a link in the hover can run. */
export const LINKED = [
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
const PARTS: [Part, string][] = [
  ["system", "System prompt"],
  ["summary", "Summary"],
  ["user", "Your messages"],
  ["assistant", "Replies"],
  ["toolCalls", "Tool calls"],
  ["toolResults", "Tool results"],
  ["unseen", "Prompt overhead"],
];

export function link(label: string, command: (typeof LINKED)[number]): string {
  return `[${label}](command:compaction.${command})`;
}

export function details(usage: Usage, isChosen: boolean): string {
  const facts = [
    sourceName(usage),
    usage.model,
    `Phase: ${(PHASES as Partial<Record<string, string>>)[usage.phase] ?? usage.phase}`,
    usage.compactions > 0 && counted(usage.compactions, "compaction"),
  ];
  const actions = usage.pendingFork
    ? [link("Resume Copy", "resume"), link("Undo", "undoLast")]
    : [link("Compact", "compactNow"), link("Preview", "preview")];
  const switchLink = link(isChosen ? "$(lock) Switch" : "Switch", "chooseConversation");
  return [
    `**${markdown(titleOf(usage), 56)}**  \n${markdown(facts.filter(Boolean).join(" · "), 100)}`,
    "---",
    `**${usage.percent}% full** · ${usage.basis === "estimated" ? "about " : ""}${fullness(usage)} · ${due(usage)}`,
    breakdown(usage),
    notes(usage).join("  \n"),
    "---",
    [...actions, switchLink, link("More…", "showMenu")].join(" &nbsp;·&nbsp; "),
  ].join("\n\n");
}

function due({ shouldCompact, thresholdPercent }: Usage): string {
  return shouldCompact ? "compaction is due" : `due at ${thresholdPercent}%`;
}

function breakdown(usage: Usage): string {
  const rows = PARTS.filter(([part]) => usage.breakdown[part] > 0).map(([part, name]) => {
    const count = usage.breakdown[part];
    return `<tr><td>${name}&emsp;</td><td>${bar(count / usage.usedTokens)}</td><td align="right">&emsp;${tokens(count)}</td></tr>`;
  });
  return `<table>${rows.join("")}</table>`;
}

/** Hovers allow no widths, so a bar is a run of coloured spaces. */
function bar(share: number): string {
  const filled = Math.max(1, Math.round(Math.min(share, 1) * BAR_CELLS));
  const run = (cells: number, variable: string): string =>
    `<span style="background-color:var(--vscode-${variable});">${"&nbsp;".repeat(cells)}</span>`;
  return `<small>${run(filled, "charts-blue")}${run(BAR_CELLS - filled, "editorHoverWidget-border")}</small>`;
}

function notes(usage: Usage): string[] {
  const { pendingFork, reclaimableTokens, windowSource, contextWindow, warnings = [] } = usage;
  return [
    pendingFork && `$(repo-forked) A compacted copy of ${tokens(pendingFork.tokensAfter)} tokens is ready to resume.`,
    !pendingFork &&
      reclaimableTokens > 0 &&
      `$(clear-all) Old tool results hold ${tokens(reclaimableTokens)} tokens. ${link("Microcompact", "microcompactNow")}`,
    windowSource === "assumed" &&
      `$(question) The window of ${tokens(contextWindow)} is assumed. ${link("Correct it", "setWindow")}`,
    ...warnings.slice(0, 2).map((warning) => `$(warning) ${markdown(warning, 120)}`),
  ].filter((note) => typeof note === "string");
}
