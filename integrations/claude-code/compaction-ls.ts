// The mod that runs inside Claude Code. It forwards events to the compaction-ls binary, which decides everything.

import type { EngineInterface, Next, On, SessionCompactInput, SessionCompactResult, SessionMessage } from "claude-code";

interface Config {
  command: string[];
  tools: { name: string; description: string; schema: Record<string, unknown> }[];
  commands: { name: string; description: string }[];
}

/** A number stands for the row at that place in the conversation, and anything else is a new row. */
type RewriteReply =
  | { status: "rewritten"; rows: (number | SessionMessage)[]; notices: string[]; tokensAfter?: number }
  | { status: "askModel"; prompt: string }
  | { status: "skipped"; reason: string };

interface WaitReply {
  requestId?: string;
  superseded: boolean;
}

interface Replies {
  compact: RewriteReply;
  microcompact: RewriteReply;
  request: RewriteReply;
  requestDone: { text: string };
  "microcompact-preview": { isDue: boolean };
  status: { text: string; pinsText: string; microcompactionMayBeDue: boolean; compactionTimeoutSecs: number };
  inherit: object;
  facts: { text: string };
  tool: { result: string | object[] };
  command: { text: string };
}

const CONFIG: Config = __COMPACTION_LS_CONFIG__;
const USUAL_TIMEOUT_SECS = 30;
/** For what takes milliseconds, so that a binary that hangs does not keep the user waiting. */
const SHORT_TIMEOUT_SECS = 10;
/** Claude Code refuses to run a process with a longer limit. */
const LONGEST_TIMEOUT_SECS = 600;
const PAUSE_AFTER_FAILED_WAIT_MS = 30_000;
const METER_INTERVAL_MS = 2000;
/** After a turn, the status is asked for only if it is this old, or the context has moved by this share of the window. */
const STATUS_LIFETIME_MS = 5000;
const VISIBLE_SHARE_OF_WINDOW = 0.005;
const TOAST_MS = 10_000;
/** A mod can rewrite the conversation only in a compaction, so these arguments of /compact ask for a smaller one. */
const MICROCOMPACT_ARGUMENTS = { manual: "--microcompact", auto: "--microcompact=auto" } as const;
/** With these, /compact does what an editor or the command line has asked for. */
const REQUEST_ARGUMENTS = "--requested";
const ADAPTER_ID = crypto.randomUUID();

let isInteractive = false;
/** Each session gets a listener of its own, and only the newest goes on. */
let newestListener = 0;
/** What became of the request that is being carried out. There is none until our hook has seen it. */
let requestOutcome: { error?: string } | undefined;
let knownWindow: { model: string; contextWindow: number | undefined } | undefined;
/** The size of the context as Claude Code last reported it. */
let reportedTokens: number | undefined;
let statusTime = 0;
/** Claude Code has no figure from a compaction until the next reply, so ours stands in. */
let tokensAfterCompaction: number | undefined;
/** By session. They are added to Claude Code's own summary if the binary has stopped working by then. */
const knownPins = new Map<string, string>();

function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A line that is logged during a compaction lands above the whole new conversation, so a toast repeats it. */
function tell($: EngineInterface, lines: string[]): void {
  for (const line of lines) $.ui.log(line);
  if (isInteractive && lines.length > 0) $.ui.toast(lines.join(" "), { timeoutMs: TOAST_MS });
}

async function withSession($: EngineInterface, fields: object): Promise<string> {
  const [sessionId, { transcriptPath }, cwd] = await Promise.all([$.session.id(), $.session.info(), $.session.root()]);
  return JSON.stringify({
    sessionId,
    transcriptPath: transcriptPath || undefined,
    cwd,
    adapterId: ADAPTER_ID,
    ...fields,
  });
}

async function ask<Event extends keyof Replies>(
  $: EngineInterface,
  event: Event,
  fields: object,
  timeoutSecs = USUAL_TIMEOUT_SECS,
): Promise<Replies[Event]> {
  const stdin = await withSession($, fields);
  const timeoutMs = Math.min(timeoutSecs, LONGEST_TIMEOUT_SECS) * 1000;
  const ended = await $.process.run([...CONFIG.command, event], { stdin, timeoutMs }).catch((error: unknown) => {
    throw new Error(`It gave no answer (${reason(error)}). Run \`compaction-ls doctor\`.`);
  });
  if (ended.isStdoutTruncated) throw new Error("The new conversation is larger than Claude Code takes from a program.");
  const problem = ended.stderr.replace(/^error: /, "").trim();
  if (ended.exitCode !== 0) throw new Error(problem || "It was ended before it could answer.");
  return JSON.parse(ended.stdout) as Replies[Event];
}

