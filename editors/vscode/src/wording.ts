// How figures and the protocol's names are shown.

import type { Phase, Saving, Usage } from "./protocol";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const RELATIVE = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const SOURCES: Partial<Record<string, string>> = { "claude-code": "Claude Code", codex: "Codex", client: "Extension" };

export const PHASES: Record<Phase, string> = {
  idle: "Idle",
  clarifying: "Clarifying",
  goal_drafting: "Drafting the goal",
  goal_active: "Working on the goal",
  goal_verifying: "Verifying the goal",
  reviewing: "Reviewing",
};

export function tokens(count: number): string {
  return SHORT.format(count).replace("K", "k");
}

/** Reads what `tokens` writes, and digits in groups of three. */
export function parseTokens(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)\s*([km]?)$/.exec(
    text
      .trim()
      .toLowerCase()
      .replace(/[,_ ](?=\d{3})/g, ""),
  );
  if (!match) return undefined;
  const [, digits = "", unit] = match;
  if (!unit && digits.includes(".")) return undefined;
  const count = Math.round(Number(digits) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1));
  return count > 0 && Number.isSafeInteger(count) ? count : undefined;
}

export function saving({ tokensBefore, tokensAfter }: Saving): string {
  return `${tokens(tokensBefore)} → ${tokens(tokensAfter)} tokens`;
}

export function fullness(usage: Usage): string {
  return `${tokens(usage.usedTokens)} of ${tokens(usage.contextWindow)} tokens`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function ago(time: number, now = Date.now()): string {
  const unit = UNITS.find(([, length]) => now - time >= length);
  return unit ? RELATIVE.format(-Math.floor((now - time) / unit[1]), unit[0]) : "just now";
}

export function sourceName({ source }: Usage): string {
  return SOURCES[source] ?? source;
}

export function titleOf({ title, conversation }: Usage): string {
  return title.trim() ? title : conversation;
}
