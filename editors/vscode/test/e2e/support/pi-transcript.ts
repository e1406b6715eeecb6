import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";

function sessionFolder(home: string, project: string): string {
  const folder = join(home, ".pi/agent/sessions", `--${project.slice(1).replaceAll("/", "-")}--`);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Writes a transcript as pi does. */
export class PiTranscript {
  readonly path: string;
  private entries = 0;

  constructor(home: string, project: string) {
    const id = randomUUID();
    this.path = join(sessionFolder(home, project), `2026-01-01T00-00-00-000Z_${id}.jsonl`);
    this.line({ type: "session", version: 3, id, timestamp: new Date().toISOString(), cwd: project });
  }

  /** A request, some files read two hours ago, and a reply for which the provider counted `tokens`. */
  turn(request: string, reads: number, tokens: number) {
    this.message({ role: "user", content: [{ type: "text", text: request }] });
    for (let read = 0; read < reads; read++) {
      const id = `call${this.entries}`;
      const call = { type: "toolCall", id, name: "read", arguments: { path: `src/rule${this.entries}.ts` } };
      const text = `export const marker_${id} = 1;\n${"const next = rule(token, left, right);\n".repeat(500)}`;
      const timestamp = Date.now() - 7_200_000;
      this.reply([call], { stopReason: "toolUse", timestamp });
      const content = [{ type: "text", text }];
      this.message({ role: "toolResult", toolCallId: id, toolName: "read", content, isError: false, timestamp });
    }
    const usage = { input: tokens - 5, output: 5, cacheRead: 0, cacheWrite: 0, totalTokens: tokens };
    this.reply([{ type: "text", text: "I have read them." }], { stopReason: "stop", usage });
  }

  private reply(content: object[], rest: object) {
    this.message({ role: "assistant", content, provider: "anthropic", model: "claude-sonnet-4-5", ...rest });
  }

  private message(message: object) {
    const parentId = this.entries === 0 ? null : `e${this.entries}`;
    const entry = { type: "message", id: `e${++this.entries}`, parentId, timestamp: new Date().toISOString() };
    this.line({ ...entry, message: { timestamp: Date.now(), ...message } });
  }

  private line(record: object) {
    appendFileSync(this.path, `${JSON.stringify(record)}\n`);
  }
}
