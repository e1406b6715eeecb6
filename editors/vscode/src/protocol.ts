// The part of docs/protocol.md that this client uses.

export interface Target {
  workspace: string;
  conversation: string;
}

export type Format = "openai" | "anthropic" | "responses" | "pi";
export type Phase = "idle" | "clarifying" | "goal_drafting" | "goal_active" | "goal_verifying" | "reviewing";
export type Part = "system" | "summary" | "user" | "assistant" | "toolCalls" | "toolResults" | "unseen";

export interface Usage extends Target {
  title: string;
  source: string;
  model: string | null;
  usedTokens: number;
  contextWindow: number;
  windowSource: "set" | "reported" | "assumed";
  percent: number;
  thresholdPercent: number;
  shouldCompact: boolean;
  level: "ok" | "warning" | "critical";
  basis: "reported" | "estimated";
  breakdown: Record<Part, number>;
  reclaimableTokens: number;
  phase: Phase;
  compactions: number;
  followed: boolean;
  /** 0 for a fork that no agent has resumed. */
  lastActive: number;
  /** What is wrong with a followed transcript. */
  warnings?: string[];
  pendingFork?: { tokensAfter: number } | null;
}

export interface Status extends Target {
  kind: "full" | "micro" | "prefire" | "memory";
  trigger: "auto" | "manual";
  state: "started" | "finished" | "failed" | "cancelled";
  message?: string;
}

export interface Saving {
  tokensBefore: number;
  tokensAfter: number;
}

export interface Outcome extends Saving {
  status: "compacted" | "preview" | "skipped";
  reason?: string;
  warnings?: string[];
  compactionId?: string;
  previewId?: string;
  body?: string;
  cleared?: string[];
}

export interface Compaction extends Saving {
  id: string;
  kind: "full" | "micro";
  trigger: "auto" | "manual";
  time: number;
  summary?: string;
}

export interface Hit {
  id: string;
  role: string;
  text: string;
}

export interface Pin {
  id: string;
  text: string;
}

export interface Fork {
  path: string;
  resumeCommand?: string[];
  cwd?: string;
}

export interface RecallQuery {
  id?: string;
  offset?: number;
  maxTokens?: number;
  query?: string;
  limit?: number;
}

export interface Completion {
  prompt: string;
  model?: string | null;
  maxTokens: number;
}

/** Each request about a conversation, as its further params and its result. */
export interface Requests {
  "conversation/usage": [object, Usage];
  "conversation/update": [{ phase?: Phase; contextWindow?: number | null }, { pins: Pin[] }];
  "conversation/pin": [{ text: string }, { id: string }];
  "conversation/unpin": [{ id: string }, null];
  "conversation/recall": [RecallQuery, { hits: Hit[] }];
  "conversation/export": [object, Fork];
  "compaction/run": [{ instructions?: string; preview?: boolean; workDoneToken?: string }, Outcome];
  "compaction/apply": [{ previewId: string; body: string }, Outcome];
  "compaction/microcompact": [object, Outcome];
  "compaction/undo": [{ compactionId?: string }, { undone: string[]; reason?: string; usage: Usage }];
  "compaction/history": [object, { compactions: Compaction[] }];
}

export function targetOf({ workspace, conversation }: Target): Target {
  return { workspace, conversation };
}

export function keyOf(target: Target): string {
  return JSON.stringify(targetOf(target));
}

export function isTarget(value: unknown): value is Target {
  return typeof value === "object" && value !== null && "workspace" in value && "conversation" in value;
}
