// The part of docs/protocol.md that this client uses.

export interface ConversationAddress {
  workspace: string;
  conversation: string;
}

export type Format = "openai" | "anthropic" | "responses" | "pi";
export type Phase = "idle" | "clarifying" | "goal_drafting" | "goal_active" | "goal_verifying" | "reviewing";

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
  breakdown: Record<string, number>;
  reclaimableTokens: number;
  phase: Phase;
  compactions: number;
  followed: boolean;
  /** 0 for a fork that no agent has resumed. */
  lastActive: number;
  /** Problems in a followed transcript. */
  warnings?: string[];
  pendingFork?: { tokensAfter: number } | null;
  /** The newest conversation of its chain of forks, where the work went on. */
  continuedIn?: string;
}

export interface Description extends Record<"title" | "label" | "facts" | "size", string> {
  parts: { name: string; tokens: number }[];
  notes: Notice[];
  activity?: string;
  jobs: ("auto" | "manual")[];
}

export type DescribedUsage = Usage & { description: Description };

export interface Notice extends Partial<ConversationAddress> {
  kind: "confirmation" | "info" | "warning" | "question" | "due" | "automatic";
  message: string;
  actions: { title: string; command: string; params?: ActionParams }[];
}

export interface ActionParams {
  compactionId?: string;
  force?: boolean;
  agent?: string;
}

export type SizeChange = Record<"tokensBefore" | "tokensAfter", number>;
export type Outcome = SizeChange & { status: string; previewId?: string; body?: string };
export type Attachment = { path?: string; url?: string };
export type RecallHit = Record<"id" | "role" | "text", string> & { images?: Attachment[]; files?: Attachment[] };
export type Fork = { resumeCommand: string[]; resumeInput?: string; cwd?: string };
export type Pin = { id: string; text: string; byModel?: boolean };
export type RecallQuery = { id?: string; offset?: number; maxTokens?: number; query?: string; limit?: number };
export type CompletionRequest = { prompt: string; model?: string | null };

export interface HistoryEntry extends SizeChange {
  id: string;
  kind: "full" | "micro";
  trigger: string;
  time: number;
  summary?: string;
  summarizer?: "builtin" | "model" | "agent";
}

/** For each request: its params other than the address, and its result. */
export interface Requests {
  "conversation/usage": [object, Usage];
  "conversation/update": [{ phase?: Phase; contextWindow?: number | null }, { pins: Pin[] }];
  "conversation/pin": [{ text: string; byModel?: boolean }, unknown];
  "conversation/unpin": [{ id: string }, unknown];
  "conversation/recall": [RecallQuery, { hits: RecallHit[] }];
  "conversation/memory": [object, { path: string }];
  "conversation/resume": [object, Fork];
  "conversation/discardFork": [object, unknown];
  "compaction/run": [{ inAgent: true; instructions?: string; preview?: boolean; workDoneToken?: string }, Outcome];
  "compaction/apply": [{ inAgent: true; previewId: string; body: string }, Outcome];
  "compaction/microcompact": [{ inAgent: true }, unknown];
  "compaction/undo": [{ inAgent: true; compactionId?: string; force?: boolean }, unknown];
  "compaction/history": [object, { compactions: HistoryEntry[] }];
  "agent/cancelRequest": [object, unknown];
  "agent/recordOffer": [{ agent?: string; declined: true }, unknown];
  "agent/install": [{ agent?: string }, { text: string }];
  "agent/uninstall": [{ agent?: string }, { text: string }];
  "agent/doctor": [object, { text: string }];
  "editor/watch": [{ workspaces: string[]; chosen?: ConversationAddress }, { whyEmpty: string }];
  "editor/terminals": [{ terminals: number[] }, { agents: Partial<ConversationAddress>[] }];
  "editor/resume": [
    { terminals: number[] },
    Fork & { terminal?: number; next: "pasteInput" | "typeCommand" | "newTerminal" },
  ];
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
