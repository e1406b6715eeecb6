// The adapter that runs inside pi. It forwards pi's events to the compaction-ls binary, which decides everything.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import type {
  ContextEditEntry,
  ExtensionAPI,
  ExtensionContext,
  SessionBeforeCompactEvent,
  SessionManager,
} from "@earendil-works/pi-coding-agent";

interface Config {
  command: [string, ...string[]];
  tools: { name: string; description: string; schema: object }[];
  commands: { name: string; description: string }[];
}

interface ClearedResult {
  recordId: string;
  placeholder: string;
}

interface Compacted {
  status: "compacted";
  summary: string;
  keptRecordIds: string[];
  shortenedResults: ClearedResult[];
  tokensBefore: number;
  warnings: string[];
}

interface Skipped {
  status: "skipped";
  reason: string;
}

interface Undone {
  status: "undone";
  compaction?: { summary: string; firstKeptEntryId: string | null; details: { undoneCompactions: string[] } };
  edits: { recordId: string; content: NonNullable<ContextEditEntry["replacement"]>["content"] }[];
}

interface Replies {
  compact: Compacted | Skipped | { status: "askModel"; prompt: string };
  microcompact: { results: ClearedResult[]; message: string };
  wait: { requestId?: string; superseded: boolean };
  request: Compacted | Undone | Skipped | Replies["microcompact"];
  requestDone: { text: string };
  status: { text: string; microcompactionMayBeDue: boolean; compactionTimeoutSecs: number; pinsText: string };
  inherit: object;
  facts: { text: string };
  tool: { text: string; images?: { mimeType: string; data: string }[] };
  command: { text: string };
}

const CONFIG: Config = __COMPACTION_LS_CONFIG__;
const NAME = "compaction-ls";
/** Marks what we add after a summary of pi's own. */
const FACTS_TYPE = `${NAME}-facts`;
const USUAL_TIMEOUT_SECS = 30;
/** The status reads no transcript, so a binary that takes this long for it hangs. */
const STATUS_TIMEOUT_SECS = 10;
/** The binary answers `wait` after five minutes at the latest. */
const WAIT_TIMEOUT_SECS = 600;
const PAUSE_AFTER_FAILED_WAIT_MS = 30_000;
/** After a reply, the status is asked for only if it is this old, or the context has moved by this share of the window. */
const STATUS_LIFETIME_MS = 5000;
const VISIBLE_SHARE_OF_WINDOW = 0.005;
const IDLE_POLL_MS = 100;
/** pi keeps no tail where the id names no entry. */
const NO_ENTRY = "none";

/** It is made anew for each session, so that a request expires when the user leaves its session. */
let adapterId = randomUUID();

function ask<Event extends keyof Replies>(
  ctx: ExtensionContext,
  event: Event,
  fields: object,
  { timeoutSecs = USUAL_TIMEOUT_SECS, signal }: { timeoutSecs?: number; signal?: AbortSignal | undefined } = {},
): Promise<Replies[Event]> {
  const session = {
    sessionId: ctx.sessionManager.getSessionId(),
    transcriptPath: ctx.sessionManager.getSessionFile(),
    adapterId,
    cwd: ctx.cwd,
    model: ctx.model?.id,
    contextWindow: ctx.model?.contextWindow,
  };
  const [program, ...programArguments] = CONFIG.command;
  return new Promise<string>((resolve, reject) => {
    const child = spawn(program, [...programArguments, event], { signal, killSignal: "SIGKILL", windowsHide: true });
    const timer = setTimeout(() => {
      reject(new Error(`It gave no answer within ${String(timeoutSecs)} seconds.`));
      child.kill("SIGKILL");
    }, timeoutSecs * 1000);
    // Waiting for a request must not keep pi from ending.
    if (event === "wait") {
      const pipes = [child.stdout, child.stderr].filter((pipe) => pipe instanceof Socket);
      for (const handle of [child, timer, ...pipes]) handle.unref();
    }
    let [output, problem] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (problem += text));
    child.on("error", (error) => {
      clearTimeout(timer);
      reject(new Error(`It cannot be run (${error.message}). Run \`compaction-ls doctor\`.`));
    });
    child.on("close", (code, endedBy) => {
      clearTimeout(timer);
      if (code === 0) resolve(output);
      else
        reject(
          new Error(problem.trim().replace(/^error: /, "") || `It ended with ${endedBy ?? `code ${String(code)}`}.`),
        );
    });
    // A binary that ends early closes the pipe. Its exit is what gets reported.
    child.stdin.on("error", () => undefined).end(JSON.stringify({ ...session, ...fields }));
  }).then((output) => JSON.parse(output) as Replies[Event]);
}

