import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { CancellationTokenSource, Client, type ClientOptions, ResponseError, type Usage } from "../src";
import { exchange, start } from "./server";

/** A model that never answers, and a promise that it has been asked. */
function silentModel(): { options: ClientOptions; asked: Promise<void> } {
  const options: ClientOptions = { settings: { provider: { api: "editor" } } };
  const asked = new Promise<void>((resolve) => {
    options.complete = () => {
      resolve();
      return new Promise(() => undefined);
    };
  });
  return { options, asked };
}

test("the options and later settings reach the server, and its notifications come back", async (t) => {
  const { client, home } = await start(t, { settings: { autoCompactThresholdPercent: 70 } });
  const announced: Usage[] = [];
  client.onNotification("context/usage", (usage) => announced.push(usage));
  const { usage } = await client.request("conversation/append", { messages: exchange });
  assert.equal(usage.workspace, pathToFileURL(realpathSync(home)).href);
  assert.equal(usage.thresholdPercent, 70);
  assert.deepEqual(announced.at(-1), usage);
  await client.configure({ autoCompactThresholdPercent: null });
  assert.equal((await client.request("conversation/usage", {})).thresholdPercent, 85);
});

test("a refusal is an error with the protocol's code, and a misspelt parameter a warning", async (t) => {
  const warnings: string[] = [];
  const { client } = await start(t, { onWarning: (message) => warnings.push(message) });
  await assert.rejects(client.request("conversation/unpin", { id: "p9" }), {
    code: -32803,
    data: { kind: "notFound" },
  });
  // @ts-expect-error The types know the parameters.
  await client.request("compaction/run", { keepRecentToken: 0 });
  assert.match(warnings.join(), /keepRecentTokens/);
});

test("a token cancels a request", async (t) => {
  const { options, asked } = silentModel();
  const { client } = await start(t, options);
  await client.request("conversation/append", { messages: exchange });
  const source = new CancellationTokenSource();
  const outcome = client.request("compaction/run", { keepRecentTokens: 0 }, source.token);
  await asked;
  source.cancel();
  await assert.rejects(outcome, { code: -32800 });
});

test("when the server ends, waiting and later requests fail, and stop still returns", async (t) => {
  const { options, asked } = silentModel();
  const { client } = await start(t, options);
  await client.request("conversation/append", { messages: exchange });
  const outcome = client.request("compaction/run", { keepRecentTokens: 0 });
  await asked;
  client["server"].kill("SIGKILL");
  await assert.rejects(outcome, ResponseError);
  await assert.rejects(client.request("conversation/usage", {}));
  await client.stop();
});

test("a binary that is missing or is no server fails the start", async () => {
  await assert.rejects(Client.start(), /@compaction-ls\/.*is not installed/);
  await assert.rejects(Client.start({ binary: "/no/such/file" }), { code: "ENOENT" });
  await assert.rejects(Client.start({ binary: "false" }), /did not start as a server/);
});
