import type { Usage } from "../../src/protocol";

export function usage(fields: Partial<Usage> = {}): Usage {
  return {
    workspace: "file:///project",
    conversation: "one",
    title: "Tidy the parser",
    source: "pi",
    model: "claude-sonnet-4-5",
    usedTokens: 100_000,
    contextWindow: 200_000,
    windowSource: "reported",
    percent: 50,
    thresholdPercent: 85,
    shouldCompact: false,
    level: "ok",
    basis: "reported",
    breakdown: { system: 0, summary: 0, user: 10, assistant: 24_990, toolCalls: 0, toolResults: 75_000, unseen: 0 },
    reclaimableTokens: 0,
    phase: "idle",
    compactions: 0,
    followed: true,
    lastActive: 1000,
    ...fields,
  };
}
