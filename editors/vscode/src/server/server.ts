import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, type LanguageClient } from "vscode-languageclient/node";
import { userSetting } from "../configuration";
import { type Requests, type Target, targetOf } from "../protocol";
import { messageOf } from "../text";
import { Client } from "./client";
import { advice, bundledServer, type Launch, launchOf, spawnServer } from "./launch";
import { serverSettings, settingsChange } from "./settings";

/** One crash is mended in silence. A second within this time is the user's to look at. */
const CRASH_LOOP_MS = 180_000;
/** A program that is no language server may never answer. */
const START_LIMIT_MS = 30_000;

export type Health = { state: "starting" | "running" } | { state: "failed"; problem: string };

interface Running {
  client: Client;
  child: ChildProcess;
  settings: object;
}

/** The server process through its starts, crashes and changes of settings. */
export class Server {
  health: Health = { state: "starting" };
  private readonly healthChanged = new vscode.EventEmitter<Health>();
  readonly onDidChangeHealth = this.healthChanged.event;
  private running: Running | undefined;
  private launch: Launch | undefined;
  private transitions = Promise.resolve();
  private lastCrash = -Infinity;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly listen: (client: LanguageClient) => void,
  ) {}

  /** Waits for a start that is under way. */
  async client(): Promise<LanguageClient> {
    await this.transitions;
    if (this.running) return this.running.client;
    throw new Error("The compaction server is not running. Run “Compaction: Restart Server”.");
  }

  async request<Result>(method: string, params: object, token?: vscode.CancellationToken): Promise<Result> {
    const client = await this.client();
    // An undefined token would be sent as a second parameter.
    return token ? client.sendRequest<Result>(method, params, token) : client.sendRequest<Result>(method, params);
  }

  ask<Method extends keyof Requests>(
    method: Method,
    target: Target,
    params?: Requests[Method][0],
    token?: vscode.CancellationToken,
  ): Promise<Requests[Method][1]> {
    return this.request(method, { ...params, ...targetOf(target) }, token);
  }

  restart(): Promise<void> {
    return this.inTurn(() => this.start());
  }

  reconfigure(): Promise<void> {
    return this.inTurn(async () => {
      const launch = await launchOf(this.context.secrets);
      const { running } = this;
      const isSameLaunch = isDeepStrictEqual(launch, this.launch);
      // Trying the same program again at each change of a setting would only repeat the error.
      if (!running && isSameLaunch) return;
      const settings = serverSettings(userSetting, launch.key !== undefined);
      const change = running && settingsChange(running.settings, settings);
      if (!change || !isSameLaunch) return this.start();
      running.settings = settings;
      return running.client.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { compaction: change },
      });
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.shutDown());
  }

  private inTurn(transition: () => Promise<void>): Promise<void> {
    this.transitions = this.transitions.then(transition).catch((error: unknown) => {
      this.log.error(messageOf(error));
      this.setHealth({ state: "failed", problem: messageOf(error) });
    });
    return this.transitions;
  }

  private async start(): Promise<void> {
    await this.shutDown();
    this.setHealth({ state: "starting" });
    const launch = await launchOf(this.context.secrets);
    this.launch = launch;
    const command = launch.serverPath ?? (await bundledServer(this.context, this.log));
    const child = await spawnServer(command, launch.key);
    const settings = serverSettings(userSetting, launch.key !== undefined);
    const client: Client = new Client(child, this.log, settings, () => {
      if (this.running?.client === client) this.crashed();
    });
    this.listen(client);
    await Promise.race([client.start(), sleep(START_LIMIT_MS, undefined, { ref: false })]).catch(() => undefined);
    const result = client.initializeResult;
    if (
      !client.isRunning() ||
      !(result?.capabilities.experimental as { compaction?: object } | undefined)?.compaction
    ) {
      child.kill();
      throw new Error(`${command} did not start as a compaction server; the log may say why. ${advice()}`);
    }
    this.log.info(`Started ${command} ${result?.serverInfo?.version ?? ""} as process ${String(child.pid)}.`);
    this.running = { client, child, settings };
    this.setHealth({ state: "running" });
  }

  private async shutDown(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    await running?.client.dispose().catch(() => running.child.kill());
  }

  private crashed(): void {
    this.running?.child.kill();
    this.running = undefined;
    const isLoop = Date.now() - this.lastCrash < CRASH_LOOP_MS;
    this.lastCrash = Date.now();
    const problem = "The compaction server stopped twice. Your conversations are stored. See the log, then restart it.";
    if (isLoop) this.setHealth({ state: "failed", problem });
    else void this.restart();
  }

  private setHealth(health: Health): void {
    this.health = health;
    this.healthChanged.fire(health);
  }
}