function tell(ctx: ExtensionContext, text: string, level: "info" | "warning" = "info"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}

function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function status(ctx: ExtensionContext, usedTokens?: number | null): Promise<Replies["status"]> {
  return ask(ctx, "status", { usedTokens }, { timeoutSecs: STATUS_TIMEOUT_SECS });
}

/** The request has the prefix and the tools of the conversation's own, so the provider's cache serves it. */
async function askModel(ctx: ExtensionContext, prompt: string, signal: AbortSignal): Promise<object> {
  try {
    if (!ctx.model) throw new Error("no model is selected");
    const messages = convertToLlm(ctx.sessionManager.buildSessionProjection().messages);
    messages.push({ role: "user", content: prompt, timestamp: Date.now() });
    const options = { signal, sessionId: ctx.sessionManager.getSessionId() };
    const reply = await ctx.modelRegistry.complete(ctx.model, { messages }, options);
    if (reply.stopReason !== "stop") throw new Error(reply.errorMessage ?? `it stopped with ${reply.stopReason}`);
    return { modelReply: reply.content.map((block) => (block.type === "text" ? block.text : "")).join("") };
  } catch (error) {
    return { modelError: reason(error) };
  }
}

/** After a move in the session's tree, the file shows the new branch only once an entry is added to it. */
function writtenLeaf(pi: ExtensionAPI, { sessionManager }: ExtensionContext): string | null {
  if (sessionManager.getEntries().at(-1)?.id !== sessionManager.getLeafId()) pi.appendEntry(NAME);
  return sessionManager.getLeafId();
}

async function compact(
  pi: ExtensionAPI,
  event: SessionBeforeCompactEvent,
  ctx: ExtensionContext,
): Promise<Replies["compact"]> {
  const fields = {
    trigger: event.reason === "manual" ? "manual" : "auto",
    instructions: event.customInstructions,
    lastRecordId: writtenLeaf(pi, ctx),
  };
  const options = { timeoutSecs: (await status(ctx)).compactionTimeoutSecs, signal: event.signal };
  const reply = await ask(ctx, "compact", fields, options);
  if (reply.status !== "askModel") return reply;
  return ask(ctx, "compact", { ...fields, ...(await askModel(ctx, reply.prompt, event.signal)) }, options);
}

/**
 * pi's interface for extensions takes entries only at the end of a turn, and refuses to compact a small context. The
 * session's manager has neither limit, and pi builds every request from it.
 */
function writableSession(ctx: ExtensionContext): SessionManager {
  return ctx.sessionManager as SessionManager;
}

function replaceResults(ctx: ExtensionContext, results: ClearedResult[]): void {
  for (const { recordId, placeholder } of results) {
    writableSession(ctx).appendContextEdit(recordId, { content: placeholder });
  }
}

/** The facts belong to one summary. If they outlived it in the tail, the model would get the pins twice. */
function withdrawFacts(ctx: ExtensionContext, afterEntryIds?: string[]): void {
  const session = writableSession(ctx);
  let isAfter = afterEntryIds === undefined;
  for (const { sourceEntry: entry, messages } of session.buildSessionProjection().entries) {
    isAfter ||= afterEntryIds?.includes(entry.id) === true;
    if (isAfter && entry.type === "custom_message" && entry.customType === FACTS_TYPE && messages.length > 0) {
      session.appendContextEdit(entry.id, null);
    }
  }
}

function undo(ctx: ExtensionContext, { compaction, edits }: Undone): void {
  const session = writableSession(ctx);
  if (compaction) {
    const tokensBefore = ctx.getContextUsage()?.tokens ?? 0;
    session.appendCompaction(compaction.summary, compaction.firstKeptEntryId, tokensBefore, compaction.details, true);
    withdrawFacts(ctx, compaction.details.undoneCompactions);
  }
  for (const { recordId, content } of edits) session.appendContextEdit(recordId, { content });
}

