// The schema comes from the Rust types, but which method has which is a table of its own. Real messages check that table.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import schema from "../protocol.schema.json";
import type { Method, Params, Result } from "../src";
import { exchange, start } from "./server";

/** Params allow more fields, since each is made of two parts. In all else a field that the schema lacks is a fault. */
function closed(key: string, value: unknown): unknown {
  const isParams = /Params$/.test(key);
  const hasFields = typeof value === "object" && value !== null && "properties" in value;
  return hasFields && !isParams ? { ...value, additionalProperties: false } : value;
}

const ajv = new Ajv({ strict: false }).addSchema(JSON.parse(JSON.stringify(schema), closed) as object, "protocol");

function assertFits(table: string, method: string, part: string, value: unknown): void {
  const path = `protocol#/definitions/${table}/properties/${method.replace("/", "~1")}${part && `/properties/${part}`}`;
  assert.ok(ajv.validate(path, value), `${method} ${part}: ${JSON.stringify(ajv.errors)}`);
}

test("what the server really takes and sends fits the schema, for every method", async (t) => {
  const warnings: string[] = [];
  const { client, home } = await start(t, {
    onWarning: (message) => warnings.push(message),
    complete: (params) => {
      notified.push(["ServerRequests", "compaction/complete", "params", params]);
      return Promise.reject(new Error("No model is at hand."));
    },
  });
  const notified: [table: string, method: string, part: string, value: unknown][] = [];
  client.connection.onNotification((method, params) => {
    notified.push(["Notifications", method, "", params]);
  });
  const untried = new Set(schema.definitions.Requests.required);
  async function request<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    untried.delete(method);
    assertFits("Requests", method, "params", params);
    const result = await client.request(method, params);
    assertFits("Requests", method, "result", result);
    return result;
  }

  await request("conversation/append", { messages: exchange, usage: { totalTokens: 9000 } });
  await request("conversation/sync", { conversation: "synced", messages: exchange });
  await request("conversation/update", { phase: "reviewing", goal: { objective: "Weigh" }, model: null });
  const { id } = await request("conversation/pin", { text: "Count in dozens.", byModel: true });
  await request("conversation/update", {});
  await request("conversation/unpin", { id });
  await request("compaction/microcompact", { ageSecs: 0, inAgent: true });
  await request("compaction/undo", {});
  const { previewId = "" } = await request("compaction/run", { keepRecentTokens: 0, preview: true });
  await request("compaction/apply", { previewId });
  await request("compaction/history", { includeUndone: true });
  await request("conversation/context", {});
  await request("conversation/usage", {});
  await request("conversation/list", {});
  await request("conversation/recall", { id: "m3", maxTokens: 50 });
  await request("conversation/recallTool", {});
  await request("conversation/memory", {});
  await request("conversation/export", { path: join(home, "exported.json") });
  await client.configure({ provider: { api: "editor" } });
  await request("compaction/run", { conversation: "synced", keepRecentTokens: 0 });
  await client.configure({ provider: null });
  await request("conversation/delete", {});

  const sample = join(__dirname, "../../../examples/session.jsonl");
  const { conversation } = await request("conversation/import", { path: sample, follow: true });
  await request("compaction/run", { conversation, keepRecentTokens: 0, inAgent: true });
  await request("editor/watch", {});
  await request("editor/terminals", { terminals: [] });
  await request("editor/resume", { conversation, forUser: true });
  await request("conversation/resume", { conversation });
  await request("conversation/discardFork", { conversation });
  await request("agent/cancelRequest", { conversation });
  await request("agent/recordOffer", { agent: "pi" });
  await request("agent/install", { agent: "pi" });
  await request("agent/doctor", {});
  await request("agent/uninstall", {});

  assert.deepEqual([...untried], []);
  assert.deepEqual(warnings, []);
  assert.ok(new Set(notified.map(([, method]) => method)).size >= 4);
  for (const message of notified) assertFits(...message);
});
