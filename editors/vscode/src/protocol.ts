// The part of docs/protocol.md that this client uses.

export interface ConversationAddress {
  workspace: string;
  conversation: string;
}

export type Format = "openai" | "anthropic" | "responses" | "pi";
export type Phase = "idle" | "clarifying" | "goal_drafting" | "goal_active" | "goal_verifying" | "reviewing";
export type BreakdownPart = "system" | "summary" | "user" | "assistant" | "toolCalls" | "toolResults" | "unseen";

export interface Usage extends ConversationAddress {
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
  breakdown: Record<BreakdownPart, number>;
  reclaimableTokens: number;
  phase: Phase;
  compactions: number;
  followed: boolean;
  /** 0 for a fork that no agent has resumed. */
  lastActive: number;
  /** Problems in a followed transcript. */
  warnings?: string[];
  pendingFork?: { tokensAfter: number } | null;
}

export interface JobStatus extends ConversationAddress {
  kind: "full" | "micro" | "prefire" | "memory";
  trigger: "auto" | "manual";
  state: "started" | "finished" | "failed" | "cancelled";
  message?: string;
}

export interface SizeChange {
  tokensBefore: number;
  tokensAfter: number;
}

export interface Outcome extends SizeChange {
  status: "compacted" | "preview" | "skipped";
  reason?: string;
  warnings?: string[];
  compactionId?: string;
  previewId?: string;
  body?: string;
  cleared?: string[];
}

export interface HistoryEntry extends SizeChange {
  id: string;
  kind: "full" | "micro";
  trigger: "auto" | "manual";
  time: number;
  summary?: string;
}

export interface RecallHit {
  id: string;
  role: string;
  text: string;
}

export interface Pin {
  id: string;
  text: string;
  byModel?: boolean;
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

export interface CompletionRequest {
  prompt: string;
  model?: string | null;
  maxTokens: number;
}

/** For each request about a conversation: its params other than the address, and its result. */
export interface ConversationRequests {
  "conversation/usage": [object, Usage];
  "conversation/update": [{ phase?: Phase; contextWindow?: number | null }, { pins: Pin[] }];
  "conversation/pin": [{ text: string; byModel?: boolean }, { id: string }];
  "conversation/unpin": [{ id: string }, null];
  "conversation/recall": [RecallQuery, { hits: RecallHit[] }];
  "conversation/export": [object, Fork];
  "compaction/run": [{ instructions?: string; preview?: boolean; workDoneToken?: string }, Outcome];
  "compaction/apply": [{ previewId: string; body: string }, Outcome];
  "compaction/microcompact": [object, Outcome];
  "compaction/undo": [{ compactionId?: string }, { undone: string[]; reason?: string; usage: Usage }];
  "compaction/history": [object, { compactions: HistoryEntry[] }];
}

export function addressOf({ workspace, conversation }: ConversationAddress): ConversationAddress {
  return { workspace, conversation };
}

export function keyOf(address: ConversationAddress): string {
  return JSON.stringify(addressOf(address));
}

export function isAddress(value: unknown): value is ConversationAddress {
  return typeof value === "object" && value !== null && "workspace" in value && "conversation" in value;
}
