import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import {
  type CancellationToken,
  createMessageConnection,
  type Disposable,
  type MessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import { binaryPath } from "./binary";
import type { CompleteParams, CompleteResult, Notifications, Requests, Settings } from "./protocol";

export type Method = keyof Requests;
export type Params<M extends Method> = Requests[M]["params"];
export type Result<M extends Method> = Requests[M]["result"];

/** A setting that is left out stays as it is. Null switches it off, or brings back its default. */
export type SettingChanges = { [Name in keyof Settings]?: Settings[Name] | null };

export interface ClientOptions {
  /** The folder of the requests that name no `workspace`. Without it they are global. */
  workspace?: string;
  settings?: SettingChanges;
  /** Default: the binary that npm installed with this package. */
  binary?: string;
  /** The server's whole environment. Default: that of this process. */
  env?: NodeJS.ProcessEnv;
  /** Your own model, which writes the summaries when the `provider` setting is `{api: "editor"}`. */
  complete?: (params: CompleteParams, token: CancellationToken) => Promise<CompleteResult>;
  /** Gets the server's remarks, such as on a bad setting or a misspelt parameter. Default: `console.warn`. */
  onWarning?: (message: string) => void;
}

/** A running server. It keeps this process alive until you call `stop`. */
export class Client {
  /** For what the types do not cover, such as `onProgress`. */
  readonly connection: MessageConnection;
  private readonly closed: Promise<void>;

  /** Starts the binary and makes LSP's handshake. */
  static async start(options: ClientOptions = {}): Promise<Client> {
    const server = spawn(options.binary ?? binaryPath(), ["--stdio"], { env: options.env, windowsHide: true });
    await once(server, "spawn");
    const client = new Client(server, options);
    const folders = options.workspace === undefined ? [] : [options.workspace];
    try {
      await client.connection.sendRequest("initialize", {
        processId: process.pid,
        capabilities: {},
        workspaceFolders: folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: folder })),
        initializationOptions: options.settings ?? {},
      });
      await client.connection.sendNotification("initialized", {});
    } catch (cause) {
      server.kill();
      throw new Error(`${server.spawnfile} did not start as a server. Its standard error may say why.`, { cause });
    }
    return client;
  }

  private constructor(
    private readonly server: ChildProcessWithoutNullStreams,
    { complete, onWarning = console.warn }: ClientOptions,
  ) {
    server.stderr.on("data", (log: Buffer) => process.stderr.write(log));
    const connection = createMessageConnection(
      new StreamMessageReader(server.stdout),
      new StreamMessageWriter(server.stdin),
    );
    this.connection = connection;
    this.closed = new Promise((resolve) => {
      server.on("close", () => {
        // This rejects the requests that still wait.
        connection.dispose();
        resolve();
      });
    });
    for (const method of ["window/showMessage", "window/logMessage"]) {
      connection.onNotification(method, ({ message }: { message: string }) => {
        onWarning(message);
      });
    }
    if (complete) connection.onRequest("compaction/complete", complete);
    connection.listen();
  }

  /** Rejects with a `ResponseError` if the server refuses the request or ends meanwhile. */
  async request<M extends Method>(method: M, params: Params<M>, token?: CancellationToken): Promise<Result<M>> {
    // vscode-jsonrpc would take an undefined token for a second parameter.
    return this.connection.sendRequest(method, params, ...(token ? [token] : []));
  }

  /** A later listener for the same method replaces the earlier one. */
  onNotification<M extends keyof Notifications>(method: M, listener: (params: Notifications[M]) => void): Disposable {
    return this.connection.onNotification(method, listener);
  }

  async configure(settings: SettingChanges): Promise<void> {
    await this.connection.sendNotification("workspace/didChangeConfiguration", { settings: { compaction: settings } });
  }

  /** Ends the server once it has answered what was asked. It does no harm to call this again. */
  async stop(): Promise<void> {
    // A server that has already ended cannot answer.
    await (async () => this.connection.sendRequest("shutdown"))().catch(() => undefined);
    this.server.stdin.end();
    await this.closed;
  }
}
