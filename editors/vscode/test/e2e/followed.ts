import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Machine } from "./support/machine";
import { PiTranscript } from "./support/pi-transcript";
import type { Step } from "./support/step";
import { eventually } from "./support/wait";

const HOSTILE = "[Fix](command:compaction.restart) $(bug) <b>it</b>";
const STORAGE = "data/User/globalStorage/compaction-ls.compaction-ls";

export function followedAgent(step: Step, machine: Machine) {
  let agent: PiTranscript;
  const forkFiles = () =>
    readdirSync(dirname(agent.path))
      .map((name) => join(dirname(agent.path), name))
      .filter((file) => file.endsWith(".jsonl") && file !== agent.path);
  /** Waits until there is one fork, and it has this text. */
  const forkWith = (text: RegExp) =>
    eventually(() => {
      const [fork = "", ...others] = forkFiles();
      return others.length === 0 && text.test(readFileSync(fork, "utf8")) && fork;
    });

  step("the meter is quiet without a conversation, whatever the repository's settings say", async (vscode) => {
    await vscode.meter.waitFor();
    await vscode.details("There is no conversation yet");
    assert.equal((await vscode.meter.innerText()).trim(), "");
    await vscode.run("Compaction: Compact");
    await vscode.notice("There is no conversation yet");
    await vscode.clearNotices();
  });

  step("the meter follows a growing transcript into the warning colour", async (vscode) => {
    agent = new PiTranscript(machine.home, machine.project);
    agent.turn(HOSTILE, 10, 60_000);
    await vscode.meterShows("30%");
    agent.turn("Never rename the public functions.", 18, 156_000);
    await vscode.meterShows("78%");
    assert.match((await vscode.meter.getAttribute("class")) ?? "", /warning-kind/);
    await (
      await vscode.notice("Compaction can work inside pi")
    )
      .getByRole("button", { name: "No", exact: true })
      .waitFor();
    await vscode.clearNotices();
  });

  step("the details show the figures, and the conversation's text as text", async (vscode) => {
    const details = await vscode.details("156,000 of 200,000 tokens");
    const text = (await details.innerText()).replaceAll("\u2060", "").replace(/\s+/g, " ");
    for (const part of [
      HOSTILE,
      "pi · claude-sonnet-4-5",
      "Tool results",
      "Old tool results hold",
      "is assumed",
      "Not installed in pi",
    ]) {
      assert.ok(text.includes(part), `${part} is not in ${text}`);
    }
    assert.equal(await details.locator('.codicon-bug, b, a[data-href*="restart"]').count(), 0);
    await vscode.page.keyboard.press("Escape");
  });

  step("a notice says that compaction is due", async (vscode) => {
    agent.turn("Go on.", 2, 172_000);
    const notice = await vscode.notice("is 86% full");
    assert.equal(await notice.locator(".notification-list-item-message a").count(), 0);
    assert.match((await vscode.meter.getAttribute("class")) ?? "", /error-kind/);
    agent.turn("And on.", 1, 178_000);
    await vscode.meterShows("89%");
    await vscode.clearNotices();
  });

  step("Resume restarts the agent in its own terminal, from a fork with the latest pins", async (vscode) => {
    // It stands in for pi, and records how it was started.
    machine.write(
      "bin/pi",
      '#!/bin/sh\nprintf "%s\\n" "$PWD" "$@" > "$HOME/resumed"\necho "pi is up $#"\nread -r line\n',
      0o755,
    );
    await vscode.run("Terminal: Create New Terminal");
    await vscode.enterInTerminal("pi");
    await vscode.terminalShows("pi is up 0");
    agent.turn("Still at it.", 0, 178_500);
    const original = readFileSync(agent.path, "utf8");
    await vscode.run("Compaction: Compact");
    await vscode.meterShows("89% · fork ready");
    await vscode.run("Compaction: Pin Selection or Text");
    await vscode.answer("Pin Text", "Tabs, never spaces");
    await vscode.statusShows("Pinned");
    await vscode.press("in a fork", "Resume in Terminal");
    await vscode.terminalShows("pi is up 2");
    assert.deepEqual(machine.read("resumed").split("\n"), [
      machine.project,
      "--session",
      await forkWith(/Tabs, never spaces/),
      "",
    ]);
    assert.equal(await vscode.page.locator(".terminal-wrapper").count(), 1);
    assert.equal(readFileSync(agent.path, "utf8"), original);
    await vscode.run("Terminal: Kill All Terminals");
  });

  step("the fork's recall command works, and names no folder that an update removes", () => {
    const [fork = ""] = forkFiles();
    const line = /\\n([^\\]* recall --home [^\\]* m1)\\n/.exec(readFileSync(fork, "utf8"))?.[1] ?? "";
    assert.equal(line.split(" ")[0], machine.path(`${STORAGE}/server/compaction-ls`));
    assert.ok(execFileSync("/bin/sh", ["-c", line], { env: {}, encoding: "utf8" }).includes(HOSTILE));
  });

  step("instructions are not dropped in silence while a fork waits", async (vscode) => {
    await vscode.run("Compaction: Compact with Instructions…");
    await vscode.answer("Compact with Instructions", "The lexer");
    await vscode.notice("A fork is already waiting");
  });

  step("the summary can be read, and Undo removes the fork", async (vscode) => {
    await vscode.run("Compaction: Browse Earlier Summaries…");
    await vscode.pick("Earlier Summaries", /Summary.*by the built-in summariser/);
    assert.match(await vscode.textOf("Summary c"), /Never rename the public functions/);
    await vscode.run("Compaction: Undo Compaction");
    await vscode.meterShows(/89%\s*$/);
    await eventually(() => forkFiles().length === 0);
  });

  step("a fork that was discarded is not offered for resuming", async (vscode) => {
    await vscode.press("A fork is already waiting", "Resume in Terminal");
    await vscode.notice("There is no fork to resume");
    await vscode.clearNotices();
  });

  step("a discarded preview changes nothing and leaves no file", async (vscode) => {
    const previews = machine.path(`${STORAGE}/previews`);
    await vscode.run("Compaction: Preview Summary");
    const discard = vscode.page.locator(".codelens-decoration a").filter({ hasText: "Discard" });
    await discard.waitFor();
    await vscode.page.locator(".statusbar").getByText("Markdown Summary").waitFor();
    assert.equal(readdirSync(previews).length, 1);
    await vscode.page.keyboard.insertText("Unwanted. ");
    await discard.click();
    await vscode.tab("Preview v").waitFor({ state: "detached" });
    await eventually(() => readdirSync(previews).length === 0);
    await vscode.meterShows(/89%\s*$/);
  });

  step("an edited preview survives a reload, and a double click applies it once", async (vscode) => {
    await vscode.run("Compaction: Preview Summary");
    assert.match(await vscode.textOf("Preview v"), /Primary Request and Intent/);
    await vscode.page.keyboard.press("ControlOrMeta+End");
    await vscode.page.keyboard.insertText("\nThe lexer is frozen.");
    await vscode.page.keyboard.press("ControlOrMeta+S");
    await vscode.page.locator(".tab.dirty").waitFor({ state: "detached" });
    await Promise.all([vscode.page.waitForEvent("load"), vscode.run("Developer: Reload Window")]);
    await vscode.meterShows("89%");
    await vscode.page.locator(".editor-instance .view-line").first().waitFor();
    await vscode.page.getByRole("button", { name: "Apply Summary" }).dblclick();
    await vscode.tab("Preview v").waitFor({ state: "detached" });
    await vscode.notice("in a fork");
    assert.equal(await vscode.notices.count(), 1, "neither an error nor the notice that compaction is due");
  });

  step("what the agent said while the offer stood is in the fork that is resumed", async (vscode) => {
    agent.turn("One late wish.", 0, 179_000);
    await vscode.details("179,000 of 200,000");
    await vscode.press("in a fork", "Copy Command");
    await forkWith(/The lexer is frozen\..*One late wish\./s);
    await eventually(async () => (await vscode.clipboard()).startsWith("pi --session "));
    await vscode.run("Compaction: Undo Compaction");
    await vscode.meterShows(/89%\s*$/);
    await vscode.clearNotices();
  });

  step("the meter's menu microcompacts, and Recall finds a cleared result", async (vscode) => {
    await vscode.meter.click();
    await vscode.row("Microcompact").click();
    await vscode.press("Cleared old tool results", "Copy Command");
    await forkWith(/\[Compacted\] read result/);
    await vscode.clearNotices();
    await vscode.run("Compaction: Recall…");
    await vscode.prompt("Recall");
    await vscode.input.fill("M1");
    await vscode.row("Fix").waitFor();
    // Enter comes before the rows have changed.
    await vscode.answer("Recall", "marker_call3 = 1");
    assert.match(await vscode.textOf("Message m"), /^export const marker_call3 = 1;/m);
  });

  step("the selection is pinned, and a pin removed", async (vscode) => {
    await vscode.page.keyboard.press("ControlOrMeta+Home");
    await vscode.page.keyboard.press("Shift+End");
    await vscode.run("Compaction: Pin Selection or Text");
    await vscode.run("Compaction: Manage Pins…");
    await vscode.row("export const marker_call3").waitFor();
    await vscode.row("Tabs, never spaces").hover();
    await vscode.row("Tabs, never spaces").locator(".codicon-trash").click();
    await vscode.prompt("Pins");
    await vscode.row("export const marker_call3").waitFor();
    await vscode.row("Tabs, never spaces").waitFor({ state: "detached" });
    await vscode.page.keyboard.press("Escape");
    await vscode.clearNotices();
  });

  step("the phase is set, and the assumed window corrected", async (vscode) => {
    await vscode.run("Compaction: Set Phase…");
    await vscode.pick("Set Phase", "reviewing");
    await (await vscode.details("· reviewing")).getByText("Correct it").click();
    await vscode.answer("Set Context Window Size", "400k");
    await vscode.pick("A Window of 400,000", "Every conversation with claude-sonnet-4-5");
    await vscode.meterShows("44%");
  });

  step(
    "a window of 200 is refused, and a size is changed in the workspace's settings where those win",
    async (vscode) => {
      const settings = "it's a project/.vscode/settings.json";
      const sizes = { "compaction.contextWindows": { "claude-sonnet-4-5": 500_000 } };
      machine.write(settings, JSON.stringify({ ...(JSON.parse(machine.read(settings)) as object), ...sizes }));
      await vscode.meterShows("35%");
      await vscode.run("Compaction: Set Context Window Size…");
      await vscode.answer("Set Context Window Size", "200");
      await vscode.page.locator(".quick-input-message").getByText("at least 2000 tokens").waitFor();
      await vscode.answer("Set Context Window Size", "1M");
      await vscode.pick("A Window of 1,000,000", "Every conversation with claude-sonnet-4-5");
      await vscode.meterShows("17%");
    },
  );

  step("the meter is emptied while transcripts are not followed", async (vscode) => {
    machine.configure({ "compaction.followTranscripts": false });
    await vscode.details("followTranscripts is off");
    machine.configure({});
    await vscode.meterShows("17%");
  });
}