async function status($: EngineInterface): Promise<Replies["status"]> {
  const [sessionId, { context }] = await Promise.all([$.session.id(), $.session.usage()]);
  if (context.tokens !== undefined && context.tokens !== reportedTokens) tokensAfterCompaction = undefined;
  [reportedTokens, statusTime] = [context.tokens, Date.now()];
  const usedTokens = tokensAfterCompaction ?? reportedTokens;
  const reply = await ask($, "status", { ...knownWindow, usedTokens }, SHORT_TIMEOUT_SECS);
  knownPins.set(sessionId, reply.pinsText);
  return reply;
}

async function showStatus($: EngineInterface): Promise<Replies["status"] | undefined> {
  const reply = await status($).catch(() => undefined);
  // Claude Code puts the plugin's name before the text.
  $.ui.status(reply?.text.replace(/^compaction-ls: /, "") ?? "not working; run `compaction-ls doctor`");
  return reply;
}

async function showStatusIfChanged($: EngineInterface): Promise<void> {
  if ((await $.session.usage()).context.tokens !== reportedTokens) await showStatus($);
}

async function afterTurn($: EngineInterface): Promise<void> {
  const [model, { context }] = await Promise.all([$.session.model(), $.session.usage()]);
  // A run of `claude -p` has already ended.
  if (context.tokens === undefined) return;
  if (knownWindow?.model === model) {
    const share = Math.abs(context.tokens - (reportedTokens ?? 0)) / (knownWindow.contextWindow ?? 1);
    // Without a terminal, the next prompt can come at once, and would have to wait for the status.
    if (!isInteractive && share < VISIBLE_SHARE_OF_WINDOW && Date.now() - statusTime < STATUS_LIFETIME_MS) return;
  } else {
    // The window that /context shows can be smaller than the model's, and is settled only once a turn has run.
    // Asking for it takes a pass over the conversation, so it is remembered.
    const { breakdown } = (await $.session.usage({ breakdown: "summary" })).context;
    knownWindow = { model, contextWindow: breakdown?.rawMaxTokens };
  }
  // A program that drives Claude Code would take the command's output for the answer to its prompt.
  const mayBeDue = (await showStatus($))?.microcompactionMayBeDue && isInteractive;
  if (mayBeDue && (await ask($, "microcompact-preview", {})).isDue) {
    await $.command.run({ command: "compact", args: MICROCOMPACT_ARGUMENTS.auto });
  }
}

function describeRows({ messages }: SessionCompactInput): object {
  return { rows: messages.map(({ handle }) => handle), lastRowText: messages.at(-1)?.text };
}

function rewrite($: EngineInterface, input: SessionCompactInput, reply: RewriteReply): SessionCompactResult {
  if (reply.status !== "rewritten") return { skip: reply.status === "skipped" ? reply.reason : reply.status };
  tell($, reply.notices);
  tokensAfterCompaction = reply.tokensAfter;
  return { messages: reply.rows.flatMap((row) => (typeof row === "number" ? (input.messages[row] ?? []) : row)) };
}

async function compact($: EngineInterface, input: SessionCompactInput): Promise<SessionCompactResult> {
  const trigger = input.trigger === "auto" ? "auto" : "manual";
  const fields = { trigger, instructions: input.instructions, ...describeRows(input) };
  const { compactionTimeoutSecs } = await status($);
  let reply = await ask($, "compact", fields, compactionTimeoutSecs);
  if (reply.status === "askModel") {
    const answer = await $.model.fork({ prompt: reply.prompt });
    const outcome = answer.isAnswered ? { modelReply: answer.text } : { modelError: answer.reason };
    reply = await ask($, "compact", { ...fields, ...outcome }, compactionTimeoutSecs);
  }
  // Claude Code needs room now, so doing nothing is no answer.
  if (reply.status === "skipped" && trigger === "auto") throw new Error(reply.reason);
  return rewrite($, input, reply);
}

async function takeRequest($: EngineInterface, input: SessionCompactInput): Promise<SessionCompactResult> {
  try {
    const result = rewrite($, input, await ask($, "request", describeRows(input)));
    requestOutcome = {};
    return result;
  } catch (error) {
    requestOutcome = { error: reason(error) };
    return { skip: reason(error) };
  }
}

/** Claude Code holds the command back until the session is idle. */
async function carryOutRequest($: EngineInterface): Promise<void> {
  const shown = await $.command.run({ command: "compact", args: REQUEST_ARGUMENTS }).then(({ text }) => text, reason);
  const outcome = requestOutcome ?? { error: shown ?? "Claude Code did not start the compaction." };
  requestOutcome = undefined;
  await ask($, "requestDone", outcome);
}

/** This cannot use `ask`: without a terminal, Claude Code takes no input while a `process.run` is under way. */
async function waitForRequest($: EngineInterface, seenRequestId: string | undefined): Promise<WaitReply> {
  const child = $.process.spawn({ argv: [...CONFIG.command, "wait"], input: await withSession($, { seenRequestId }) });
  let output = "";
  for await (const { stream, text } of child) if (stream === "stdout") output += text;
  return JSON.parse(output) as WaitReply;
}

