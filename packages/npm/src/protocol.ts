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
export type PendingForkKind = "compaction" | "undo";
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
export type HistoryTrigger = ("auto" | "manual") | "unknown";
export type SummaryAuthor = "builtin" | "model" | "agent";
export type AdapterState = ("agentNotFound" | "notInstalled" | "active") | "broken" | "notCalledYet";
export type ResumeStep = "pasteInput" | "typeCommand" | "newTerminal";
export type Trigger = "auto" | "manual";
export type JobState = "started" | "finished" | "failed" | "cancelled";
export type RequestEnd = "finished" | "failed" | "cancelled" | "expired";
export type NoticeKind = ("info" | "warning") | "confirmation" | "question" | "due" | "automatic";
/**
 * A client leaves out the actions whose command it does not have.
 */
export type ClientCommand =
  | "compact"
  | "preview"
  | "microcompact"
  | "undo"
  | "cancel"
  | "resume"
  | "copy"
  | "showSummary"
  | "window"
  | "install"
  | "declineInstall"
  | "doctor"
  | "openSettings"
  | "restart";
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
    params: CommonParams & MessagesParams;
    result: AppendResult;
  };
  "conversation/sync": {
    params: CommonParams & MessagesParams;
    result: SyncResult;
  };
  "conversation/context": {
    params: CommonParams & ContextParams;
    result: ContextResult;
  };
  "conversation/usage": {
    params: CommonParams;
    result: Usage;
  };
  "conversation/update": {
    params: CommonParams & UpdateParams;
    result: UpdateResult;
  };
  "conversation/list": {
    params: CommonParams & ListParams;
    result: ListResult;
  };
  "conversation/delete": {
    params: CommonParams;
    result: null;
  };
  "conversation/pin": {
    params: CommonParams & PinParams;
    result: PinResult;
  };
  "conversation/unpin": {
    params: CommonParams & UnpinParams;
    result: null;
  };
  "conversation/recall": {
    params: CommonParams & RecallParams;
    result: RecallResult;
  };
  "conversation/recallTool": {
    params: CommonParams & RecallToolParams;
    result: RecallToolResult;
  };
  "conversation/import": {
    params: CommonParams & ImportParams;
    result: Usage;
  };
  "conversation/export": {
    params: CommonParams & ExportParams;
    result: ExportResult;
  };
  "conversation/resume": {
    params: CommonParams;
    result: ResumeResult;
  };
  "conversation/discardFork": {
    params: CommonParams;
    result: DiscardForkResult;
  };
  "conversation/memory": {
    params: CommonParams;
    result: MemoryResult;
  };
  "compaction/run": {
    params: CommonParams & RunParams;
    result: RoutedCompactionOutcome;
  };
  "compaction/apply": {
    params: CommonParams & ApplyParams;
    result: RoutedCompactionOutcome;
  };
  "compaction/microcompact": {
    params: CommonParams & MicrocompactParams;
    result: RoutedMicrocompactResult;
  };
  "compaction/undo": {
    params: CommonParams & UndoParams;
    result: RoutedUndoResult;
  };
  "compaction/history": {
    params: CommonParams & HistoryParams;
    result: HistoryResult;
  };
  "agent/cancelRequest": {
    params: CommonParams;
    result: CancelRequestResult;
  };
  "agent/install": {
    params: CommonParams & SetupParams;
    result: InstallReportWithText;
  };
  "agent/uninstall": {
    params: CommonParams & SetupParams;
    result: UninstallReportWithText;
  };
  "agent/doctor": {
    params: CommonParams;
    result: DoctorReportWithText;
  };
  "agent/recordOffer": {
    params: CommonParams & RecordOfferParams;
    result: RecordOfferResult;
  };
  "editor/watch": {
    params: CommonParams & WatchParams;
    result: WatchResult;
  };
  "editor/terminals": {
    params: CommonParams & TerminalsParams;
    result: TerminalsResult;
  };
  "editor/resume": {
    params: CommonParams & TerminalsParams;
    result: ResumeInTerminal;
  };
}
/**
 * What every request may carry.
 */
export interface CommonParams {
  workspace?: string | null;
  conversation?: string | null;
  /**
   * The user asked for this, and is to be told in `editor/notice` how it ended.
   */
  forUser?: boolean | null;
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
  /**
   * The session's name in its agent.
   */
  name?: string;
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
  agent?: AdapterStatus;
  /**
   * The folder in which the agent ran.
   */
  cwd?: string;
  /**
   * The conversation that this one was forked from.
   */
  forkOf?: string;
  /**
   * The newest conversation of the chain, if the work went on in a fork and not here.
   */
  continuedIn?: string;
  /**
   * Milliseconds since 1970; 0 for a fork that no agent has resumed.
   */
  lastActive: number;
  /**
   * Only in a list.
   */
  storedBytes?: number;
  /**
   * Why the store cannot be read. The figures then come from the agent's file alone.
   */
  storeError?: string;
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
  kind: PendingForkKind;
  /**
   * What the fork cannot take along, in whole sentences.
   */
  losses: string[];
  /**
   * Its file, once that is written.
   */
  path?: string;
}
/**
 * Whether we are inside the agent of a followed session.
 */
