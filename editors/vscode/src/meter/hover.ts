// The meter's hover, as Markdown.

import { commandId } from "../command-ids";
import { formatTokens } from "../format";
import type { DescribedUsage, Notice } from "../protocol";
import { markdownLine } from "../text";

const BAR_CELLS = 48;

export function commandLink(title: string, command: string, params?: object): string {
  return `[${title}](command:${commandId(command)}${params ? `?${encodeURIComponent(JSON.stringify([params]))}` : ""})`;
}

export function hoverMarkdown({ percent, usedTokens, description }: DescribedUsage, isChosen: boolean): string {
  const rows = description.parts.map(({ name, tokens }) => {
    const figure = `<td align="right">&emsp;${formatTokens(tokens)}</td>`;
    return `<tr><td>${name}&emsp;</td><td>${bar(tokens / usedTokens)}</td>${figure}</tr>`;
  });
  const links = [
    commandLink("Compact", "compact"),
    commandLink("Preview", "preview"),
    commandLink("Undo", "undo"),
    commandLink(`${isChosen ? "$(lock) " : ""}Choose Conversation`, "chooseConversation"),
    commandLink("More…", "showMenu"),
  ];
  return [
    `**${markdownLine(description.title, 56)}**  \n${markdownLine(description.facts)}`,
    "---",
    `**${percent}% full** · ${markdownLine(description.size)}`,
    `<table>${rows.join("")}</table>`,
    description.notes.map(noteLine).join("  \n"),
    "---",
    links.join(" &nbsp;·&nbsp; "),
  ].join("\n\n");
}

/** HTML in a hover cannot set a width, so a bar is drawn with coloured spaces. */
function bar(fraction: number): string {
  const filled = Math.max(1, Math.round(Math.min(fraction, 1) * BAR_CELLS));
  const spaces = (cells: number, variable: string): string =>
    `<span style="background-color:var(--vscode-${variable});">${"&nbsp;".repeat(cells)}</span>`;
  return `<small>${spaces(filled, "charts-blue")}${spaces(BAR_CELLS - filled, "editorHoverWidget-border")}</small>`;
}

function noteLine({ kind, message, actions }: Notice): string {
  const links = actions.map(({ title, command, params }) => commandLink(title, command, params));
  return `$(${kind === "warning" ? "warning" : "info"}) ${markdownLine(message)} ${links.join(" · ")}`;
}
