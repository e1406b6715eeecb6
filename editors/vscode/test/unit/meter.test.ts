import assert from "node:assert/strict";
import { test } from "node:test";
import manifest from "../../package.json";
import { ConversationTracker } from "../../src/conversation-tracker";
import { hoverMarkdown } from "../../src/meter/hover";
import { meterView } from "../../src/meter/view";
import { type Action, type DescribedUsage, keyOf } from "../../src/protocol";
import { usage } from "./fixtures";

function tracking(...usages: DescribedUsage[]) {
  const conversations = new ConversationTracker(undefined);
  for (const one of usages) conversations.usages.set(keyOf(one), one);
  return conversations;
}

test("the meter shows the chosen conversation while it exists, else the active terminal's, else the last active", () => {
  const [first, second, last] = [
    usage(),
    usage({ conversation: "two" }),
    usage({ workspace: "file:///other", lastActive: 2000 }),
  ];
  const conversations = tracking(last, first, second);
  assert.equal(conversations.current, last);
  conversations.inTerminal = second;
  assert.equal(conversations.current, second);
  conversations.chosen = first;
  assert.equal(conversations.current, first);
  conversations.usages.delete(keyOf(first));
  assert.equal(conversations.current, second);
});

test("a chain of forks is one conversation, and the user's choice follows it", () => {
  const [original, fork] = [usage({ continuedIn: "fork" }), usage({ conversation: "fork" })];
  const other = usage({ conversation: "other", lastActive: 2000 });
  const conversations = tracking(original, fork, other);
  conversations.chosen = original;
  assert.deepEqual([conversations.all, conversations.current], [[other, fork], fork]);
});

test("the user counts as asking only while a manual job runs and no automatic one does", () => {
  const isAsking = (...jobs: ("auto" | "manual")[]) =>
    tracking(...jobs.map((job, index) => usage({ conversation: String(index) }, { jobs: [job] }))).hasOnlyManualJobs;
  assert.deepEqual(
    [isAsking(), isAsking("manual"), isAsking("manual", "auto"), isAsking("auto")],
    [false, true, false, false],
  );
});

test("the meter shows what waits, and without a conversation the server's reason", () => {
  const state = { health: { state: "running" }, isChosen: false, whyEmpty: "The store is damaged" } as const;
  assert.equal(meterView({ ...state, usage: usage({}, { activity: "waiting" }) }).text, "$(pie-chart) 50% · waiting");
  assert.equal(meterView({ ...state, usage: undefined }).tooltip, "The store is damaged");
});

test("bars are as long as their share, and a tiny part still shows", () => {
  const filled = [...hoverMarkdown(usage(), false).matchAll(/charts-\w+\);">([^<]*)/g)];
  assert.deepEqual(
    filled.map(([, cells = ""]) => cells.length / "&nbsp;".length),
    [1, 12, 36],
  );
});

test("a note is text, and its actions are links to commands that exist", () => {
  const actions: Action[] = [
    { title: "Install", command: "install", params: { agent: "pi" } },
    { title: "Correct it", command: "window" },
  ];
  const hover = hoverMarkdown(usage({}, { notes: [{ kind: "info", message: "[a](command:b)", actions }] }), false);
  const links = [...hover.matchAll(/\]\(command:([^?)]+)\??([^)]*)\)/g)].map(([, id, query = ""]) => [
    id,
    decodeURIComponent(query),
  ]);
  assert.deepEqual(links.slice(0, 2), [
    ["compaction.install", '[{"agent":"pi"}]'],
    ["compaction.setWindow", ""],
  ]);
  const declared = manifest.contributes.commands.map(({ command }) => command);
  assert.deepEqual(
    links.filter(([id = ""]) => !declared.includes(id)),
    [],
  );
});