/** The waiting process is also what tells clients that this session is running. */
async function listen($: EngineInterface, listener: number, seenRequestId?: string): Promise<void> {
  if (listener !== newestListener) return;
  const reply = await waitForRequest($, seenRequestId).catch(() => undefined);
  if (reply?.superseded) return;
  if (reply?.requestId !== undefined) $.clock.after(0, () => carryOutRequest($));
  // The status line already says when the binary does not work.
  $.clock.after(reply ? 0 : PAUSE_AFTER_FAILED_WAIT_MS, () => listen($, listener, reply?.requestId ?? seenRequestId));
}

async function addFacts($: EngineInterface): Promise<void> {
  const text = await ask($, "facts", {}, SHORT_TIMEOUT_SECS).then(
    (reply) => reply.text,
    async () => knownPins.get(await $.session.id()),
  );
  if (text === undefined) tell($, ["The pins could not be added to this summary. They return with our next one."]);
  else if (text) await $.session.append({ message: { type: "user", content: [{ type: "text", text }] } });
}

async function onCompaction(
  $: EngineInterface,
  input: SessionCompactInput,
  next: Next<"session.compact">,
): Promise<SessionCompactResult> {
  // This tells our command hook, which runs after every compaction, that it has nothing to add.
  await $.env.set("COMPACTION_LS_MOD_SESSION", await $.session.id());
  if (input.instructions?.trim() === REQUEST_ARGUMENTS) return takeRequest($, input);
  const micro = Object.entries(MICROCOMPACT_ARGUMENTS).find(([, text]) => text === input.instructions?.trim());
  try {
    if (!micro) return await compact($, input);
    return rewrite($, input, await ask($, "microcompact", { trigger: micro[0], ...describeRows(input) }));
  } catch (error) {
    if (micro || next.signal.aborted) return { skip: reason(error) };
    tell($, [`We wrote no summary, so Claude Code writes its own. ${reason(error)}`]);
    tokensAfterCompaction = undefined;
    const result = await next(input);
    if ("messages" in result) await addFacts($);
    return result;
  }
}

export function register(on: On): void {
  on("session.start", async ($, input, next) => {
    isInteractive = input.isInteractive;
    const microcompact = { name: "microcompact", description: "Clear old tool results; recall gives each back" };
    // A name that another plugin has taken is refused, which must not cost us the rest.
    await Promise.allSettled([
      ...CONFIG.tools.map(({ name, description, schema }) =>
        $.tool.register({ name, description, inputSchema: schema, isDeferred: false }),
      ),
      ...[...CONFIG.commands, microcompact].map((command) => $.command.register(command)),
    ]);
    // Whatever only shows or prepares runs from a timer, here and below, so that nothing waits for it.
    $.clock.after(0, () => listen($, ++newestListener));
    if (isInteractive) {
      $.clock.after(0, () => showStatus($));
      $.clock.every(METER_INTERVAL_MS, () => showStatusIfChanged($));
    }
    return next(input);
  });

  on("turn.complete", ($, input, next) => {
    if (input.agentId === undefined) $.clock.after(0, () => afterTurn($));
    return next(input);
  });

  on("session.load", async ($, input, next) => {
    const { transcriptPath } = await $.session.info();
    const result = await next(input);
    // A new session that begins with messages is a branch, and one without is what /clear makes.
    if (input.id === undefined && input.messages?.length && result.id !== undefined) {
      await ask($, "inherit", { parentTranscriptPath: transcriptPath }, SHORT_TIMEOUT_SECS).catch((error: unknown) => {
        tell($, [`The pins were not carried into this session. ${reason(error)}`]);
      });
    }
    tokensAfterCompaction = undefined;
    $.clock.after(0, () => showStatus($));
    $.clock.after(0, () => listen($, ++newestListener));
    return result;
  });

  on("session.compact", async ($, input, next) => {
    if (input.agentId !== undefined) return next(input);
    if (input.trigger === "precompute") return { skip: "compaction-ls needs no preparation" };
    const result = await onCompaction($, input, next);
    knownWindow = undefined;
    $.clock.after(0, () => showStatus($));
    return result;
  });

  for (const { name } of CONFIG.tools) {
    on("tool.call", { tool: `mcp__compaction-ls__${name}` }, async ($, input) => {
      try {
        const { result } = await ask($, "tool", { name, call: input });
        $.clock.after(0, () => showStatus($));
        return { result };
      } catch (error) {
        return { deny: reason(error) };
      }
    });
  }

  for (const { name } of CONFIG.commands) {
    on("command.run", { command: name }, async ($, { args }) => {
      const text = await ask($, "command", { name, arguments: args }).then((reply) => reply.text, reason);
      await showStatus($);
      return { text, isTextDisplayOnly: true };
    });
  }

  on("command.run", { command: "microcompact" }, ($) => {
    // A command cannot run another while it is itself running.
    $.clock.after(0, () => $.command.run({ command: "compact", args: MICROCOMPACT_ARGUMENTS.manual }));
    return {};
  });
}
