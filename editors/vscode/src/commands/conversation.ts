// Which conversation the meter shows, and what the user can say about it.

import * as vscode from "vscode";
import { flash } from "../notify";
import { keyOf, type Phase, type Usage } from "../protocol";
import type { Session } from "../session";
import { plain } from "../text";
import { ago, parseTokens, PHASES, sourceName, titleOf, tokens } from "../wording";
import { separator } from "./picker";

export async function chooseConversation(session: Session, current: Usage): Promise<void> {
  const { all, isChosen } = session.conversations;
  const items: (vscode.QuickPickItem & { usage?: Usage })[] = [
    { label: `${mark(!isChosen)} Last Active`, description: "The meter moves to whichever conversation changed last" },
    separator("stay on one"),
    ...all.map((usage) => ({
      usage,
      label: `${mark(isChosen && keyOf(usage) === keyOf(current))} ${plain(titleOf(usage), 70)}`,
      detail: `$(blank) ${plain([`${usage.percent}%`, ago(usage.lastActive), sourceName(usage), usage.model].filter(Boolean).join(" · "))}`,
    })),
  ];
  const options = {
    title: "Choose Conversation",
    placeHolder: "The meter and all commands use it",
    matchOnDetail: true,
  };
  const choice = await vscode.window.showQuickPick(items, options);
  if (choice) await session.choose(choice.usage);
}

export async function setPhase({ server }: Session, usage: Usage): Promise<void> {
  const items = Object.entries(PHASES).map(([phase, name]) => ({
    phase: phase as Phase,
    label: `${mark(phase === usage.phase)} ${name}`,
  }));
  const choice = await vscode.window.showQuickPick(items, {
    title: "Set Phase",
    placeHolder: "Summaries keep what this phase needs most",
  });
  if (!choice) return;
  await server.ask("conversation/update", usage, { phase: choice.phase });
  flash(`Phase: ${PHASES[choice.phase]}`);
}

export async function setWindow({ server }: Session, usage: Usage): Promise<void> {
  const answer = await vscode.window.showInputBox({
    title: "Set Context Window Size",
    prompt: "The model's context window in tokens, such as 200k or 1M.",
    value: String(usage.contextWindow),
    validateInput: (text) => (parseTokens(text) ? undefined : "Type a number of tokens, such as 128000, 200k or 1M."),
  });
  const size = parseTokens(answer ?? "");
  if (size === undefined) return;
  const scopes: (vscode.QuickPickItem & { model?: string })[] = [{ label: "This conversation" }];
  if (usage.model) scopes.unshift({ label: `Every conversation with ${plain(usage.model, 60)}`, model: usage.model });
  const scope = usage.model
    ? await vscode.window.showQuickPick(scopes, { title: `A Window of ${tokens(size)} Tokens for…` })
    : scopes[0];
  if (!scope) return;
  if (scope.model) {
    const settings = vscode.workspace.getConfiguration("compaction");
    const known = settings.inspect<object>("contextWindows")?.globalValue;
    await settings.update("contextWindows", { ...known, [scope.model]: size }, vscode.ConfigurationTarget.Global);
  }
  // The conversation's own size would hide the model's.
  await server.ask("conversation/update", usage, { contextWindow: scope.model ? null : size });
}

function mark(isCurrent: boolean): string {
  return isCurrent ? "$(check)" : "$(blank)";
}
