import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { requiredVariable } from "../environment";
import type { Machine } from "./support/machine";
import type { Step } from "./support/step";
import { eventually } from "./support/wait";

export function serverFailures(step: Step, machine: Machine) {
  step("a setting that is reset has its default again", async (vscode) => {
    machine.configure({ "compaction.autoCompactThresholdPercent": 93 });
    await vscode.details("due at 93%");
    machine.configure({});
    await vscode.details("due at 85%");
  });

  step("a bad setting is named", async (vscode) => {
    machine.configure({ "compaction.keepRecentTokens": "plenty" });
    await vscode.notice("keepRecentTokens");
    await vscode.clearNotices();
  });

  step(
    "a missing server, or another program in its place, gives only a message that says what to do",
    async (vscode) => {
      machine.write("bin/other", "#!/bin/sh\nexit 1\n", 0o755);
      for (const [name, problem] of [
        ["missing", "was not found"],
        ["other", "did not start"],
      ] as const) {
        machine.configure({ "compaction.serverPath": `~/bin/${name}` });
        await vscode.notice(new RegExp(`${name} ${problem}.*Correct the setting Server Path`));
        await vscode.meterShows("Compaction");
        // The language client's own complaints all have this button.
        assert.equal(await vscode.notices.filter({ hasText: "Go to output" }).count(), 0);
        await vscode.clearNotices();
      }
    },
  );

  step("one crash is mended, a second is reported, and Restart brings the chosen conversation back", async (vscode) => {
    const script = `#!/bin/sh\necho "$$" >> "$HOME/pids"\nexec "${requiredVariable("COMPACTION_LS_BINARY")}" "$@"\n`;
    machine.write("bin/traced", script, 0o755);
    machine.configure({ "compaction.serverPath": machine.path("bin/traced") });
    await vscode.run("Compaction: Show Log");
    const log = vscode.page.locator(".output-view .view-lines");
    for (const start of [0, 1]) {
      const pid = await eventually(() => machine.read("pids").split("\n")[start] || undefined);
      await eventually(async () => (await log.innerText()).replace(/\s/g, "").includes(`asprocess${pid}.`));
      process.kill(Number(pid), "SIGKILL");
    }
    await vscode.press("The compaction server stopped twice", "Restart");
    await vscode.meterShows("17%");
  });

  step("Restart Server ends a server that hangs", async (vscode) => {
    const hung = Number(await eventually(() => machine.read("pids").split("\n")[2] || undefined));
    process.kill(hung, "SIGSTOP");
    await vscode.run("Compaction: Restart Server");
    await eventually(() => machine.read("pids").split("\n")[3] || undefined);
    await eventually(() => !existsSync(`/proc/${hung}`));
    await vscode.meterShows("17%");
  });
}
