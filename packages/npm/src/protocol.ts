// Generated from the Rust types by packages/generate. Do not edit.

/**
 * Where two formats recognise a message, the later one wins.
 */
export type Format = "openai" | "anthropic" | "responses" | "pi";
/**
 * The name of an agent, or `client` for messages that a host appended.
 *
 * It is a string because releases share a store, and a newer one may know more agents.
 */
export type ConversationSource = string;
export type WindowSource = "set" | "reported" | "assumed";
export type UsageLevel = "ok" | "warning" | "critical";
export type UsageBasis = "reported" | "estimated";
export type Phase = "idle" | "clarifying" | "goal_drafting" | "goal_active" | "goal_verifying" | "reviewing";
export type OutcomeStatus = "compacted" | "preview" | "skipped" | "undone";
export type SummariserKind = "builtin" | "model";
export type JobKind = "full" | "micro" | "prefire" | "memory";
export type Trigger = "auto" | "manual";
export type JobState = "started" | "finished" | "failed" | "cancelled";
export type Api = ("openai" | "anthropic" | "gemini" | "ollama") | "editor";

/**
 * What compaction-ls takes and returns, by method.
 */
export interface Protocol {
  requests?: Requests;
  notifications?: Notifications;
  serverRequests?: ServerRequests;
  settings?: Settings;
}
export interface Requests {
  "conversation/append": {
    params: ConversationAddress & MessagesParams;
    result: AppendResult;
  };
  "conversation/sync": {
    params: ConversationAddress & MessagesParams;
    result: SyncResult;
  };
  "conversation/context": {
    params: ConversationAddress & ContextParams;
    result: ContextResult;
  };
  "conversation/usage": {
    params: ConversationAddress;
    result: Usage;
  };
  "conversation/update": {
    params: ConversationAddress & UpdateParams;
    result: UpdateResult;
  };
  "conversation/list": {
    params: ConversationAddress;
    result: ListResult;
  };
  "conversation/delete": {
    params: ConversationAddress;
    result: null;
  };
  "conversation/pin": {
    params: ConversationAddress & PinParams;
    result: PinResult;
  };
  "conversation/unpin": {
    params: ConversationAddress & UnpinParams;
    result: null;
  };
  "conversation/recall": {
    params: ConversationAddress & RecallParams;
    result: RecallResult;
  };
  "conversation/recallTool": {
    params: ConversationAddress & RecallToolParams;
    result: RecallToolResult;
  };
  "conversation/import": {
    params: ConversationAddress & ImportParams;
    result: Usage;
  };
  "conversation/export": {
    params: ConversationAddress & ExportParams;
    result: ExportResult;
  };
  "conversation/memory": {
    params: ConversationAddress;
    result: MemoryResult;
  };
  "compaction/run": {
    params: ConversationAddress & RunParams;
    result: CompactionOutcome;
  };
  "compaction/apply": {
    params: ConversationAddress & ApplyParams;
    result: CompactionOutcome;
  };
  "compaction/microcompact": {
    params: ConversationAddress & MicrocompactParams;
    result: MicrocompactResult;
  };
  "compaction/undo": {
    params: ConversationAddress & UndoParams;
    result: UndoResult;
  };
  "compaction/history": {
    params: ConversationAddress & HistoryParams;
    result: HistoryResult;
  };
}
export interface ConversationAddress {
  workspace?: string | null;
  conversation?: string | null;
}
export interface MessagesParams {
  messages: unknown[];
  format?: Format | null;
  timestamp?: number | null;
  usage?: {
    [k: string]: unknown;
  };
  generation?: number | null;
  failedCalls?: string[] | null;
}
export interface AppendResult {
  ids: string[];
  usage: Usage;
}
export interface Usage {
  /**
   * The URI of the folder's canonical path.
   */
  workspace: string;
  conversation: string;
  title: string;
  source: ConversationSource;
  model: string | null;
  usedTokens: number;
  contextWindow: number;
  windowSource: WindowSource;
  percent: number;
  thresholdPercent: number;
  shouldCompact: boolean;
  level: UsageLevel;
  basis: UsageBasis;
  breakdown: TokenBreakdown;
  reclaimableTokens: number;
  phase: Phase;
  compactions: number;
  followed: boolean;
  path?: string;
  pendingFork?: PendingFork;
  /**
   * Milliseconds since 1970; 0 for a fork that no agent has resumed.
   */
  lastActive: number;
  /**
   * Only in a list.
   */
  storedBytes?: number;
  /**
   * What is wrong with the conversation's file.
   */
  warnings?: string[];
}
export interface TokenBreakdown {
  system: number;
  summary: number;
  user: number;
  assistant: number;
  toolCalls: number;
  toolResults: number;
  unseen: number;
}
export interface PendingFork {
  tokensAfter: number;
}
export interface SyncResult {
  ids: string[];
  appended: number;
  rewound: number;
  usage: Usage;
}
export interface ContextParams {
  wait?: boolean | null;
}
export interface ContextResult {
  format: Format;
  messages: unknown[];
  ids: string[];
  generation: number;
  usage: Usage;
  warnings: string[];
}
/**
 * A field that is left out stays as it is, and null clears it.
 */