export interface AdapterStatus {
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
export interface ListParams {
  /**
   * List every session of a chain of forks.
   */
  includeForks?: boolean | null;
}
export interface ListResult {
  conversations: Usage[];
  /**
   * Why the store cannot be read. Only followed conversations are then listed.
   */
  storeError?: string;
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
export interface ResumeResult {
  /**
   * The conversation that the command opens.
   */
  conversation: string;
  path: string;
  resumeCommand?: string[];
  cwd?: string;
  /**
   * What to type into the running agent instead of restarting it.
   */
  resumeInput?: string;
  losses: string[];
}
export interface DiscardForkResult {
  discarded: boolean;
  usage: Usage;
  warnings?: string[];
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
  /**
   * Go back even if the earlier context does not fit the window.
   */
  force?: boolean | null;
}
/**
 * A result, with two more fields if the request had `inAgent`.
 */
export interface RoutedUndoResult {
  status: OutcomeStatus;
  reason?: string;
  /**
   * Newest first.
   */
  undone: string[];
  usage: Usage;
  /**
   * It was skipped because the earlier context does not fit the window.
   */
  exceedsWindow?: boolean;
  /**
   * The size of the earlier context, if the agent had taken the compaction up.
   */
  tokensAfter?: number;
  /**
   * The file of an unused fork that was removed.
   */
  removedFork?: string;
  warnings?: string[];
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
  /**
   * Such as `c2`, or `a1` for an agent's own.
   */
  id: string;
  kind: JobKind;
  trigger: HistoryTrigger;
  time: number;
  tokensBefore: number;
  tokensAfter: number;
  undone: boolean;
  /**
   * The running agent carried it out in its own session.
   */
  inAgent?: boolean;
  summary?: string;
  summarizer?: SummaryAuthor;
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
export interface WatchParams {
  /**
   * The folders' URIs. Without any, the client's default workspace is watched.
   */
  workspaces?: string[];
  /**
   * A conversation that the user has chosen. It is loaded however old it is.
   */
  chosen?: ChosenConversation | null;
}
export interface ChosenConversation {
  workspace: string;
  conversation: string;
}
export interface WatchResult {
  /**
   * What to tell the user for as long as there is no conversation.
   */
  whyEmpty: string;
}
export interface TerminalsParams {
  /**
   * The id of the process that each of the editor's terminals started.
   */
  terminals?: number[];
}
export interface TerminalsResult {
  agents: AgentInTerminal[];
}
export interface AgentInTerminal {
  terminal: number;
  /**
   * The URI of the folder's canonical path.
   */
  workspace?: string;
  conversation?: string;
}
export interface ResumeInTerminal {
  /**
   * The conversation that the command opens.
   */
  conversation: string;
  path: string;
  resumeCommand?: string[];
  cwd?: string;
  /**
   * What to type into the running agent instead of restarting it.
   */
  resumeInput?: string;
  losses: string[];
  /**
   * The command for a POSIX shell, with a change into the agent's folder.
   */
  commandLine: string;
  /**
   * The terminal in which the session ran.
   */
  terminal?: number;
  next: ResumeStep;
}
export interface Notifications {
  "context/usage": Usage;
  "compaction/status": JobStatus;
  "conversation/removed": ConversationKey;
  "agent/requestEnded": RequestEnded;
  "editor/conversation": DescribedUsage;
  "editor/notice": Notice;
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
export interface DescribedUsage {
  /**
   * The URI of the folder's canonical path.
   */
  workspace: string;
  conversation: string;
  title: string;
  /**
   * The session's name in its agent.
   */
  name?: string;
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
  agent?: AdapterStatus;
  /**
   * The folder in which the agent ran.
   */
  cwd?: string;
  /**
   * The conversation that this one was forked from.
   */
  forkOf?: string;
  /**
   * The newest conversation of the chain, if the work went on in a fork and not here.
   */
  continuedIn?: string;
  /**
   * Milliseconds since 1970; 0 for a fork that no agent has resumed.
   */
  lastActive: number;
  /**
   * Only in a list.
   */
  storedBytes?: number;
  /**
   * Why the store cannot be read. The figures then come from the agent's file alone.
   */
  storeError?: string;
  /**
   * What is wrong with the conversation's file.
   */
  warnings?: string[];
  description: Description;
}
export interface Description {
  /**
   * The session's name, if it has one, and the start of the user's first message.
   */
  title: string;
  /**
   * A short name for the conversation, which begins with its agent.
   */
  label: string;
  /**
   * The agent, the model and the like, on one line. It holds no text of the conversation.
   */
  facts: string;
  size: string;
  parts: ContextPart[];
  notes: Notice[];
  /**
   * A word or two for the meter, while something is under way or waits for the user.
   */
  activity?: string;
  /**
   * Who started each job that is running.
   */
  jobs: Trigger[];
}
export interface ContextPart {
  name: string;
  tokens: number;
}
export interface Notice {
  /**
   * The URI of the folder's canonical path.
   */
  workspace?: string;
  conversation?: string;
  kind: NoticeKind;
  message: string;
  /**
   * The most likely next step comes first.
   */
  actions: Action[];
}
export interface Action {
  title: string;
  command: ClientCommand;
  /**
   * What the command is to add to its request.
   */
  params?: {
    [k: string]: unknown;
  };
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
