import * as vscode from "vscode";
import { type LanguageClient, MessageType, ShowMessageNotification } from "vscode-languageclient/node";
import { Conversations } from "./conversations";
import { complete } from "./lm/complete";
import { DueNotices } from "./meter/due";
import { Meter } from "./meter/item";
import { command, fail, inform, openSettings, warn } from "./notify";
import { keyOf, type Status, type Target, targetOf, type Usage } from "./protocol";
import { type Health, Server } from "./server/server";
import { messageOf, plain } from "./text";
import { titleOf } from "./wording";

const NO_FOLDER = "compaction:global";
const CHOICE = "chosenConversation";
/** Automatic compaction gets this long to begin before the user is asked to do it. */
const DUE_GRACE_MS = 1500;

/** Joins what the server says to what the window shows. */
export class Session implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("Compaction", { log: true });
  readonly conversations = new Conversations(this.render.bind(this));
  readonly server: Server;
  private readonly usageChanged = new vscode.EventEmitter<Usage>();
  readonly onDidChangeUsage = this.usageChanged.event;
  private readonly meter = new Meter();
  private readonly due = new DueNotices();
  private readonly failing = new Set<string>();
  private loading = Promise.resolve();
  private dueTimer: NodeJS.Timeout | undefined;

  constructor(readonly context: vscode.ExtensionContext) {
    this.server = new Server(context, this.log, this.listen.bind(this));
    this.server.onDidChangeHealth(this.onHealth.bind(this));
    this.conversations.choose(context.workspaceState.get<Target>(CHOICE));
  }

  async choose(target: Target | undefined): Promise<void> {
    this.conversations.choose(target);
    await this.context.workspaceState.update(CHOICE, target && targetOf(target));
  }

  /** Waits for a start that is under way, during which the meter's conversation is not yet the right one. */
  async current(): Promise<Usage | undefined> {
    await this.server.client();
    await this.loading;
    return this.conversations.current;
  }

  reload(): void {
    this.conversations.clear();
    this.refresh();
  }

  /** The server announces new figures only for the conversations that it has open, so the others are asked for. */
  async reconfigure(): Promise<void> {
    await this.server.reconfigure();
    this.refresh();
  }

  dispose(): void {
    clearTimeout(this.dueTimer);
    this.meter.dispose();
  }

  private listen(client: LanguageClient): void {
    client.onRequest("compaction/complete", complete);
    client.onNotification("context/usage", this.onUsage.bind(this));
    client.onNotification("compaction/status", this.onStatus.bind(this));
    client.onNotification("conversation/removed", this.conversations.remove.bind(this.conversations));
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      (type === MessageType.Error ? fail : type === MessageType.Warning ? warn : inform)(message);
    });
  }

  private onHealth(health: Health): void {
    this.reload();
    if (health.state !== "failed") return;
    fail(health.problem, {
      Restart: command("restart"),
      "Show Log": command("showLog"),
      "Open Settings": () => openSettings("compaction.serverPath"),
    });
  }

  private refresh(): void {
    if (this.server.health.state === "running")
      this.loading = this.load().catch((error: unknown) => {
        // A restart that cuts the list short asks for it again.
        if (this.server.health.state === "running") fail(`The conversations could not be listed: ${messageOf(error)}`);
      });
  }

  private async load(): Promise<void> {
    const known = new Set<Usage | undefined>([undefined, ...this.conversations.all]);
    for (const workspace of vscode.workspace.workspaceFolders?.map(({ uri }) => uri.toString()) ?? [NO_FOLDER]) {
      const list = await this.server.request<{ conversations: Usage[] }>("conversation/list", { workspace });
      for (const usage of list.conversations) {
        // A notification may have overtaken the list.
        if (usage.lastActive > 0 && known.has(this.conversations.get(usage))) this.conversations.update(usage);
      }
    }
  }

  private onUsage(usage: Usage): void {
    this.due.rearm(usage);
    this.conversations.update(usage);
    this.usageChanged.fire(usage);
  }

  private onStatus(status: Status): void {
    this.conversations.track(status);
    if (status.kind !== "full") return;
    if (status.state === "finished") this.failing.delete(keyOf(status));
    // A manual run reports its own error, and an automatic one tries again and again.
    if (status.state !== "failed" || status.trigger !== "auto" || this.failing.has(keyOf(status))) return;
    this.failing.add(keyOf(status));
    warn(`Automatic compaction failed. ${status.message ?? ""}`, { "Open Settings": openSettings });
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
    if (!this.due.take(usage) || this.failing.has(keyOf(usage))) return;
    const target = targetOf(usage);
    warn(`The context of “${plain(titleOf(usage), 60)}” is ${usage.percent}% full.`, {
      Compact: command("compactNow", target),
      Preview: command("preview", target),
      ...(usage.windowSource === "assumed" && { "Set Window Size": command("setWindow", target) }),
    });
  }
}