/** Takes a client's request, changes the session as the binary says, and reports back. */
async function carryOutRequest(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
  let error: string | undefined;
  try {
    const lastRecordId = writtenLeaf(pi, ctx);
    const reply = await ask(ctx, "request", { lastRecordId });
    const session = writableSession(ctx);
    if (!session.getBranch().some(({ id }) => id === lastRecordId)) throw new Error("pi has moved to another branch.");
    if ("results" in reply) {
      replaceResults(ctx, reply.results);
    } else if (reply.status === "compacted") {
      session.appendCompaction(reply.summary, reply.keptRecordIds[0] ?? NO_ENTRY, reply.tokensBefore, undefined, true);
      replaceResults(ctx, reply.shortenedResults);
      withdrawFacts(ctx);
    } else if (reply.status === "undone") {
      undo(ctx, reply);
    }
  } catch (thrown) {
    error = reason(thrown);
  }
  const { text } = await ask(ctx, "requestDone", { error });
  if (text) tell(ctx, text, error === undefined ? "info" : "warning");
}

/** Calls `onRequest` whenever a client has made one, until `signal` ends it. */
async function listen(ctx: ExtensionContext, signal: AbortSignal, onRequest: () => void): Promise<void> {
  let seenRequestId: string | undefined;
  while (!signal.aborted) {
    try {
      const fields = { pid: process.pid, seenRequestId };
      const reply = await ask(ctx, "wait", fields, { timeoutSecs: WAIT_TIMEOUT_SECS, signal });
      if (reply.superseded) return;
      if (reply.requestId !== undefined) onRequest();
      seenRequestId = reply.requestId ?? seenRequestId;
    } catch {
      // The status line already says when the binary does not work.
      await sleep(PAUSE_AFTER_FAILED_WAIT_MS, undefined, { ref: false });
    }
  }
}

