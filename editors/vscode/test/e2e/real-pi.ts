// The real pi in one of VS Code's terminals, against a scripted model.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { after } from "node:test";
import { requiredVariable } from "../environment";
import type { Machine } from "./support/machine";
import { PiTranscript } from "./support/pi-transcript";
import type { Step } from "./support/step";
import { eventually } from "./support/wait";
import type { Workbench } from "./support/workbench";

const SERVE_AGENT = resolve(__dirname, "../../../../tests/agents/inside/serve-agent");
const TITLE = "# Summary of the conversation so far";

export function realPi(step: Step, machine: Machine) {
  let stopModel = (): unknown => undefined;
  after(() => stopModel());

  /** Returns the last request of the turn. The model's reply repeats the first word, so each turn needs another. */
  const say = async (vscode: Workbench, words: string) => {
    await vscode.enterInTerminal(words);
    await vscode.terminalShows(`Answered: ${words.split(" ")[0] ?? ""}`);
    return machine.read("request.txt");
  };

  step("the hover's link installs the adapter", async (vscode) => {
    const env = {
      HOME: machine.home,
      PATH: process.env.PATH,
      COMPACTION_LS_TOOLS: requiredVariable("COMPACTION_LS_TOOLS"),
    };
    const model = spawn(SERVE_AGENT, ["pi", machine.home], { env, stdio: ["pipe", "pipe", "inherit"] });
    stopModel = () => model.stdin.end();
    await once(model.stdout, "data");
    new PiTranscript(machine.home, machine.project).turn("An earlier session.", 0, 9000);
    await vscode.meterShows("%");
    await vscode.run("Compaction: Choose Conversation…");
    await vscode.pick("Choose Conversation", "Automatic");
    await (await vscode.details("Not installed in pi")).getByText("Install", { exact: true }).click();
    assert.match(await vscode.textOf("Compaction in the Agents"), /pi: installed/);
  });

  step(
    "Compact acts on the running pi of the active terminal, although another session was active later",
    async (vscode) => {
      await vscode.run("Terminal: Create New Terminal");
      await vscode.enterInTerminal("pi");
      await vscode.terminalShows("0 pins");
      assert.match(await say(vscode, "Weigh the crates."), /middle-of-row-0/);
      await vscode.details("Running inside pi");
      new PiTranscript(machine.home, machine.project).turn("A later session.", 0, 9000);
      await eventually(async () => {
        await vscode.run("Compaction: Choose Conversation…");
        await vscode.row("A later session.").waitFor({ timeout: 3000 });
        return true;
      });
      await vscode.page.keyboard.press("Escape");

      await vscode.run("Compaction: Compact");
      await vscode.notice(/pi “Weigh the crates.”: Compacted .* in the running pi/);
      await vscode.clearNotices();
      const request = await say(vscode, "Second, count them.");
      assert.deepEqual(
        [TITLE, "middle-of-row-0"].map((part) => request.includes(part)),
        [true, false],
      );
    },
  );

  step("Undo gives the running pi its earlier context, with what was said since", async (vscode) => {
    await vscode.run("Compaction: Undo Compaction");
    await vscode.notice(/Went back .* in the running pi/);
    await vscode.clearNotices();
    const request = await say(vscode, "Third, sell them.");
    const parts = [TITLE, "middle-of-row-0", "Second, count them."];
    assert.deepEqual(
      parts.map((part) => request.includes(part)),
      [false, true, true],
    );
  });

  step("the doctor finds the adapter active, and Uninstall removes it", async (vscode) => {
    await vscode.run("View: Close All Editors");
    await vscode.run("Compaction: Check the Agents (Doctor)");
    assert.match(await vscode.textOf("Compaction in the Agents"), /^pi .*: active/m);
    await vscode.run("View: Close All Editors");
    await vscode.run("Compaction: Uninstall from the Agents");
    assert.match(await vscode.textOf("Compaction in the Agents"), /pi: uninstalled/);
    await vscode.run("Terminal: Kill All Terminals");
  });
}
