// All tests share one window, since it takes long to open. Each test goes on from where the one before it ended.

import { after, before, describe, test } from "node:test";
import { chatExtension } from "./chat";
import { followedAgent } from "./followed";
import { realPi } from "./real-pi";
import { serverFailures } from "./server";
import { Machine } from "./support/machine";
import { packageCompanion, packageExtension } from "./support/package";
import type { Step } from "./support/step";
import { Workbench } from "./support/workbench";

const machine = new Machine();
let workbench: Workbench | undefined;
let failed = false;

const step: Step = (name, body) => {
  test(name, async (context) => {
    if (failed || !workbench) {
      context.skip("an earlier step failed");
      return;
    }
    try {
      await body(workbench);
    } catch (error) {
      failed = true;
      await workbench.page.screenshot({ path: "e2e-failure.png" });
      throw error;
    }
  });
};

before(async () => {
  // A cloned repository could contain these settings. If they took effect, the server would not start.
  const planted = { "compaction.serverPath": "/planted/server", "compaction.provider.api": "editor" };
  machine.write("it's a project/.vscode/settings.json", JSON.stringify(planted));
  const address = await machine.start([packageExtension(machine.home), await packageCompanion(machine.home)]);
  workbench = await Workbench.open(address, machine.home);
});

after(async () => {
  await workbench?.close();
  await machine.stop();
});

for (const [name, story] of Object.entries({
  "a followed agent": followedAgent,
  "a chat extension": chatExtension,
  "the server": serverFailures,
  "the real pi": realPi,
})) {
  describe(name, () => {
    story(step, machine);
  });
}
