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
export type AdapterPresence = ("installed" | "missing") | "running";
export type RewriteKind = "full" | "micro" | "undo";
export type RecalledAttachment =
  | {
      mimeType: string;
      path: string;
    }
  | InlineImage
  | {
      url: string;
    };
export type OutcomeStatus = ("compacted" | "preview" | "skipped" | "undone") | "queued" | "cancelled";
export type SummariserKind = "builtin" | "model";
/**
 * What a rewrite acted on.
 */
export type RewriteTarget = "agent" | "fork" | "conversation";
export type JobKind = "full" | "micro" | "prefire" | "memory";
export type Trigger = "auto" | "manual";
export type AdapterState = ("agentNotFound" | "notInstalled" | "active") | "broken" | "notCalledYet";
export type JobState = "started" | "finished" | "failed" | "cancelled";
export type RequestEnd = "finished" | "failed" | "cancelled" | "expired";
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
    result: RoutedCompactionOutcome;
  };
  "compaction/apply": {
    params: ConversationAddress & ApplyParams;
    result: RoutedCompactionOutcome;
  };
  "compaction/microcompact": {
    params: ConversationAddress & MicrocompactParams;
    result: RoutedMicrocompactResult;
  };
  "compaction/undo": {
    params: ConversationAddress & UndoParams;
    result: RoutedUndoResult;
  };
  "compaction/history": {
    params: ConversationAddress & HistoryParams;
    result: HistoryResult;
  };
  "agent/cancelRequest": {
    params: ConversationAddress;
    result: CancelRequestResult;
  };
  "agent/install": {
    params: ConversationAddress & SetupParams;
    result: InstallReportWithText;
  };
  "agent/uninstall": {
    params: ConversationAddress & SetupParams;
    result: UninstallReportWithText;
  };
  "agent/doctor": {
    params: ConversationAddress;
    result: DoctorReportWithText;
  };
  "agent/recordOffer": {
    params: ConversationAddress & RecordOfferParams;
    result: RecordOfferResult;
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
  usage?: unknown;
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
  agent?: AgentUsage;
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
/**
 * Whether we are inside the agent of a followed session.
 */
export interface AgentUsage {
  displayName: string;
  adapter: AdapterPresence;
  /**
   * A sentence for the user.
   */
  description: string;
  pid?: number;
  offerInstall?: boolean;
  installDeclined?: boolean;
  request?: WaitingRequest;
}
export interface WaitingRequest {
  kind: RewriteKind;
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
  inlineImages?: boolean | null;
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
  images?: RecalledAttachment[];
  /**
   * Documents, sounds, and pictures of a type that models do not take.
   */
  files?: RecalledAttachment[];
}
export interface InlineImage {
  mimeType: string;
  /**
   * In base64.
   */
  data: string;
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
  inAgent?: boolean | null;
  /**
   * The token under which the server reports in `$/progress`.
   */
  workDoneToken?: string | null;
}
/**
 * A result, with two more fields if the request had `inAgent`.
 */
export interface RoutedCompactionOutcome {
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
  target?: RewriteTarget;
  /**
   * Whole sentences for the user.
   */
  message?: string;
}
export interface ApplyParams {
  previewId: string;
  body?: string | null;
  inAgent?: boolean | null;
}
export interface MicrocompactParams {
  ageSecs?: number | null;
  tools?: string[] | null;
  preview?: boolean | null;
  inAgent?: boolean | null;
}
/**
 * A result, with two more fields if the request had `inAgent`.
 */
export interface RoutedMicrocompactResult {
  status: OutcomeStatus;
  reason?: string;
  compactionId?: string;
  cleared: string[];
  tokensBefore: number;
  tokensAfter: number;
  target?: RewriteTarget;
  /**
   * Whole sentences for the user.
   */
  message?: string;
}
export interface UndoParams {
  compactionId?: string | null;
  inAgent?: boolean | null;
}
/**
 * A result, with two more fields if the request had `inAgent`.
 */
export interface RoutedUndoResult {
  status: OutcomeStatus;
  reason?: string;
  undone: string[];
  usage: Usage;
  target?: RewriteTarget;
  /**
   * Whole sentences for the user.
   */
  message?: string;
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
export interface CancelRequestResult {
  cancelled: boolean;
  message: string;
}
export interface SetupParams {
  agent?: string | null;
}
/**
 * A report of install, uninstall or doctor, and the same as text.
 */
export interface InstallReportWithText {
  /**
   * The copy of the binary that the adapters call.
   */
  binary: string;
  binaryWritten: boolean;
  agents: AgentInstallReport[];
  text: string;
}
export interface AgentInstallReport {
  agent: string;
  displayName: string;
  /**
   * Empty if all was up to date.
   */
  written: string[];
  nextSteps: string[];
  /**
   * One agent's failure does not stop the others.
   */
  error: string | null;
}
/**
 * A report of install, uninstall or doctor, and the same as text.
 */
export interface UninstallReportWithText {
  /**
   * The copy of the binary goes with the last adapter.
   */
  removedBinary: string | null;
  /**
   * Only those of which something was installed.
   */
  agents: AgentUninstallReport[];
  text: string;
}
export interface AgentUninstallReport {
  agent: string;
  displayName: string;
  removed: string[];
  /**
   * The user's files from which our entries were taken.
   */
  edited: string[];
  /**
   * Files of ours that someone has replaced by their own.
   */
  kept: string[];
  error: string | null;
}
/**
 * A report of install, uninstall or doctor, and the same as text.
 */
export interface DoctorReportWithText {
  dataFolder: string;
  configFile: string;
  configProblems: string[];
  storeProblem: string | null;
  /**
   * An agent appears once for each of its folders that has an adapter, and once for its current folder.
   */
  agents: AgentDiagnosis[];
  text: string;
}
export interface AgentDiagnosis {
  agent: string;
  displayName: string;
  agentFolder: string;
  agentVersion: string | null;
  state: AdapterState;
  /**
   * Milliseconds since 1970.
   */
  lastCall: number | null;
  problems: string[];
  warnings: string[];
}
export interface RecordOfferParams {
  agent: string;
  declined?: boolean | null;
}
export interface RecordOfferResult {
  isFirst: boolean;
}
export interface Notifications {
  "context/usage": Usage;
  "compaction/status": JobStatus;
  "conversation/removed": ConversationKey;
  "agent/requestEnded": RequestEnded;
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
/**
 * How a request ended that was answered with `queued`.
 */
export interface RequestEnded {
  /**
   * The URI of the folder's canonical path.
   */
  workspace: string;
  conversation: string;
  kind: RewriteKind;
  state: RequestEnd;
  message: string;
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
