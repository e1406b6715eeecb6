// The part of Claude Code's interface for mods that ours uses. The tests with the real agent show that it holds.

declare module "claude-code" {
  /** One record of the conversation. Claude Code keeps a row with a `handle` as it was, and builds any other. */
  export interface SessionMessage {
    role: "user" | "assistant";
    text: string;
    toolUses: unknown[];
    toolResults?: unknown[];
    handle?: string;
  }

  export interface SessionCompactInput {
    trigger: "manual" | "auto" | "plugin" | "precompute";
    agentId?: string;
    instructions?: string;
    messages: readonly SessionMessage[];
  }

  export type SessionCompactResult = { messages: readonly SessionMessage[] } | { skip: string };

  export interface ContextUsage {
    tokens?: number;
    breakdown?: { rawMaxTokens: number };
  }

  export interface EngineInterface {
    clock: Record<"after" | "every", (milliseconds: number, run: () => unknown) => unknown>;
    command: {
      register(command: { name: string; description: string }): Promise<unknown>;
      run(input: { command: string; args: string }): Promise<{ text?: string }>;
    };
    env: { set(name: string, value: string): Promise<unknown> };
    model: {
      fork(request: {
        prompt: string;
      }): Promise<{ isAnswered: true; text: string } | { isAnswered: false; reason: string }>;
    };
    process: {
      spawn(request: { argv: readonly string[]; input: string }): AsyncIterable<{ stream: string; text: string }>;
      run(
        command: readonly string[],
        options: { stdin: string; timeoutMs: number },
      ): Promise<{ exitCode: number; stdout: string; stderr: string; isStdoutTruncated: boolean }>;
    };
    session: {
      append(row: { message: { type: "user"; content: { type: "text"; text: string }[] } }): Promise<unknown>;
      id(): Promise<string>;
      info(): Promise<{ transcriptPath: string }>;
      model(): Promise<string>;
      root(): Promise<string>;
      usage(options?: { breakdown: "summary" }): Promise<{ context: ContextUsage }>;
    };
    tool: {
      register(tool: {
        name: string;
        description: string;
        inputSchema: Record<string, unknown>;
        isDeferred: false;
      }): Promise<unknown>;
    };
    ui: {
      log(text: string): void;
      status(text: string): void;
      toast(text: string, options: { timeoutMs: number }): void;
    };
  }

  interface Events {
    "command.run": [{ command: string; args: string }, { text?: string; isTextDisplayOnly?: true }];
    "session.compact": [SessionCompactInput, SessionCompactResult];
    "session.load": [{ id?: string; messages?: readonly SessionMessage[] }, { id?: string }];
    "session.start": [{ isInteractive: boolean }, object];
    /** The call's arguments are further fields of the input. */
    "tool.call": [{ tool: string; agentId?: string }, { result: string | object[] } | { deny: string }];
    "turn.complete": [{ agentId?: string }, object];
  }

  export type Next<Name extends keyof Events> = ((input: Events[Name][0]) => Promise<Events[Name][1]>) & {
    signal: { aborted: boolean };
  };

  type Hook<Name extends keyof Events> = (
    $: EngineInterface,
    input: Events[Name][0],
    next: Next<Name>,
  ) => Events[Name][1] | Promise<Events[Name][1]>;

  export interface On {
    <Name extends keyof Events>(event: Name, hook: Hook<Name>): void;
    <Name extends keyof Events>(event: Name, matcher: Partial<Events[Name][0]>, hook: Hook<Name>): void;
  }
}
