// The adapter that runs inside opencode. It forwards opencode's events to the compaction-ls binary, which decides
// everything. A hook that throws fails the user's turn, so each one catches its own errors.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Hooks, PluginInput, PluginModule, ToolDefinition } from "@opencode-ai/plugin";
import type { CompactionPart, Message, Part } from "@opencode-ai/sdk/v2";

type Client = PluginInput["client"];

interface StoredMessage {
  info: Message;
  parts: Part[];
}

interface Compacted {
  status: "compacted";
  summary: string;
  keptRecordIds: string[];
  warnings: string[];
}

interface Cleared {
  results: { recordId: string; callId: string; placeholder: string }[];
  message: string;
}

interface Replies {
  compact: Compacted | { status: "skipped"; reason: string } | { status: "askModel" };
  microcompact: Cleared;
  request: Compacted | Cleared | { status: "skipped" };
  requestDone: { text: string };
  wait: { requestId?: string; superseded: boolean };
  status: { microcompactionMayBeDue: boolean; compactionTimeoutSecs: number; pinsText: string };
  facts: { text: string };
  tool: { text: string; images?: { mimeType: string; data: string }[] };
  command: { text: string };
}

/** A compaction that opencode has begun. */
interface Compaction {
  /** opencode reads this object only after it has shown us the messages to summarise. */
  options: { prompt?: string };
  stage: "begun" | "prepared" | "written";
  /** Without it, the model's summary stays. */
  ours?: Compacted;
  /** What follows the model's summary. */
  addition?: string | undefined;
}

const CONFIG: {
  command: [string, ...string[]];
  tools: { name: string; description: string; schema: object }[];
  commands: { name: string; description: string }[];
} = __COMPACTION_LS_CONFIG__;

const NAME = "compaction-ls";
const USUAL_TIMEOUT_SECS = 30;
const QUICK_TIMEOUT_SECS = 10;
/** The binary answers `wait` after five minutes at the latest. */
const WAIT_TIMEOUT_SECS = 600;
const PAUSE_AFTER_FAILED_WAIT_MS = 30_000;
/** Each session that takes an editor's requests costs a process, and opencode never tells us that one is closed. */
const MOST_LISTENING_SESSIONS = 4;
/** A compaction's request and its summary are followed only by the prompts that were typed meanwhile. */
const RECENT_MESSAGES = 20;
/** opencode always asks the model for a summary. We replace the answer, so it should be as cheap as can be. */
const SHORTEST_PROMPT = "The summary has been written already. Answer with the one word: done";
/** It names an argument that never exists. Otherwise opencode would run what looks like a command in a pin's text. */
const TEMPLATE_WITHOUT_ARGUMENTS = "$999999";
const MICROCOMPACT = { name: "microcompact", description: "Clear old tool results; recall gives each back" };

function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The binary prints nothing for a subagent's session. */
function runBinary(event: string, input: object, timeoutSecs: number, signal?: AbortSignal): Promise<unknown> {
  const [program, ...flags] = CONFIG.command;
  const options = { timeout: timeoutSecs * 1000, killSignal: "SIGKILL", maxBuffer: 1 << 28, signal } as const;
  return new Promise<string>((resolve, reject) => {
    const child = execFile(program, [...flags, event], { ...options, windowsHide: true }, (error, output, problem) => {
      if (!error) resolve(output);
      else if (error.killed) reject(new Error(`It gave no answer within ${String(timeoutSecs)} seconds.`));
      else if (problem.trim()) reject(new Error(problem.trim().replace(/^error: /, "")));
      else reject(new Error(`It failed (${error.signal ?? String(error.code)}). Run \`compaction-ls doctor\`.`));
    });
    child.stdin?.on("error", () => undefined).end(JSON.stringify(input));
  }).then((output): unknown => (output.trim() ? JSON.parse(output) : undefined));
}

function compactionPart({ parts }: StoredMessage): CompactionPart | undefined {
  return parts.find((part) => part.type === "compaction");
}

