import assert from "node:assert/strict";
import { test } from "node:test";
import { ConversationTracker } from "../../src/conversation-tracker";
import { DueNotices } from "../../src/meter/due-notices";
import { hoverMarkdown } from "../../src/meter/hover";
import { usage } from "./fixtures";

const due = usage({ shouldCompact: true, level: "critical" });

test("the meter shows the last active conversation, or the chosen one while it exists", () => {
  const conversations = new ConversationTracker(() => undefined);
  const [older, newer] = [usage(), usage({ workspace: "file:///other", lastActive: 2000 })];
  conversations.update(newer);
  conversations.update(older);
  assert.equal(conversations.current, newer);
  conversations.choose(older);
  assert.equal(conversations.current, older);
  conversations.remove(older);
  assert.deepEqual([conversations.current, conversations.isChosen], [newer, false]);
});

test("a compaction shows as work until it ends, and summarising ahead does not", () => {
  const conversations = new ConversationTracker(() => undefined);
  const steps = [
    ["prefire", "started"],
    ["full", "started"],
    ["memory", "started"],
    ["memory", "finished"],
    ["full", "cancelled"],
  ] as const;
  const shown = steps.map(([kind, state]) => {
    conversations.updateJob({ ...usage(), kind, state, trigger: "auto" });
    return conversations.isCompacting(usage());
  });
  assert.deepEqual(shown, [false, true, true, true, false]);
});

test("the user counts as asking only while a manual job runs and no automatic one does", () => {
  const conversations = new ConversationTracker(() => undefined);
  const steps = [
    ["a", "full", "manual", "started"],
    ["b", "prefire", "auto", "started"],
    ["b", "prefire", "auto", "failed"],
    ["a", "full", "manual", "finished"],
    ["a", "full", "auto", "started"],
  ] as const;
  const isAsking = steps.map(([conversation, kind, trigger, state]) => {
    conversations.updateJob({ ...usage({ conversation }), kind, trigger, state });
    return conversations.hasOnlyManualJobs;
  });
  assert.deepEqual(isAsking, [true, false, true, false, false]);
});

test("a conversation that hovers at the threshold is announced once, and again after it had room", () => {
  const notices = new DueNotices();
  const told = [due, usage({ level: "warning" }), due, usage(), due].map((state) => {
    notices.resetIfBelowWarning(state);
    return notices.takeNotice(state, 2000);
  });
  assert.deepEqual(told, [true, false, false, false, true]);
});

test("an old conversation is not announced, nor one whose fork is ready", () => {
  assert.equal(new DueNotices().takeNotice(due, 86_400_000), false);
  assert.equal(new DueNotices().takeNotice({ ...due, pendingFork: { tokensAfter: 1 } }, 2000), false);
});

test("bars are as long as their share, and a tiny part still shows", () => {
  const filled = [...hoverMarkdown(usage(), false).matchAll(/charts-\w+\);">([^<]*)/g)];
  assert.deepEqual(
    filled.map(([, cells = ""]) => cells.length / "&nbsp;".length),
    [1, 12, 36],
  );
});

test("only an assumed window comes with an offer to correct it", () => {
  assert.match(hoverMarkdown(usage({ windowSource: "assumed" }), false), /is assumed.*compaction\.setWindow/);
  assert.doesNotMatch(hoverMarkdown(usage(), false), /assumed/);
});
