// Conversation text on its way into VS Code's widgets, each of which has a syntax of its own.

const WORD_JOINER = "\u2060";

/** One line in which notifications and lists find no `[link](command:…)` and no `$(icon)`. */
export function plain(text: string, limit = 600): string {
  const line = text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
  const head = Array.from(line.slice(0, 2 * limit + 2));
  const shown =
    head.length > limit
      ? `${head
          .slice(0, limit - 1)
          .join("")
          .trimEnd()}…`
      : line;
  return shown.replace(/([\]$])\(/g, `$1${WORD_JOINER}(`);
}

/** One line that Markdown shows as it is. */
export function markdown(text: string, limit?: number): string {
  return plain(text, limit).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** The server's reasons are clauses; a notification wants a sentence. */
export function sentence(clause: string): string {
  return /[.!?…]$/.test(clause) ? clause : `${clause}.`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
