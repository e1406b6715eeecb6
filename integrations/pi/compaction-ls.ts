// The adapter that runs inside pi. It forwards pi's events to the compaction-ls binary, which decides everything.

import { spawn } from "node:child_process";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext, SessionBeforeCompactEvent } from "@earendil-works/pi-coding-agent";

interface Config {
  command: [string, ...string[]];
  tools: { name: string; description: string; schema: object }[];
  commands: { name: string; description: string }[];
}

interface ClearedResult {
  recordId: string;
  callId: string;
  placeholder: string;
}

interface Replies {
  compact:
    | {
        status: "compacted";
        summary: string;
        keptRecordIds: string[];
        shortenedResults: ClearedResult[];
        warnings: string[];
      }
    | { status: "askModel"; prompt: string }
    | { status: "skipped"; reason: string };
  microcompact: { results: ClearedResult[]; message: string };
  status: { text: string; microcompactionMayBeDue: boolean; compactionTimeoutSecs: number; pinsText: string };
  facts: { text: string };
  tool: { text: string };
  command: { text: string };
}

const CONFIG: Config = __COMPACTION_LS_CONFIG__;
const NAME = "compaction-ls";
const USUAL_TIMEOUT_SECS = 30;
/** The status reads no transcript, so a binary that takes this long for it hangs. */
const STATUS_TIMEOUT_SECS = 10;

function ask<Event extends keyof Replies>(
  ctx: ExtensionContext,
  event: Event,
  fields: object,
  { timeoutSecs = USUAL_TIMEOUT_SECS, signal }: { timeoutSecs?: number; signal?: AbortSignal | undefined } = {},
): Promise<Replies[Event]> {
  const session = {
    sessionId: ctx.sessionManager.getSessionId(),
    transcriptPath: ctx.sessionManager.getSessionFile(),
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

function status(ctx: ExtensionContext): Promise<Replies["status"]> {
  return ask(ctx, "status", { usedTokens: ctx.getContextUsage()?.tokens }, { timeoutSecs: STATUS_TIMEOUT_SECS });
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

export default function activate(pi: ExtensionAPI): void {
  // pi takes lasting edits only at the end of a turn. Until then they are applied to each request.
  let pendingEdits: ClearedResult[] = [];
  let microcompactionMayBeDue = false;
  let lastKnownPins = "";

  // Nobody waits for the status, so an ordinary turn is not held up.
  const refreshStatus = (ctx: ExtensionContext): void => {
    const show = (text: string): void => {
      ctx.ui.setStatus(NAME, text);
    };
    status(ctx)
      .then(
        (reply) => {
          microcompactionMayBeDue = reply.microcompactionMayBeDue;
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
      const isNew = (edit: ClearedResult): boolean => reply.results.every(({ callId }) => callId !== edit.callId);
      pendingEdits = [...pendingEdits.filter(isNew), ...reply.results];
      if (reply.message) tell(ctx, reply.message);
    } catch (error) {
      tell(ctx, `${NAME} cleared nothing. ${reason(error)}`, "warning");
    }
  };

  pi.on("session_before_compact", async (event, ctx) => {
    try {
      const reply = await compact(pi, event, ctx);
      if (reply.status !== "compacted") throw new Error(reply.status === "skipped" ? `Cause: ${reply.reason}.` : "");
      for (const warning of reply.warnings) tell(ctx, warning, "warning");
      pendingEdits.push(...reply.shortenedResults);
      // pi keeps no tail where the id names no entry.
      const firstKeptEntryId = reply.keptRecordIds[0] ?? "none";
      return { compaction: { summary: reply.summary, firstKeptEntryId, tokensBefore: event.preparation.tokensBefore } };
    } catch (error) {
      if (event.signal.aborted) return { cancel: true };
      tell(ctx, `${NAME} wrote no summary, so pi writes its own. ${reason(error)}`, "warning");
      return undefined;
    }
  });

  pi.on("session_compact", async (event, ctx) => {
    if (!event.fromExtension) {
      const facts = await ask(ctx, "facts", {}, { timeoutSecs: STATUS_TIMEOUT_SECS }).catch(() => undefined);
      const content = facts?.text ?? lastKnownPins;
      if (content) pi.sendMessage({ customType: NAME, content, display: false });
    }
    refreshStatus(ctx);
  });

  pi.on("context", ({ messages }) => {
    if (pendingEdits.length === 0) return undefined;
    return {
      messages: messages.map((message) => {
        if (message.role !== "toolResult") return message;
        const edit = pendingEdits.find(({ callId }) => callId === message.toolCallId);
        return edit ? { ...message, content: [{ type: "text", text: edit.placeholder }] } : message;
      }),
    };
  });

  pi.on("turn_end", async (event, ctx) => {
    if (microcompactionMayBeDue && pendingEdits.length === 0) await microcompact(ctx, "auto");
    refreshStatus(ctx);
    if (pendingEdits.length === 0) return undefined;
    const onBranch = new Set(ctx.sessionManager.getBranch().map(({ id }) => id));
    const edits = pendingEdits
      .splice(0)
      .filter(({ recordId }) => onBranch.has(recordId))
      .map(({ recordId, placeholder }) => ({
        type: "context_edit" as const,
        targetId: recordId,
        replacement: { content: placeholder },
      }));
    return { entries: [...event.entries, ...edits] };
  });

  pi.on("session_start", (_event, ctx) => {
    pendingEdits = [];
    lastKnownPins = "";
    refreshStatus(ctx);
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
        const { text } = await ask(ctx, "tool", { name, arguments: toolArguments }, { signal });
        return { content: [{ type: "text", text }], details: undefined };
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
