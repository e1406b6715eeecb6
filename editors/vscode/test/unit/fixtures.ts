import type { DescribedUsage, Description } from "../../src/protocol";

export function usage(fields: Partial<DescribedUsage> = {}, description: Partial<Description> = {}): DescribedUsage {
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
    description: {
      title: "Tidy the parser",
      label: "pi “Tidy the parser”",
      facts: "pi · claude-sonnet-4-5",
      size: "100,000 of 200,000 tokens · due at 85%",
      parts: [
        { name: "User", tokens: 10 },
        { name: "Assistant", tokens: 24_990 },
        { name: "Tool results", tokens: 75_000 },
      ],
      notes: [],
      jobs: [],
      ...description,
    },
    ...fields,
  };
}