export interface UpdateParams {
  model?: string | null;
  contextWindow?: number | null;
  maxOutputTokens?: number | null;
  autoCompact?: boolean | null;
  phase?: Phase | null;
  goal?: Goal | null;
  goalDocument?: string | null;
}
/**
 * A list that the host left out stays left out, so that it reads back what it wrote.
 */
export interface Goal {
  objective: string;
  successCriteria?: string[];
  constraints?: string[];
  currentSubgoal?: string;
  subgoals?: Subgoal[];
  evidence?: string[];
  blockers?: string[];
  receipts?: Receipt[];
}
export interface Subgoal {
  title: string;
  status: string;
}
export interface Receipt {
  verdict: string;
  summary: string;
}
/**
 * What the host set for this conversation.
 */
export interface UpdateResult {
  model: string | null;
  contextWindow: number | null;
  maxOutputTokens: number | null;
  autoCompact: boolean | null;
  phase: Phase;
  goal: Goal | null;
  /**
   * A path that is named and never opened.
   */
  goalDocument: string | null;
  pins: Pin[];
}
export interface Pin {
  id: string;
  text: string;
  /**
   * A model made it, so it must never pass for an order of the user. Its text is a single line.
   */
  byModel?: boolean;
}
export interface ListResult {
  conversations: Usage[];
}
export interface PinParams {
  text: string;
  byModel?: boolean;
}
export interface PinResult {
  id: string;
}
export interface UnpinParams {
  id: string;
}
export interface RecallParams {
  id?: string | null;
  offset?: number | null;
  maxTokens?: number | null;
  query?: string | null;
  limit?: number | null;
}
export interface RecallResult {
  hits: RecallHit[];
}
export interface RecallHit {
  id: string;
  role: string;
  text: string;
  /**
   * Where the next page begins, if `maxTokens` cut the text.
   */
  nextOffset?: number;
}
export interface RecallToolParams {
  format?: Format | null;
}
export interface RecallToolResult {
  tool: unknown;
}
export interface ImportParams {
  path: string;
  follow?: boolean | null;
  format?: Format | null;
}
export interface ExportParams {
  path?: string | null;
}
export interface ExportResult {
  path: string;
  resumeCommand?: string[];
  cwd?: string;
}
export interface MemoryResult {
  path: string;
  text: string;
}
export interface RunParams {
  instructions?: string | null;
  keepRecentTokens?: number | null;
  maxSummaryTokens?: number | null;
  preview?: boolean | null;
}
export interface CompactionOutcome {
  status: OutcomeStatus;
  reason?: string;
  summary: string;
  summarizer: SummariserKind;
  passes: number;
  phase: Phase;
  tokensBefore: number;
  tokensAfter: number;
  warnings: string[];
  compactionId?: string;
  previewId?: string;
  body?: string;
  memoryPath?: string;
}
export interface ApplyParams {
  previewId: string;
  body?: string | null;
}
export interface MicrocompactParams {
  ageSecs?: number | null;
  tools?: string[] | null;
  preview?: boolean | null;
}
export interface MicrocompactResult {
  status: OutcomeStatus;
  reason?: string;
  compactionId?: string;
  cleared: string[];
  tokensBefore: number;
  tokensAfter: number;
}
export interface UndoParams {
  compactionId?: string | null;
}
export interface UndoResult {
  status: OutcomeStatus;
  reason?: string;
  undone: string[];
  usage: Usage;
}
export interface HistoryParams {
  includeUndone?: boolean | null;
}
export interface HistoryResult {
  compactions: HistoryEntry[];
}
export interface HistoryEntry {
  id: string;
  kind: JobKind;
  trigger: Trigger;
  time: number;
  tokensBefore: number;
  tokensAfter: number;
  undone: boolean;
  /**
   * The running agent carried it out in its own session.
   */
  inAgent?: boolean;
  summary?: string;
  summarizer?: SummariserKind;
  phase?: Phase;
  cleared?: string[];
}
export interface Notifications {
  "context/usage": Usage;
  "compaction/status": JobStatus;
  "conversation/removed": ConversationKey;
}
export interface JobStatus {
  /**
   * The URI of the folder's canonical path.
   */
  workspace: string;
  conversation: string;
  kind: JobKind;
  trigger: Trigger;
  state: JobState;
  message?: string;
}
export interface ConversationKey {
  /**
   * The URI of the folder's canonical path.
   */
  workspace: string;
  conversation: string;
}
export interface ServerRequests {
  "compaction/complete": {
    params: CompleteParams;
    result: CompleteResult;
  };
}
export interface CompleteParams {
  prompt: string;
  maxTokens: number;
  model?: string;
}
export interface CompleteResult {
  text: string;
}
export interface Settings {
  autoCompactThresholdPercent: number;
  compactModel: string | null;
  memoryFlushEnabled: boolean;
  wallClockBudgetSecs: number;
  twoPassEnabled: boolean;
  autoCompact: boolean;
  autoMicrocompact: boolean;
  microcompactAgeSecs: number;
  microcompactTools: string[];
  keepRecentTokens: number;
  maxSummaryTokens: number;
  provider: ProviderSettings | null;
  contextWindows: {
    [k: string]: number;
  };
  keepThinking: boolean;
  fallbackToBuiltin: boolean;
  followTranscripts: boolean;
  agentModelWritesSummary: boolean;
}
export interface ProviderSettings {
  api: Api;
  baseUrl?: string;
  apiKeyEnv?: string;
}
