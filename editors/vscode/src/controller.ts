import * as vscode from "vscode";
import { type LanguageClient, MessageType, ShowMessageNotification } from "vscode-languageclient/node";
import { ConversationTracker } from "./conversation-tracker";
import { titleOf } from "./format";
import { complete } from "./language-models/complete";
import { ConsentGuard } from "./language-models/consent";
import { DueNotices } from "./meter/due-notices";
import { StatusBarMeter } from "./meter/status-bar";
import { commandAction, openSettings, showError, showInfo, showWarning } from "./notify";
import {
  addressOf,
  type CompletionRequest,
  type ConversationAddress,
  type JobStatus,
  keyOf,
  type Usage,
} from "./protocol";
import { Server, type ServerHealth } from "./server/server";
import { errorMessage, plainLine } from "./text";

const GLOBAL_WORKSPACE = "compaction:global";
const CHOSEN_CONVERSATION_KEY = "chosenConversation";
/** The notice that compaction is due waits this long, because it is not needed if an automatic one starts meanwhile. */
const DUE_GRACE_MS = 1500;

/** Owns the server and the meter, and turns the server's notifications into meter updates and notices. */
export class Controller implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("Compaction", { log: true });
  readonly conversations = new ConversationTracker(this.render.bind(this));
  readonly server: Server;
  private readonly usageChanged = new vscode.EventEmitter<Usage>();
  readonly onDidChangeUsage = this.usageChanged.event;
  private readonly meter = new StatusBarMeter();
  private readonly dueNotices = new DueNotices();
  private readonly reportedFailures = new Set<string>();
  private readonly consentGuard: ConsentGuard;
  private loading = Promise.resolve();
  private dueTimer: NodeJS.Timeout | undefined;

  constructor(readonly context: vscode.ExtensionContext) {
    // A model request does not say which job it is for, so the user counts as asking only while no automatic job runs.
    this.consentGuard = new ConsentGuard(context, () => this.conversations.hasOnlyManualJobs);
    this.server = new Server(context, this.log, this.registerHandlers.bind(this));
    this.server.onDidChangeHealth(this.onHealthChange.bind(this));
    this.conversations.choose(context.workspaceState.get<ConversationAddress>(CHOSEN_CONVERSATION_KEY));
  }

  async choose(address: ConversationAddress | undefined): Promise<void> {
    this.conversations.choose(address);
    await this.context.workspaceState.update(CHOSEN_CONVERSATION_KEY, address && addressOf(address));
  }

  /** The conversation that the meter shows. If the server is starting, this waits until the list has been loaded. */
  async current(): Promise<Usage | undefined> {
    await this.server.whenRunning();
    await this.loading;
    return this.conversations.current;
  }

  reload(): void {
    this.conversations.clear();
    this.startLoading();
  }

  /** Sends new settings, then lists the conversations again, because the server only reports on those it has open. */
  async reconfigure(): Promise<void> {
    await this.server.reconfigure();
    this.startLoading();
  }

  dispose(): void {
    clearTimeout(this.dueTimer);
    this.meter.dispose();
  }

  private registerHandlers(client: LanguageClient): void {
    client.onRequest("compaction/complete", (request: CompletionRequest, token: vscode.CancellationToken) =>
      complete(request, this.consentGuard, token),
    );
    client.onNotification("context/usage", this.onUsage.bind(this));
    client.onNotification("compaction/status", this.onJobStatus.bind(this));
    client.onNotification("conversation/removed", this.conversations.remove.bind(this.conversations));
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      (type === MessageType.Error ? showError : type === MessageType.Warning ? showWarning : showInfo)(message);
    });
  }

  private onHealthChange(health: ServerHealth): void {
    this.reload();
    if (health.state !== "failed") return;
    showError(health.problem, {
      Restart: commandAction("restart"),
      "Show Log": commandAction("showLog"),
      "Open Settings": () => openSettings("compaction.serverPath"),
    });
  }

  private startLoading(): void {
    if (this.server.health.state === "running")
      this.loading = this.loadConversations().catch((error: unknown) => {
        // If a restart interrupted the request, there is nothing to report: the list is loaded again after it.
        if (this.server.health.state === "running")
          showError(`The conversations could not be listed: ${errorMessage(error)}`);
      });
  }

  private async loadConversations(): Promise<void> {
    const known = new Set<Usage | undefined>([undefined, ...this.conversations.all]);
    for (const workspace of vscode.workspace.workspaceFolders?.map(({ uri }) => uri.toString()) ?? [GLOBAL_WORKSPACE]) {
      const list = await this.server.request<{ conversations: Usage[] }>("conversation/list", { workspace });
      for (const usage of list.conversations) {
        // If a notification arrived while the list was on its way, its usage is newer and stays.
        if (usage.lastActive > 0 && known.has(this.conversations.get(usage))) this.conversations.update(usage);
      }
    }
  }

  private onUsage(usage: Usage): void {
    this.dueNotices.resetIfBelowWarning(usage);
    this.conversations.update(usage);
    this.usageChanged.fire(usage);
  }

  private onJobStatus(status: JobStatus): void {
    this.conversations.updateJob(status);
    if (status.kind !== "full") return;
    if (status.state === "finished") this.reportedFailures.delete(keyOf(status));
    // A manual compaction is reported by its command. An automatic one is retried, so only its first failure is shown.
    if (status.state !== "failed" || status.trigger !== "auto" || this.reportedFailures.has(keyOf(status))) return;
    this.reportedFailures.add(keyOf(status));
    showWarning(`Automatic compaction failed. ${status.message ?? ""}`, { "Open Settings": openSettings });
  }

  private render(): void {
    const { current: usage, isChosen } = this.conversations;
    const isCompacting = usage !== undefined && this.conversations.isCompacting(usage);
    this.meter.render({ health: this.server.health, usage, isCompacting, isChosen });
    if (usage?.shouldCompact) this.dueTimer ??= setTimeout(this.announceDue.bind(this), DUE_GRACE_MS);
  }

  private announceDue(): void {
    this.dueTimer = undefined;
    const usage = this.conversations.current;
    const settings = vscode.workspace.getConfiguration("compaction");
    if (!usage || !settings.get("notifyWhenDue") || this.conversations.isCompacting(usage)) return;
    if (!this.dueNotices.takeNotice(usage) || this.reportedFailures.has(keyOf(usage))) return;
    const address = addressOf(usage);
    showWarning(`The context of “${plainLine(titleOf(usage), 60)}” is ${usage.percent}% full.`, {
      Compact: commandAction("compactNow", address),
      Preview: commandAction("preview", address),
      ...(usage.windowSource === "assumed" && { "Set Window Size": commandAction("setWindow", address) }),
    });
  }
}