function isSummary({ info }: StoredMessage): boolean {
  return info.role === "assistant" && info.summary === true && info.finish !== undefined && !info.error;
}

/** Changes the messages of one request. What opencode has stored stays as it is. */
function tidyRequest(messages: StoredMessage[]): void {
  // A long tail can reach back past an earlier summary, which opencode would then send too.
  for (const earlier of messages.filter(isSummary).slice(1)) {
    const requestId = earlier.info.role === "assistant" && earlier.info.parentID;
    for (const message of messages) if (message === earlier || message.info.id === requestId) message.parts = [];
  }
  for (const message of messages) {
    // Its metadata can name the provider's own copy of the text that we replaced.
    if (isSummary(message)) {
      message.parts = message.parts.flatMap((part) => (part.type === "text" ? [{ ...part, metadata: {} }] : []));
    }
    for (const part of message.parts) {
      if (part.type !== "tool" || part.state.status !== "completed") continue;
      const { metadata, time } = part.state;
      const output = (metadata as Record<string, unknown> | undefined)?.[NAME];
      if (typeof output !== "string") continue;
      part.state = { ...part.state, output, attachments: [], time: { start: time.start, end: time.end } };
    }
  }
}

/** What we ask of opencode's own server for one session. opencode alone writes its database. */
class SessionApi {
  constructor(
    private readonly client: Client,
    readonly id: string,
  ) {}

  async messages(limit?: number): Promise<StoredMessage[]> {
    const query = limit === undefined ? {} : { limit };
    const { data } = await this.client.session.messages({ path: { id: this.id }, query, throwOnError: true });
    return data as StoredMessage[];
  }

  /** The client that a plugin gets has no method for this route. */
  async savePart(part: Part): Promise<void> {
    const { _client: http } = this.client as unknown as { _client: { patch(request: object): Promise<unknown> } };
    const url = `/session/${this.id}/message/${part.messageID}/part/${part.id}`;
    await http.patch({ url, body: part, headers: { "Content-Type": "application/json" }, throwOnError: true });
  }

  async compact(model: { providerID: string; modelID: string }): Promise<void> {
    await this.client.session.summarize({ path: { id: this.id }, body: model, throwOnError: true });
  }

  async tell(message: string, variant: "info" | "warning" = "info"): Promise<void> {
    await this.client.tui.showToast({ body: { title: NAME, message, variant, duration: 10_000 } }).catch(() => false);
  }
}

class Session {
  model: { providerID: string; modelID: string } | undefined;
  contextWindow: number | undefined;
  compaction: Compaction | undefined;
  isBusy = false;
  /** A prompt waits for this, since it must not go out while the context is being changed. */
  runningRequest: Promise<void> | undefined;
  private readonly adapterId = randomUUID();
  private lastStatus: Replies["status"] | undefined;
  private isRequestWaiting = false;
  private requestedSummary: Compacted | undefined;

  constructor(
    readonly api: SessionApi,
    private readonly cwd: string,
  ) {}

  async ask<Event extends keyof Replies>(
    event: Event,
    fields: object,
    timeoutSecs = USUAL_TIMEOUT_SECS,
    signal?: AbortSignal,
  ): Promise<Replies[Event] | undefined> {
    const { cwd, adapterId, contextWindow } = this;
    const input = { sessionId: this.api.id, cwd, adapterId, contextWindow, model: this.model?.modelID, ...fields };
    return (await runBinary(event, input, timeoutSecs, signal)) as Replies[Event] | undefined;
  }

  async refreshStatus(usedTokens?: number): Promise<Replies["status"] | undefined> {
    return (this.lastStatus = await this.ask("status", { usedTokens }, QUICK_TIMEOUT_SECS));
  }

