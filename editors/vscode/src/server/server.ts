import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type * as vscode from "vscode";
import { type LanguageClient, ResponseError } from "vscode-languageclient/node";
import { userSetting } from "../configuration";
import { addressOf, type ConversationAddress, type Requests } from "../protocol";
import { errorMessage } from "../text";
import { QuietLanguageClient } from "./client";
import { bundledServer, type LaunchOptions, readLaunchOptions, serverPathAdvice, spawnServer } from "./launch";
import { serverSettings, settingsChange } from "./settings";

/** After one crash the server restarts silently. A second crash within this time is reported to the user instead. */
const CRASH_LOOP_MS = 180_000;
/** The start has a time limit, because a program that is not a language server may never answer. */
const START_LIMIT_MS = 30_000;
/** The server takes two seconds to give up on a model. One that is still there after this time hangs. */
const STOP_LIMIT_MS = 3000;
const INTERRUPTED =
  "The compaction server stopped or was restarted before it answered. Check the meter, then try again.";

export type ServerHealth = { state: "starting" | "running" } | { state: "failed"; problem: string };

interface RunningServer {
  client: QuietLanguageClient;
  child: ChildProcess;
  settings: object;
  exited: Promise<unknown>;
}

/** Starts the server process, restarts it after a crash or a change of settings, and sends it requests. */
export class Server {
  health: ServerHealth = { state: "starting" };
  private running: RunningServer | undefined;
  private launch: LaunchOptions | undefined;
  private transitions = Promise.resolve();
  private lastCrash = -Infinity;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly registerHandlers: (client: LanguageClient) => void,
    private readonly onHealthChange: () => void,
  ) {}

  /** If the server is starting, this waits for it. */
  async whenRunning(): Promise<RunningServer> {
    await this.transitions;
    if (this.running) return this.running;
    throw new Error("The compaction server is not running. Run “Compaction: Restart Server”.");
  }

  async request<Result>(method: string, params: object, token?: vscode.CancellationToken): Promise<Result> {
    const { client, exited } = await this.whenRunning();
    // An undefined token would be sent as a second parameter.
    const reply = token
      ? client.sendRequest<Result>(method, params, token)
      : client.sendRequest<Result>(method, params);
    return Promise.race([reply, exited.then(() => Promise.reject(new Error(INTERRUPTED)))]).catch((error: unknown) => {
      // The language client uses the codes from -32099 up for a connection that it has lost.
      throw error instanceof ResponseError && error.code >= -32099 ? new Error(INTERRUPTED) : error;
    });
  }

  /** Sends a request on the user's behalf. The server then reports the outcome itself, and words errors for the screen. */
  ask<Method extends keyof Requests>(
    method: Method,
    address: ConversationAddress | undefined,
    params?: Requests[Method]["params"],
    token?: vscode.CancellationToken,
  ): Promise<Requests[Method]["result"]> {
    return this.request(method, { ...params, ...(address && addressOf(address)), forUser: true }, token);
  }

  restart(): Promise<void> {
    return this.enqueue(() => this.start());
  }

  reconfigure(): Promise<void> {
    return this.enqueue(async () => {
      const launch = await readLaunchOptions(this.context.secrets);
      const { running } = this;
      const isSameLaunch = isDeepStrictEqual(launch, this.launch);
      // Trying the same program again at each change of a setting would only repeat the error.
      if (!running && isSameLaunch) return;
      const settings = serverSettings(userSetting, launch.key !== undefined);
      const change = running && settingsChange(running.settings, settings);
      if (!change || !isSameLaunch) return this.start();
      running.settings = settings;
      // This is not awaited, so that a server which no longer reads cannot hold up its own restart.
      void running.client.sendNotification("workspace/didChangeConfiguration", { settings: { compaction: change } });
    });
  }

  stop(): Promise<void> {
    return this.enqueue(() => this.shutDown());
  }

  /** Starts, stops and changes of settings run one at a time, in order. */
  private enqueue(transition: () => Promise<void>): Promise<void> {
    this.transitions = this.transitions.then(transition).catch((error: unknown) => {
      this.log.error(errorMessage(error));
      this.setHealth({ state: "failed", problem: errorMessage(error) });
    });
    return this.transitions;
  }

  private async start(): Promise<void> {
    await this.shutDown();
    this.setHealth({ state: "starting" });
    const launch = await readLaunchOptions(this.context.secrets);
    this.launch = launch;
    const command = launch.serverPath ?? (await bundledServer(this.context, this.log));
    const child = await spawnServer(command, launch.key);
    const settings = serverSettings(userSetting, launch.key !== undefined);
    const client: QuietLanguageClient = new QuietLanguageClient(child, this.log, settings, () => {
      if (this.running?.client === client) this.onCrash();
    });
    this.registerHandlers(client);
    await Promise.race([client.start(), sleep(START_LIMIT_MS, undefined, { ref: false })]).catch(() => undefined);
    const result = client.initializeResult;
    if (
      !client.isRunning() ||
      !(result?.capabilities.experimental as { compaction?: object } | undefined)?.compaction
    ) {
      child.kill("SIGKILL");
      throw new Error(`${command} did not start as a compaction server; the log may say why. ${serverPathAdvice()}`);
    }
    this.log.info(`Started ${command} ${result?.serverInfo?.version ?? ""} as process ${String(child.pid)}.`);
    this.running = { client, child, settings, exited: once(child, "close") };
    this.setHealth({ state: "running" });
  }

  private async shutDown(): Promise<void> {
    const { running } = this;
    if (!running) return;
    this.running = undefined;
    running.client.dispose().catch(() => undefined);
    await Promise.race([running.exited, sleep(STOP_LIMIT_MS)]);
    running.child.kill("SIGKILL");
  }

  private onCrash(): void {
    this.running?.child.kill("SIGKILL");
    this.running = undefined;
    const isLoop = Date.now() - this.lastCrash < CRASH_LOOP_MS;
    this.lastCrash = Date.now();
    const problem = "The compaction server stopped twice. Your conversations are stored. See the log, then restart it.";
    if (isLoop) this.setHealth({ state: "failed", problem });
    else void this.restart();
  }

  private setHealth(health: ServerHealth): void {
    this.health = health;
    this.onHealthChange();
  }
}
