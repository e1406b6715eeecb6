// An extension for the tests: a chat that uses our API, and a language model. It reports in files under HOME.

import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { commands, extensions, LanguageModelTextPart, lm } from "vscode";
import type { Progress } from "vscode";
import type { Api } from "../../../src/api";
import { summaryBy } from "./summary";

/** From the README. */
declare function answer(history: object[], callModel: (messages: object[]) => object): Promise<object>;

/** Newer than the API that the extension is checked against. */
const models = lm as unknown as { registerLanguageModelChatProvider(vendor: string, provider: object): void };

const history: object[] = [{ role: "system", content: "You tidy parsers." }];

let overflows = 0;

function report(name: string, value: unknown) {
  writeFileSync(join(homedir(), `${name}.json`), JSON.stringify(value));
}

async function chat() {
  const sent: object[][] = [];
  for (let turn = 0; turn < 12; turn++) {
    history.push({ role: "user", content: `Tidy rule ${history.length} of the grammar.` });
    await answer(history, (messages) => {
      sent.push(messages);
      return { message: { role: "assistant", content: "The rule now reads well and parses fast. ".repeat(1500) } };
    });
  }
  report("chat", { history: history.length, lastSent: sent.at(-1) });
}

/** Fills another conversation past the threshold, and reports the summary that automatic compaction wrote. */
async function overflow() {
  const api = await extensions.getExtension<Api>("compaction-ls.compaction-ls")?.activate();
  const name = `overflow${++overflows}`;
  const chat = api?.conversation(name);
  await chat?.request("conversation/update", { contextWindow: 20_000 });
  const turn = (number: number) => [
    { role: "user", content: `Check table ${number}.` },
    { role: "assistant", content: "The table is complete and has no conflicts. ".repeat(250) },
  ];
  const context = await chat?.context(Array.from({ length: 10 }, (_, number) => turn(number)).flat());
  report(name, context?.[0]?.content);
}

async function recall() {
  const input = { query: "grammar" };
  const { content } = await lm.invokeTool("compaction_recall", { input, toolInvocationToken: undefined });
  report("recall", JSON.parse((content[0] as LanguageModelTextPart).value));
}

export function activate() {
  commands.registerCommand("companion.Chat", chat);
  commands.registerCommand("companion.Overflow", overflow);
  commands.registerCommand("companion.Recall", recall);
  // With `requiresAuthorization`, VS Code asks the user before another extension first uses the model.
  const shared = {
    version: "1",
    maxInputTokens: 1e6,
    maxOutputTokens: 8000,
    capabilities: {},
    isUserSelectable: true,
    requiresAuthorization: true,
  };
  models.registerLanguageModelChatProvider("companion", {
    provideLanguageModelChatInformation: () => [
      { ...shared, id: "quick", family: "quick", name: "Quick Mock", isDefault: true },
      { ...shared, id: "stuck", family: "stuck", name: "Stuck Mock" },
    ],
    provideTokenCount: (_: unknown, text: string) => Math.ceil(text.length / 4),
    async provideLanguageModelChatResponse(
      model: { id: string },
      _messages: unknown,
      _options: unknown,
      progress: Progress<LanguageModelTextPart>,
    ) {
      if (model.id === "quick") {
        progress.report(new LanguageModelTextPart(summaryBy("The editor's model")));
        return;
      }
      report("asked", true);
      await new Promise(() => undefined);
    },
  });
}