export default function activate(pi: ExtensionAPI): void {
  let listening = new AbortController();
  let isRequestWaiting = false;
  let runningRequest = Promise.resolve();
  let resultsToShorten: ClearedResult[] = [];
  let microcompactionMayBeDue = false;
  let lastKnownPins = "";
  let lastStatus = { time: 0, usedTokens: 0 };
  let stopAwaitingRound: (() => void) | undefined;

  // Nobody waits for the status, so an ordinary turn is not held up.
  const refreshStatus = (ctx: ExtensionContext, usedTokens = ctx.getContextUsage()?.tokens): void => {
    lastStatus = { time: Date.now(), usedTokens: usedTokens ?? 0 };
    const show = (text: string): void => {
      ctx.ui.setStatus(NAME, text);
    };
    status(ctx, usedTokens)
      .then(
        (reply) => {
          microcompactionMayBeDue = reply.microcompactionMayBeDue;
          if (microcompactionMayBeDue) awaitEndOfRound();
          lastKnownPins = reply.pinsText;
          show(reply.text);
        },
        () => {
          show(`${NAME}: not working; run \`compaction-ls doctor\``);
        },
      )
      // The context throws if its session has ended meanwhile.
      .catch(() => undefined);
  };

  const microcompact = async (ctx: ExtensionContext, trigger: "manual" | "auto"): Promise<void> => {
    try {
      const reply = await ask(ctx, "microcompact", { trigger, lastRecordId: writtenLeaf(pi, ctx) });
      replaceResults(ctx, reply.results);
      if (reply.message) tell(ctx, reply.message);
    } catch (error) {
      tell(ctx, `${NAME} cleared nothing. ${reason(error)}`, "warning");
    }
  };

  const takeWaitingRequest = (ctx: ExtensionContext): Promise<void> => {
    if (isRequestWaiting) {
      isRequestWaiting = false;
      runningRequest = runningRequest
        .then(async () => {
          await carryOutRequest(pi, ctx);
          refreshStatus(ctx);
        })
        // The client learns of it in any case: a request that is not confirmed fails or expires.
        .catch(() => undefined);
    }
    return runningRequest;
  };

  // While any handler listens to `turn_end`, pi copies the whole session for each round. So ours listens only on demand.
  const awaitEndOfRound = (): void => {
    stopAwaitingRound ??= pi.on("turn_end", async (_event, ctx) => {
      if (!microcompactionMayBeDue) {
        stopAwaitingRound?.();
        stopAwaitingRound = undefined;
      }
      await takeWaitingRequest(ctx);
      if (microcompactionMayBeDue) await microcompact(ctx, "auto");
    });
  };

  // While pi works, the end of a turn usually comes first.
  const takeRequestWhenIdle = async (ctx: ExtensionContext): Promise<void> => {
    while (isRequestWaiting && !ctx.isIdle()) await sleep(IDLE_POLL_MS, undefined, { ref: false });
    await takeWaitingRequest(ctx);
  };

  pi.on("session_before_compact", async (event, ctx) => {
    await runningRequest;
    try {
      const reply = await compact(pi, event, ctx);
      if (reply.status !== "compacted") throw new Error(reply.status === "skipped" ? `Cause: ${reply.reason}.` : "");
      for (const warning of reply.warnings) tell(ctx, warning, "warning");
      resultsToShorten = reply.shortenedResults;
      const firstKeptEntryId = reply.keptRecordIds[0] ?? NO_ENTRY;
      return { compaction: { summary: reply.summary, firstKeptEntryId, tokensBefore: event.preparation.tokensBefore } };
    } catch (error) {
      if (event.signal.aborted) return { cancel: true };
      tell(ctx, `${NAME} wrote no summary, so pi writes its own. ${reason(error)}`, "warning");
      return undefined;
    }
  });

  pi.on("session_compact", async (event, ctx) => {
    const results = resultsToShorten.splice(0);
    withdrawFacts(ctx);
    if (event.fromExtension) {
      replaceResults(ctx, results);
    } else {
      const facts = await ask(ctx, "facts", {}, { timeoutSecs: STATUS_TIMEOUT_SECS }).catch(() => undefined);
      const content = facts?.text ?? lastKnownPins;
      if (content) pi.sendMessage({ customType: FACTS_TYPE, content, display: false });
    }
    refreshStatus(ctx);
  });

  // A prompt must not go out while the context is being changed.
  pi.on("before_agent_start", (_event, ctx) => takeWaitingRequest(ctx));

  // pi's own figure takes a pass over the whole session, so the reply's is used.
  pi.on("message_end", ({ message }, ctx) => {
    if (message.role !== "assistant" || message.usage.totalTokens === 0) return;
    const share = Math.abs(message.usage.totalTokens - lastStatus.usedTokens) / (ctx.model?.contextWindow ?? 1);
    if (share >= VISIBLE_SHARE_OF_WINDOW || Date.now() - lastStatus.time >= STATUS_LIFETIME_MS) {
      refreshStatus(ctx, message.usage.totalTokens);
    }
  });

  pi.on("session_start", async (event, ctx) => {
    lastKnownPins = "";
    adapterId = randomUUID();
    if (event.reason === "fork" && event.previousSessionFile !== undefined) {
      const fields = { parentTranscriptPath: event.previousSessionFile };
      await ask(ctx, "inherit", fields, { timeoutSecs: STATUS_TIMEOUT_SECS }).catch((error: unknown) => {
        tell(ctx, `${NAME} carried no pins into this session. ${reason(error)}`, "warning");
      });
    }
    refreshStatus(ctx);
    // Without a file there is nothing that a client could follow.
    if (ctx.sessionManager.getSessionFile() === undefined) return;
    listening = new AbortController();
    void listen(ctx, listening.signal, () => {
      isRequestWaiting = true;
      awaitEndOfRound();
      takeRequestWhenIdle(ctx).catch(() => undefined);
    });
  });

  pi.on("session_shutdown", () => {
    isRequestWaiting = false;
    listening.abort();
  });

  pi.on("model_select", (_event, ctx) => {
    refreshStatus(ctx);
  });

  for (const { name, description, schema } of CONFIG.tools) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: schema,
      async execute(_callId, toolArguments, signal, _onUpdate, ctx) {
        const { text, images = [] } = await ask(ctx, "tool", { name, arguments: toolArguments }, { signal });
        refreshStatus(ctx);
        const pictures = images.map((image) => ({ type: "image" as const, ...image }));
        return { content: [{ type: "text", text }, ...pictures], details: undefined };
      },
    });
  }

  for (const { name, description } of CONFIG.commands) {
    pi.registerCommand(name, {
      description,
      async handler(commandArguments, ctx) {
        try {
          tell(ctx, (await ask(ctx, "command", { name, arguments: commandArguments })).text);
        } catch (error) {
          tell(ctx, `${NAME}: ${reason(error)}`, "warning");
        }
        refreshStatus(ctx);
      },
    });
  }

  pi.registerCommand("microcompact", {
    description: "Clear old tool results from the context; recall gives each back",
    handler: (_arguments, ctx) => microcompact(ctx, "manual"),
  });
}
