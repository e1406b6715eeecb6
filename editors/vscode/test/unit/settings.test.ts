import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import manifest from "../../package.json";
import { pickModel } from "../../src/language-models/pick";
import { KEY_VARIABLE, keyDestination, serverSettings, settingsChange } from "../../src/server/settings";
import { requiredVariable } from "../environment";

const declared = new Map(
  manifest.contributes.configuration
    .flatMap((section) => Object.entries(section.properties) as [string, { default: unknown; scope?: string }][])
    .map(([id, schema]) => [id.replace("compaction.", ""), schema]),
);

function runServer(command: string): string {
  const HOME = mkdtempSync(join(tmpdir(), "compaction-"));
  try {
    return execFileSync(requiredVariable("COMPACTION_LS_BINARY"), [command], { env: { HOME }, encoding: "utf8" });
  } finally {
    rmSync(HOME, { recursive: true });
  }
}

function sent(values: Record<string, unknown>, hasStoredKey = false) {
  return JSON.parse(JSON.stringify(serverSettings((name) => values[name], hasStoredKey))) as Record<string, unknown>;
}

test("the Settings UI has the server's settings, with the server's defaults", () => {
  const server = JSON.parse(runServer("settings")) as object;
  const defaults = Object.fromEntries([...declared].map(([name, schema]) => [name, schema.default]));
  // Only adapters obey this one, and they read config.toml. Its row says so, and has no control.
  assert.equal(declared.get("agentModelWritesSummary")?.default, null);
  const unsent = { provider: null, compactModel: null, agentModelWritesSummary: false };
  assert.deepEqual({ ...unsent, ...sent(defaults) }, { ...server, followTranscripts: true });
});

test("the extension has the server's version", () => {
  assert.equal(runServer("--version").trim(), `compaction-ls ${manifest.version}`);
});

test("a workspace cannot say what is run, or where a conversation goes", () => {
  for (const name of [
    "serverPath",
    "provider.api",
    "provider.baseUrl",
    "provider.apiKeyEnv",
    "compactModel",
    "editorModel",
  ]) {
    assert.equal(declared.get(name)?.scope, "machine", name);
  }
});

test("the README names every setting and command", () => {
  const readme = readFileSync(join(__dirname, "../../README.md"), "utf8");
  const names = [...declared.keys()].map((name) => `\`${name}\``);
  const titles = manifest.contributes.commands.map(({ title }) => title.replace("…", ""));
  assert.deepEqual(
    [...names, ...titles].filter((name) => !readme.includes(name)),
    [],
  );
});

test("only what the user set is sent, so that config.toml counts for the rest", () => {
  const values = { autoCompact: false, keepRecentTokens: 0, compactModel: " ", notifyWhenDue: true };
  assert.deepEqual(sent(values), { autoCompact: false, keepRecentTokens: 0, followTranscripts: true });
});

test("a setting that is reset is sent as null, and only a provider or model takes a new server", () => {
  const after = { autoCompact: false };
  assert.deepEqual(settingsChange({ keepRecentTokens: 0 }, after), { autoCompact: false, keepRecentTokens: null });
  assert.equal(settingsChange({ provider: null }, after), undefined);
  assert.equal(settingsChange({ compactModel: "small" }, after), undefined);
});

test("the built-in summariser can be chosen over a provider in config.toml", () => {
  assert.equal(sent({ "provider.api": "builtin" }).provider, null);
});

test("a model of VS Code is never named to an API, and the API's model is kept meanwhile", () => {
  const models = { compactModel: "gpt-mini", editorModel: "copilot/quick" };
  assert.equal(sent({ ...models, "provider.api": "editor" }).compactModel, "copilot/quick");
  assert.equal(sent({ ...models, "provider.api": "openai" }).compactModel, "gpt-mini");
  assert.equal(sent({ editorModel: "copilot/quick" }).compactModel, undefined);
  assert.equal(sent({ compactModel: "copilot/quick", "provider.api": "editor" }).compactModel, "copilot/quick");
});

test("a stored key wins over a variable", () => {
  const values = { "provider.api": "openai", "provider.baseUrl": "", "provider.apiKeyEnv": "MINE" };
  assert.deepEqual(sent(values).provider, { api: "openai", apiKeyEnv: "MINE" });
  assert.deepEqual(sent(values, true).provider, { api: "openai", apiKeyEnv: KEY_VARIABLE });
});

test("a key belongs to an API and an origin", () => {
  assert.equal(keyDestination({ api: "openai", baseUrl: "http://127.0.0.1:1/v1/?a" }), "openai at http://127.0.0.1:1");
  assert.equal(keyDestination({ api: "openai" }), "openai");
  assert.equal(keyDestination({ api: "editor" }), undefined);
});

test("the conversation's model is preferred, and the user's is required", () => {
  const models = [
    { vendor: "a", id: "first", family: "first" },
    { vendor: "b", id: "x1", family: "claude-sonnet-4.5" },
  ];
  assert.equal(pickModel(models, "claude-sonnet-4-5", false), models[1]);
  assert.equal(pickModel(models, "b/x1", true), models[1]);
  assert.equal(pickModel(models, "gone", false), models[0]);
  assert.throws(() => pickModel(models, "gone", true), /no model gone/);
  assert.throws(() => pickModel([], undefined, false), /Sign in/);
});
