// Reads and formats numbers and times, so that they look the same in every view.

import type { SizeChange } from "./protocol";

const RELATIVE_TIME = new Intl.RelativeTimeFormat("en");
const TIME_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function formatTokens(count: number): string {
  return count.toLocaleString("en");
}

/** Reads a size such as 200000, 200,000, 200k or 0.2M. No model's window is below 2000 tokens; there the k is missing. */
export function parseWindow(text: string): number | undefined {
  const [, digits, unit] =
    /^(\d+|\d+\.\d+(?=[km]))([km]?)$/.exec(text.toLowerCase().replace(/[\s_]|,(?=\d{3})/g, "")) ?? [];
  const count = Math.round(Number(digits) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1));
  return count >= 2000 && Number.isSafeInteger(count) ? count : undefined;
}

export function formatSizeChange({ tokensBefore, tokensAfter }: SizeChange): string {
  return `${formatTokens(tokensBefore)} → ${formatTokens(tokensAfter)} tokens`;
}

export function timeAgo(time: number, now = Date.now()): string {
  const unit = TIME_UNITS.find(([, length]) => now - time >= length);
  return unit ? RELATIVE_TIME.format(-Math.floor((now - time) / unit[1]), unit[0]) : "just now";
}