  /** `summarised` are the messages before the tail that opencode has chosen. */
  async prepareCompaction(compaction: Compaction, summarised: StoredMessage[]): Promise<void> {
    compaction.stage = "prepared";
    try {
      const reply = this.requestedSummary ?? (await this.askForSummary(summarised));
      this.requestedSummary = undefined;
      if (!reply) return;
      if (reply.status === "skipped") throw new Error(`Cause: ${reply.reason}.`);
      if (reply.status === "compacted") {
        compaction.ours = reply;
        compaction.options.prompt = SHORTEST_PROMPT;
        summarised.length = 0;
        if (reply.warnings.length > 0) await this.api.tell(reply.warnings.join("\n"), "warning");
        return;
      }
    } catch (error) {
      await this.api.tell(`We wrote no summary, so opencode writes its own. ${reason(error)}`, "warning");
    }
    const facts = await this.ask("facts", {}, QUICK_TIMEOUT_SECS).catch(() => undefined);
    compaction.addition = facts?.text ?? this.lastStatus?.pinsText;
  }

  private async askForSummary(summarised: StoredMessage[]): Promise<Replies["compact"] | undefined> {
    const status = await this.refreshStatus();
    if (!status) return undefined;
    const request = (await this.api.messages(RECENT_MESSAGES)).map(compactionPart).findLast(Boolean);
    // After an overflow opencode leaves the last turn out of these messages, and may not keep it either.
    const agentsCut = request?.overflow ? "end" : { after: summarised.map(({ info }) => info.id) };
    return this.ask("compact", { trigger: request?.auto ? "auto" : "manual", agentsCut }, status.compactionTimeoutSecs);
  }

  /** The model can write several texts. The first of them becomes ours, or gets the addition. */
  completeText(text: string): string {
    if (!this.compaction) return text;
    const { ours, addition, stage } = this.compaction;
    this.compaction.stage = "written";
    if (stage === "written") return ours ? "" : text;
    return ours?.summary ?? (addition ? `${text}\n\n${addition}` : text);
  }

  /** Stores what opencode could not: our summary if the model wrote no text, and the tail of an editor's preview. */
  async finishCompaction(given?: StoredMessage[]): Promise<void> {
    const { ours, stage } = this.compaction ?? {};
    this.compaction = undefined;
    if (!ours) return;
    const messages = given ?? (await this.api.messages(RECENT_MESSAGES));
    const requests = messages.filter(compactionPart).sort((a, b) => b.info.time.created - a.info.time.created);
    const request = requests[0] && compactionPart(requests[0]);
    const summary = messages.find(({ info }) => info.role === "assistant" && info.parentID === request?.messageID);
    if (!request || !summary || !isSummary(summary)) return;
    if (stage !== "written") {
      const { id: messageID, sessionID } = summary.info;
      const part: Part = {
        id: messageID.replace("msg", "prt"),
        messageID,
        sessionID,
        type: "text",
        text: ours.summary,
      };
      summary.parts.push(part);
      await this.api.savePart(part);
    }
    const { tail_start_id: theirs, ...withoutTail } = request;
    const [wanted] = ours.keptRecordIds;
    if (theirs !== wanted) await this.api.savePart(wanted ? { ...request, tail_start_id: wanted } : withoutTail);
  }

  async beforeRequest(messages: StoredMessage[]): Promise<void> {
    await this.finishCompaction(messages);
    if (!this.lastStatus?.microcompactionMayBeDue) return;
    // The next status says whether to ask again, so a binary that fails holds up only this request.
    this.lastStatus.microcompactionMayBeDue = false;
    await this.microcompact("auto", messages);
  }

  async microcompact(trigger: "manual" | "auto", messages?: StoredMessage[]): Promise<void> {
    const reply = await this.ask("microcompact", { trigger });
    if (reply?.results.length) await this.clearResults(reply, messages ?? (await this.api.messages()));
    if (reply?.message) await this.api.tell(reply.message);
  }

  /** opencode's own mark for a cleared result keeps the text in the database, and holds without us too. */
  private async clearResults({ results }: Cleared, messages: StoredMessage[]): Promise<void> {
    for (const { recordId, callId, placeholder } of results) {
      for (const part of messages.find(({ info }) => info.id === recordId)?.parts ?? []) {
        if (part.type !== "tool" || part.callID !== callId || part.state.status !== "completed") continue;
        const metadata = { ...part.state.metadata, [NAME]: placeholder };
        const state = { ...part.state, metadata, time: { ...part.state.time, compacted: Date.now() } };
        await this.api.savePart({ ...part, state });
        part.state = state;
      }
    }
  }

