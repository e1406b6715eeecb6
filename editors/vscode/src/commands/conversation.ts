// Commands that choose the meter's conversation, and set its phase and window size.

import * as vscode from "vscode";
import { saveSetting } from "../configuration";
import type { Controller } from "../controller";
import { formatTokens, parseWindow, timeAgo } from "../format";
import type { Phase, Usage } from "../protocol";
import { plainLine } from "../text";
import { checkedLabel, separator } from "./picker";

const PHASES: Phase[] = ["idle", "clarifying", "goal_drafting", "goal_active", "goal_verifying", "reviewing"];

export async function chooseConversation(controller: Controller): Promise<void> {
  const { conversations } = controller;
  const chosen = conversations.headOf(conversations.chosen);
  const items: (vscode.QuickPickItem & { usage?: Usage })[] = [
    {
      label: checkedLabel(!chosen, "Automatic"),
      description: "The agent in the active terminal, else the last active one",
    },
    separator("stay on one"),
    ...conversations.all.map((usage) => ({
      usage,
      label: checkedLabel(usage === chosen, usage.description.title),
      detail: checkedLabel(false, `${usage.percent}% · ${timeAgo(usage.lastActive)} · ${usage.description.facts}`),
    })),
  ];
  const options = {
    title: "Choose Conversation",
    placeHolder: "The meter and all commands use it",
    matchOnDetail: true,
  };
  const choice = await vscode.window.showQuickPick(items, options);
  if (choice) await controller.choose(choice.usage);
}

export async function setPhase({ server }: Controller, usage: Usage): Promise<void> {
  const items = PHASES.map((phase) => ({ phase, label: checkedLabel(phase === usage.phase, phase.replace("_", " ")) }));
  const options = { title: "Set Phase", placeHolder: "Summaries keep what this phase needs most" };
  const choice = await vscode.window.showQuickPick(items, options);
  if (choice) await server.ask("conversation/update", usage, { phase: choice.phase });
}

export async function setWindow({ server }: Controller, usage: Usage): Promise<void> {
  const answer = await vscode.window.showInputBox({
    title: "Set Context Window Size",
    prompt: "The model's context window in tokens, such as 200k or 1M.",
    value: String(usage.contextWindow),
    validateInput: (text) => (parseWindow(text) ? undefined : "Type at least 2000 tokens, such as 128000, 200k or 1M."),
  });
  const size = parseWindow(answer ?? "");
  if (size === undefined) return;
  const { model } = usage;
  const scopes = [`Every conversation with ${plainLine(model ?? "", 60)}`, "This conversation"];
  const scope = model
    ? await vscode.window.showQuickPick(scopes, { title: `A Window of ${formatTokens(size)} Tokens for…` })
    : scopes[1];
  if (!scope) return;
  const isForModel = model !== null && scope === scopes[0];
  if (isForModel) await saveWindow(model, size).then(() => server.reconfigure());
  // A size for the conversation overrides the size for its model, so it is cleared when the model's is set.
  await server.ask("conversation/update", usage, { contextWindow: isForModel ? null : size });
}

/** The workspace's size for a model wins over the user's, so where there is one, that is the one to change. */
async function saveWindow(model: string, size: number): Promise<void> {
  const layers = vscode.workspace.getConfiguration("compaction").inspect<object>("contextWindows");
  const nameIn = (sizes = {}): string | undefined =>
    Object.keys(sizes).find((name) => name.toLowerCase() === model.toLowerCase());
  const isForWorkspace = nameIn(layers?.workspaceValue) !== undefined;
  const sizes = isForWorkspace ? layers?.workspaceValue : layers?.globalValue;
  await saveSetting("contextWindows", { ...sizes, [nameIn(sizes) ?? model]: size }, isForWorkspace);
}
