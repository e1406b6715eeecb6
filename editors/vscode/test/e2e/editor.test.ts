// One window for all, since it takes long to open. Each test goes on from where the one before it ended.

import { after, before, describe, test } from "node:test";
import { chatExtension } from "./chat";
import { followedAgent } from "./followed";
import { serverTrouble } from "./server";
import { packageCompanion, packageExtension } from "./support/install";
import { Machine } from "./support/machine";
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
  // What a cloned repository might try. The server would not start if it counted.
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
  "the server": serverTrouble,
})) {
  describe(name, () => {
    story(step, machine);
  });
}