  /** Takes the editors' requests until `signal` ends it. */
  async listen(signal: AbortSignal): Promise<void> {
    let seenRequestId: string | undefined;
    while (!signal.aborted) {
      try {
        const reply = await this.ask("wait", { pid: process.pid, seenRequestId }, WAIT_TIMEOUT_SECS, signal);
        if (reply?.superseded !== false) return;
        this.isRequestWaiting ||= reply.requestId !== undefined;
        seenRequestId = reply.requestId ?? seenRequestId;
        this.takeRequestIfIdle();
      } catch {
        await sleep(PAUSE_AFTER_FAILED_WAIT_MS, undefined, { ref: false });
      }
    }
  }

  takeRequestIfIdle(): void {
    if (!this.isRequestWaiting || this.isBusy || this.runningRequest) return;
    this.isRequestWaiting = false;
    this.runningRequest = this.carryOutRequest()
      .then(() => undefined, reason)
      .then(async (error) => {
        const done = await this.ask("requestDone", { error });
        if (done?.text) await this.api.tell(done.text, error === undefined ? "info" : "warning");
      })
      // The editor learns of it in any case: a request that is not confirmed fails or expires.
      .catch(() => undefined)
      .finally(() => {
        this.runningRequest = this.requestedSummary = undefined;
        this.takeRequestIfIdle();
      });
  }

  private async carryOutRequest(): Promise<void> {
    const reply = await this.ask("request", {});
    if (reply && "results" in reply) await this.clearResults(reply, await this.api.messages());
    if (!reply || "results" in reply || reply.status !== "compacted") return;
    if (!this.model) throw new Error("The session has no model yet.");
    this.requestedSummary = reply;
    await this.api.compact(this.model);
    await this.finishCompaction();
    const [last] = await this.api.messages(1);
    if (!last || !isSummary(last)) throw new Error("opencode's own request to the model failed or was stopped.");
  }
}

