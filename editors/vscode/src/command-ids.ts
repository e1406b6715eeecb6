/** The language client registers the server's own commands (compact, microcompact and undo), so ours have other ids. */
const IDS_BY_ACTION: Partial<Record<string, string>> = {
  compact: "compactNow",
  microcompact: "microcompactNow",
  undo: "undoLast",
  copy: "copyResumeCommand",
  window: "setWindow",
};

/** Takes the name of one of our commands, or of an action that the server offers. */
export function commandId(name: string): string {
  return `compaction.${IDS_BY_ACTION[name] ?? name}`;
}
