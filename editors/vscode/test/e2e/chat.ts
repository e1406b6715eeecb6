import assert from "node:assert/strict";
import type { Machine } from "./support/machine";
import { mockProvider } from "./support/provider";
import type { Step } from "./support/step";
import { eventually } from "./support/wait";
import type { Workbench } from "./support/workbench";

export function chatExtension(step: Step, machine: Machine) {
  const report = (name: string) => eventually(() => JSON.parse(machine.read(`${name}.json`)) as unknown);
  const chooseModel = async (vscode: Workbench, name: RegExp | string, shown: string) => {
    await vscode.run("Compaction: Choose Summary Model…");
    await vscode.pick("Choose Summary Model", name);
    await vscode.statusShows(`Summary model: ${shown}`);
  };
  const previewBy = async (vscode: Workbench, author: RegExp) => {
    assert.match(await vscode.textOf("Preview v"), author);
    await vscode.run("Compaction: Discard Summary");
    await vscode.tab("Preview v").waitFor({ state: "detached" });
  };

  step("the README's example gets a meter and automatic compaction", async (vscode) => {
    await vscode.run("Companion: Chat");
    const { history, lastSent } = (await report("chat")) as { history: number; lastSent: { content: string }[] };
    assert.equal(history, 25);
    assert.ok(lastSent.length < 12);
    assert.equal(lastSent[0]?.content, "You tidy parsers.");
    assert.match(lastSent[1]?.content ?? "", /Tidy rule 1 of the grammar/);
    await vscode.details("Chat · gpt-4o");
    await vscode.page.keyboard.press("Escape");
  });

  step("Compact lowers the meter, and the notice's Undo restores it", async (vscode) => {
    const before = await vscode.percent();
    await vscode.run("Compaction: Compact");
    await eventually(async () => (await vscode.percent()) < before);
    await vscode.press(": Compacted from", "Undo");
    await eventually(async () => (await vscode.percent()) === before);
    await vscode.clearNotices();
  });

  step("a language model can recall", async (vscode) => {
    await vscode.run("Companion: Recall");
    assert.match(JSON.stringify(await report("recall")), /"id":"m2".{0,40}Tidy rule 1 of the grammar/);
  });

  const consentDialog = (vscode: Workbench) => vscode.page.locator(".monaco-dialog-box");

  step(
    "an automatic compaction does not ask for consent, and says why it used the built-in summary",
    async (vscode) => {
      await chooseModel(vscode, "Quick Mock", "companion/quick");
      await vscode.run("Companion: Overflow");
      const summary = String(await report("overflow1"));
      assert.match(summary, /Primary Request and Intent/);
      assert.doesNotMatch(summary, /The editor's model/);
      await vscode.notice("Automatic compaction uses the built-in summariser");
      assert.equal(await consentDialog(vscode).count(), 0);
    },
  );

  step("a preview asks for consent, and is written by the built-in summariser if that is refused", async (vscode) => {
    await vscode.run("Compaction: Choose Conversation…");
    await vscode.pick("Choose Conversation", "Chat · gpt-4o");
    await vscode.details("Chat · gpt-4o");
    await vscode.run("Compaction: Preview Summary");
    await consentDialog(vscode).getByRole("button", { name: "Cancel" }).click();
    await vscode.notice("The built-in summary was used instead");
    await previewBy(vscode, /Tidy rule 1 of the grammar/);
  });

  step("the notice's button asks for consent, and automatic compactions then use the model", async (vscode) => {
    await vscode.press("Automatic compaction uses the built-in summariser", "Allow…");
    await consentDialog(vscode).getByRole("button", { name: "Allow" }).click();
    await vscode.statusShows("Automatic compaction can now use");
    await vscode.run("Companion: Overflow");
    assert.match(String(await report("overflow2")), /The editor's model wrote part 8/);
  });

  step("a model of VS Code is marked as chosen, and writes the summary", async (vscode) => {
    await vscode.run("Compaction: Choose Summary Model…");
    await vscode.row("Quick Mock").locator(".codicon-check").waitFor();
    await vscode.page.keyboard.press("Escape");
    await vscode.run("Compaction: Preview Summary");
    await previewBy(vscode, /The editor's model wrote part 8/);
  });

  step("a slow compaction shows as work, and Cancel ends it in silence", async (vscode) => {
    const before = await vscode.percent();
    await chooseModel(vscode, "Stuck Mock", "companion/stuck");
    await vscode.run("Compaction: Compact");
    await report("asked");
    await vscode.meterShows("compacting");
    await vscode.press("Compacting", "Cancel");

    await vscode.meterShows(new RegExp(`${before}%\\s*$`));
    assert.equal(
      await vscode.notices
        .filter({ hasText: /cancel/i })
        .filter({ hasNotText: "Compacting" })
        .count(),
      0,
    );
  });

  step("a restart during a compaction is named as the reason why that ended", async (vscode) => {
    await vscode.run("Compaction: Compact");
    await vscode.meterShows("compacting");
    await vscode.run("Compaction: Restart Server");
    await vscode.notice(/Chat “Tidy rule 1.*”: The compaction server stopped or was restarted before it answered/);
    await vscode.clearNotices();
    await chooseModel(vscode, /Built In/, "builtin");
  });

  step("a stored key and the instructions reach the provider, and the key no other", async (vscode) => {
    const [first, second] = [await mockProvider(), await mockProvider()];
    const use = async (baseUrl: string, threshold: number) => {
      const provider = { "compaction.provider.api": "openai", "compaction.provider.baseUrl": baseUrl };
      machine.configure({ ...provider, "compaction.autoCompactThresholdPercent": threshold });
      await vscode.details(`due at ${threshold}%`);
    };
    await use(first.baseUrl, 91);
    await vscode.run("Compaction: Set API Key…");
    await vscode.answer("API Key for openai at", "sk-test");
    await vscode.statusShows("The key is stored");
    await vscode.run("Compaction: Compact with Instructions…");
    await vscode.answer("Compact with Instructions", "Mind the precedence table");
    await vscode.press(": Compacted from", "Show Summary");
    await eventually(async () =>
      (await vscode.page.locator(".editor-instance").innerText()).replace(/\s/g, " ").includes("The API's model"),
    );
    assert.equal(first.requests[0]?.key, "Bearer sk-test");
    assert.match(first.requests[0].body, /Mind the precedence table/);

    await vscode.run("Compaction: Undo Compaction");
    await vscode.notice("Went back");
    await vscode.clearNotices();
    await use(second.baseUrl, 92);
    await vscode.run("Compaction: Preview Summary");
    await previewBy(vscode, /The API's model/);
    assert.deepEqual(new Set(second.requests.map(({ key }) => key)), new Set([undefined]));
  });

  step("the memory file opens once a compaction has written it", async (vscode) => {
    await vscode.run("Compaction: Open Memory File");
    await vscode.notice("no memory notes yet");
    machine.configure({ "compaction.memoryFlushEnabled": true });
    await vscode.clearNotices();
    await vscode.details("due at 85%");
    await vscode.run("Compaction: Choose Conversation…");
    await vscode.pick("Choose Conversation", "pi · claude-sonnet-4-5");
    await vscode.meterShows("17%");
    await vscode.run("Compaction: Undo Compaction");
    await vscode.meterShows(/17%\s*$/);
    await vscode.run("Compaction: Compact");
    await vscode.notice("in a fork");
    await vscode.run("Compaction: Open Memory File");
    assert.match(await vscode.textOf("project"), /^# Memory.*Never rename the public functions/s);
    await vscode.clearNotices();
  });

  step("the list that the meter's menu opens marks the chosen conversation", async (vscode) => {
    await vscode.meter.click();
    await vscode.input.fill("Choose Conversation");
    await vscode.row("Choose Conversation").click();
    await vscode.prompt("Choose Conversation");
    await vscode.row("17% · ").locator(".codicon-check").waitFor();
    await vscode.page.keyboard.press("Escape");
  });
}