function hooks({ client, directory }: PluginInput): Hooks {
  const sessions = new Map<string, Session>();
  const listeners = new Map<Session, AbortController>();
  const ownCommands = new Set<string>();
  let lastToCompact: Session | undefined;

  const sessionOf = (id: string): Session => {
    const session = sessions.get(id) ?? new Session(new SessionApi(client, id), directory);
    sessions.set(id, session);
    return session;
  };

  const warnOnFailure = (session: Session, work: Promise<unknown>): Promise<unknown> =>
    work.catch((error: unknown) => session.api.tell(reason(error), "warning"));

  /** The map holds the sessions in the order of their last use. */
  const keepListening = async (session: Session): Promise<void> => {
    if (!listeners.has(session) && !(await session.refreshStatus())) return;
    const known = listeners.get(session);
    const listener = known ?? new AbortController();
    listeners.delete(session);
    listeners.set(session, listener);
    for (const [oldest, controller] of [...listeners].slice(0, -MOST_LISTENING_SESSIONS)) {
      controller.abort();
      listeners.delete(oldest);
    }
    if (!known) await session.listen(listener.signal);
  };

  const tool = ({ name, description }: (typeof CONFIG.tools)[number]): ToolDefinition => ({
    description,
    args: {},
    async execute(toolArguments, { sessionID, abort }) {
      const fields = { name, arguments: toolArguments };
      const { text = "", images = [] } =
        (await sessionOf(sessionID).ask("tool", fields, USUAL_TIMEOUT_SECS, abort)) ?? {};
      const attachments = images.map(({ mimeType: mime, data }) => ({
        type: "file" as const,
        mime,
        url: `data:${mime};base64,${data}`,
      }));
      return { output: text, attachments };
    },
  });
  const tools = Object.fromEntries(CONFIG.tools.map((definition) => [definition.name, tool(definition)]));

  return {
    tool: tools,

    // `args` takes Zod's schemas, and this file imports no package.
    async "tool.definition"({ toolID }, definition) {
      const ours = CONFIG.tools.find(({ name }) => name === toolID);
      if (ours?.description === definition.description) Object.assign(definition, { jsonSchema: ours.schema });
    },

    async config(config) {
      for (const { name, description } of [...CONFIG.commands, MICROCOMPACT]) {
        if (config.command?.[name] && config.command[name].template !== TEMPLATE_WITHOUT_ARGUMENTS) continue;
        config.command = { ...config.command, [name]: { template: TEMPLATE_WITHOUT_ARGUMENTS, description } };
        ownCommands.add(name);
      }
    },

    async "command.execute.before"({ command: name, sessionID, arguments: commandArguments }) {
      if (!ownCommands.has(name)) return;
      const session = sessionOf(sessionID);
      const run = async (): Promise<void> => {
        const reply = await session.ask("command", { name, arguments: commandArguments });
        await session.api.tell(reply?.text ?? "A subagent's session has no pins.");
        await session.refreshStatus();
      };
      await warnOnFailure(session, name === MICROCOMPACT.name ? session.microcompact("manual") : run());
      // Every command ends in a prompt to the model, and only an error stops that.
      throw new Error(`${NAME} has carried out /${name}, so no prompt is sent.`);
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },

    async "chat.message"({ sessionID }, { message }) {
      const session = sessionOf(sessionID);
      if (session.runningRequest) {
        await session.runningRequest;
        // opencode orders messages by their time, and answers only the last.
        message.time.created = Date.now();
      }
      session.isBusy = true;
      keepListening(session).catch(() => undefined);
    },

    // The title and the summary can be another model's work.
    async "chat.params"({ sessionID, agent, model, message }) {
      if (agent !== message.agent) return;
      const limit: { context: number; input?: number } = model.limit;
      const session = sessionOf(sessionID);
      session.model = { providerID: model.providerID, modelID: model.id };
      session.contextWindow = limit.input ?? limit.context;
    },

    async "experimental.session.compacting"({ sessionID }, options) {
      lastToCompact = sessionOf(sessionID);
      lastToCompact.compaction = { options, stage: "begun" };
    },

    async "experimental.chat.messages.transform"(_input, output) {
      const messages = output.messages as StoredMessage[];
      // Only a compaction can come without messages.
      const session = messages[0] ? sessionOf(messages[0].info.sessionID) : lastToCompact;
      if (!session) return;
      const { compaction } = session;
      const work =
        compaction?.stage === "begun"
          ? session.prepareCompaction(compaction, messages)
          : session.beforeRequest(messages);
      await warnOnFailure(session, work);
      await warnOnFailure(session, Promise.resolve(messages).then(tidyRequest));
    },

    async "experimental.text.complete"({ sessionID }, output) {
      output.text = sessionOf(sessionID).completeText(output.text);
    },

    async "experimental.compaction.autocontinue"({ sessionID }) {
      await warnOnFailure(sessionOf(sessionID), sessionOf(sessionID).finishCompaction());
    },

    async event({ event }) {
      if (event.type === "session.status") {
        const session = sessionOf(event.properties.sessionID);
        session.isBusy = event.properties.status.type !== "idle";
        if (session.isBusy) return;
        // A compaction that was stopped early must not take the next request for its own.
        if (!session.runningRequest) await warnOnFailure(session, session.finishCompaction());
        session.takeRequestIfIdle();
      } else if (event.type === "message.updated") {
        const { info } = event.properties;
        if (info.role !== "assistant" || info.summary || !info.time.completed) return;
        const { input, output, reasoning, cache } = info.tokens;
        // opencode does not wait for this hook, so an ordinary turn is not held up.
        const usedTokens = input + output + reasoning + cache.read + cache.write;
        await sessionOf(info.sessionID)
          .refreshStatus(usedTokens)
          .catch(() => undefined);
      }
    },

    async dispose() {
      for (const listener of listeners.values()) listener.abort();
    },
  };
}

export default { id: NAME, server: (input) => Promise.resolve(hooks(input)) } satisfies PluginModule;
