// Commands that choose the meter's conversation, and set its phase and window size.

import * as vscode from "vscode";
import type { Controller } from "../controller";
import { formatTokens, parseTokens, PHASE_LABELS, sourceName, timeAgo, titleOf } from "../format";
import { showInStatusBar } from "../notify";
import { keyOf, type Phase, type Usage } from "../protocol";
import { plainLine } from "../text";
import { separator } from "./picker";

export async function chooseConversation(controller: Controller, current: Usage): Promise<void> {
  const { all, isChosen } = controller.conversations;
  const items: (vscode.QuickPickItem & { usage?: Usage })[] = [
    {
      label: `${checkIcon(!isChosen)} Last Active`,
      description: "The meter moves to whichever conversation changed last",
    },
    separator("stay on one"),
    ...all.map((usage) => ({
      usage,
      label: `${checkIcon(isChosen && keyOf(usage) === keyOf(current))} ${plainLine(titleOf(usage), 70)}`,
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
    label: `${checkIcon(phase === usage.phase)} ${name}`,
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
    validateInput: (text) => (parseTokens(text) ? undefined : "Type a number of tokens, such as 128000, 200k or 1M."),
  });
  const size = parseTokens(answer ?? "");
  if (size === undefined) return;
  const scopes: (vscode.QuickPickItem & { model?: string })[] = [{ label: "This conversation" }];
  if (usage.model)
    scopes.unshift({ label: `Every conversation with ${plainLine(usage.model, 60)}`, model: usage.model });
  const scope = usage.model
    ? await vscode.window.showQuickPick(scopes, { title: `A Window of ${formatTokens(size)} Tokens for…` })
    : scopes[0];
  if (!scope) return;
  if (scope.model) {
    const settings = vscode.workspace.getConfiguration("compaction");
    const known = settings.inspect<object>("contextWindows")?.globalValue;
    await settings.update("contextWindows", { ...known, [scope.model]: size }, vscode.ConfigurationTarget.Global);
  }
  // A size for the conversation overrides the size for its model, so it is cleared when the model's is set.
  await server.conversationRequest("conversation/update", usage, { contextWindow: scope.model ? null : size });
}

function describe(usage: Usage): string {
  const facts = [`${usage.percent}%`, timeAgo(usage.lastActive), sourceName(usage), usage.model];
  return plainLine(facts.filter(Boolean).join(" · "));
}

function checkIcon(isCurrent: boolean): string {
  return isCurrent ? "$(check)" : "$(blank)";
}
