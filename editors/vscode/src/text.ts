// Escapes text for VS Code's widgets, so that conversation text is never read as links, icons or Markdown.

const WORD_JOINER = "\u2060";

/** Turns text into one line for a notification or a list, with `[link](command:…)` and `$(icon)` disabled. */
export function plainLine(text: string, limit = 600): string {
  const line = text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
  const characters = Array.from(line.slice(0, 2 * limit + 2));
  const start = characters.slice(0, limit - 1).join("");
  const shown = characters.length > limit ? `${start.trimEnd()}…` : line;
  return shown.replace(/([\]$])\(/g, `$1${WORD_JOINER}(`);
}

/** Turns text into one line with all Markdown and HTML escaped. */
export function markdownLine(text: string, limit?: number): string {
  return plainLine(text, limit).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
