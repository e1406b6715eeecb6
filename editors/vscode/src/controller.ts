import * as vscode from "vscode";
import { type LanguageClient, MessageType, ShowMessageNotification } from "vscode-languageclient/node";
import { ConversationTracker } from "./conversation-tracker";
import { complete } from "./language-models/complete";
import { ConsentGuard } from "./language-models/consent";
import { StatusBarMeter } from "./meter/status-bar";
import { commandAction, openSettings, showError, showInfo, showNotice, showWarning } from "./notify";
import {
  addressOf,
  type CompleteParams,
  type ConversationAddress,
  type DescribedUsage,
  isAddress,
  keyOf,
  type Usage,
} from "./protocol";
import { Server } from "./server/server";
import { errorMessage } from "./text";

const CHOSEN_CONVERSATION_KEY = "chosenConversation";
/** A burst of changes leads to one look at the active terminal. */
const TERMINAL_DELAY_MS = 200;

/** Owns the server and the meter, and turns the server's notifications into meter updates and notices. */
export class Controller {
  readonly log = vscode.window.createOutputChannel("Compaction", { log: true });
  readonly meter = new StatusBarMeter();
  readonly usageChanged = new vscode.EventEmitter<Usage>();
  /** The open terminals, by the id of their process. */
  readonly terminals = new Map<number, vscode.Terminal>();
  readonly conversations: ConversationTracker;
  readonly server: Server;
  whyEmpty = "";
  private readonly consentGuard: ConsentGuard;
  private watching = Promise.resolve();
  private terminalTimer: NodeJS.Timeout | undefined;

  constructor(readonly context: vscode.ExtensionContext) {
    this.conversations = new ConversationTracker(context.workspaceState.get(CHOSEN_CONVERSATION_KEY));
    // A model request does not say which job it is for, so the user counts as asking only while no automatic job runs.
    this.consentGuard = new ConsentGuard(context, () => this.conversations.hasOnlyManualJobs);
    this.server = new Server(context, this.log, this.registerHandlers.bind(this), this.reload.bind(this));
  }

  async choose(address: ConversationAddress | undefined): Promise<void> {
    this.conversations.chosen = address && addressOf(address);
    this.render();
    await this.context.workspaceState.update(CHOSEN_CONVERSATION_KEY, this.conversations.chosen);
  }

  /** The conversation that the meter shows. If the server is starting, this waits until all have been loaded. */
  async current(): Promise<DescribedUsage | undefined> {
    await this.server.whenRunning();
    await this.watching;
    await this.findAgentInTerminal();
    return this.conversations.current;
  }

  /** Starts afresh, because the server's state or the workspace's folders have changed. */
  reload(): void {
    this.conversations.usages.clear();
    this.watch();
    const { health } = this.server;
    if (health.state !== "failed") return;
    showError(health.problem, {
      Restart: commandAction("restart"),
      "Show Log": commandAction("showLog"),
      "Open Settings": () => openSettings("compaction.serverPath"),
    });
  }

  /** Has the server describe all conversations. After that it reports their changes by itself. */
  watch(): void {
    this.render();
    if (this.server.health.state !== "running") return;
    const workspaces = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.toString()) ?? [];
    this.watching = this.server
      .ask("editor/watch", undefined, { workspaces, chosen: this.conversations.chosen })
      .then(({ whyEmpty }) => whyEmpty, errorMessage)
      .then((whyEmpty) => {
        this.whyEmpty = whyEmpty;
        this.render();
      });
  }

  async addTerminal(terminal: vscode.Terminal): Promise<void> {
    const processId = await terminal.processId;
    if (processId && processId > 0) this.terminals.set(processId, terminal);
    this.lookAtTerminalSoon();
  }

  lookAtTerminalSoon(): void {
    clearTimeout(this.terminalTimer);
    // If the server does not answer, the meter shows that already.
    this.terminalTimer = setTimeout(() => void this.findAgentInTerminal().catch(() => undefined), TERMINAL_DELAY_MS);
  }

  private async findAgentInTerminal(): Promise<void> {
    for (const [processId, terminal] of this.terminals) if (terminal.exitStatus) this.terminals.delete(processId);
    const terminals = [...this.terminals.keys()].filter(
      (id) => this.terminals.get(id) === vscode.window.activeTerminal,
    );
    const found =
      terminals.length > 0 ? await this.server.ask("editor/terminals", undefined, { terminals }) : undefined;
    this.conversations.inTerminal = found?.agents.find(isAddress);
    this.render();
  }

  private registerHandlers(client: LanguageClient): void {
    client.onRequest("compaction/complete", (request: CompleteParams, token: vscode.CancellationToken) =>
      complete(request, this.consentGuard, token),
    );
    client.onNotification("context/usage", this.usageChanged.fire.bind(this.usageChanged));
    client.onNotification("editor/notice", showNotice);
    client.onNotification("editor/conversation", (usage: DescribedUsage) => {
      this.conversations.usages.set(keyOf(usage), usage);
      if (usage.followed) this.lookAtTerminalSoon();
      this.render();
    });
    client.onNotification("conversation/removed", (address: ConversationAddress) => {
      this.conversations.usages.delete(keyOf(address));
      this.render();
    });
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      (type === MessageType.Error ? showError : type === MessageType.Warning ? showWarning : showInfo)(message);
    });
  }

  private render(): void {
    const { current: usage, chosen } = this.conversations;
    const isChosen = this.conversations.headOf(chosen) !== undefined;
    this.meter.render({ health: this.server.health, usage, isChosen, whyEmpty: this.whyEmpty });
  }
}
