// Commands that choose the meter's conversation, and set its phase and window size.

import * as vscode from "vscode";
import { saveSetting } from "../configuration";
import type { Controller } from "../controller";
import { formatTokens, parseWindow, PHASE_LABELS, sourceName, timeAgo, titleOf } from "../format";
import { showInStatusBar } from "../notify";
import { keyOf, type Phase, type Usage } from "../protocol";
import { plainLine } from "../text";
import { checkedLabel, separator } from "./picker";

export async function chooseConversation(controller: Controller, current: Usage): Promise<void> {
  const { all, isChosen } = controller.conversations;
  const items: (vscode.QuickPickItem & { usage?: Usage })[] = [
    {
      label: checkedLabel(!isChosen, "Last Active"),
      description: "The meter moves to whichever conversation changed last",
    },
    separator("stay on one"),
    ...all.map((usage) => ({
      usage,
      label: checkedLabel(isChosen && keyOf(usage) === keyOf(current), titleOf(usage)),
      detail: `$(blank) ${describe(usage)}`,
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
  const items = Object.entries(PHASE_LABELS).map(([phase, name]) => ({
    phase: phase as Phase,
    label: checkedLabel(phase === usage.phase, name),
  }));
  const choice = await vscode.window.showQuickPick(items, {
    title: "Set Phase",
    placeHolder: "Summaries keep what this phase needs most",
  });
  if (!choice) return;
  await server.conversationRequest("conversation/update", usage, { phase: choice.phase });
  showInStatusBar(`Phase: ${PHASE_LABELS[choice.phase]}`);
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
  const scopes: (vscode.QuickPickItem & { model?: string })[] = [{ label: "This conversation" }];
  if (usage.model)
    scopes.unshift({ label: `Every conversation with ${plainLine(usage.model, 60)}`, model: usage.model });
  const scope = usage.model
    ? await vscode.window.showQuickPick(scopes, { title: `A Window of ${formatTokens(size)} Tokens for…` })
    : scopes[0];
  if (!scope) return;
  if (scope.model) {
    // The workspace's size for a model wins over the user's, so that is the one to change.
    const layers = vscode.workspace.getConfiguration("compaction").inspect<object>("contextWindows");
    const isModel = (name: string): boolean => name.toLowerCase() === scope.model?.toLowerCase();
    const workspaceName = Object.keys(layers?.workspaceValue ?? {}).find(isModel);
    const known = (workspaceName ? layers?.workspaceValue : layers?.globalValue) ?? {};
    await saveSetting(
      "contextWindows",
      { ...known, [Object.keys(known).find(isModel) ?? scope.model]: size },
      !!workspaceName,
    );
  }
  // A size for the conversation overrides the size for its model, so it is cleared when the model's is set.
  await server.conversationRequest("conversation/update", usage, { contextWindow: scope.model ? null : size });
}

function describe(usage: Usage): string {
  const facts = [`${usage.percent}%`, timeAgo(usage.lastActive), sourceName(usage), usage.model];
  return plainLine(facts.filter(Boolean).join(" · "));
}
