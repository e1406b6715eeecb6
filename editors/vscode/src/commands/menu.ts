import * as vscode from "vscode";
import manifest from "../../package.json";
import { commandId } from "../command-ids";
import type { Controller } from "../controller";
import { commandAction } from "../notify";
import { addressOf } from "../protocol";
import { plainLine } from "../text";
import { separator } from "./picker";

/** The commands of each group. Their titles and icons are those of package.json. */
const CONVERSATION_GROUPS = {
  compact: ["compact", "compactWithInstructions", "preview", "microcompact", "undo"],
  "keep and find": ["managePins", "recall", "browseSummaries", "openMemory"],
  conversation: ["chooseConversation", "setPhase", "window"],
};
const GENERAL_GROUPS = {
  agents: ["install", "doctor"],
  extension: ["chooseModel", "openSettings", "showLog", "restart"],
};

/** Shows the menu that a click on the meter opens. */
export async function showMenu({ conversations, whyEmpty }: Controller): Promise<void> {
  const usage = conversations.current;
  const waiting = usage?.pendingFork
    ? ["resume", "copy", "cancel"]
    : usage?.description.activity === "waiting"
      ? ["cancel"]
      : [];
  const groups = { waiting, ...(usage && CONVERSATION_GROUPS), ...GENERAL_GROUPS };
  const entries = Object.entries(groups).flatMap(([group, names]) => [separator(group), ...names.map(entryFor)]);
  const choice = await vscode.window.showQuickPick<vscode.QuickPickItem & { name?: string }>(entries, {
    title: usage ? plainLine(usage.description.title, 70) : "Compaction",
    placeHolder: usage ? `${usage.percent}% full · ${usage.description.size}` : whyEmpty,
  });
  // Another conversation may have become the last active one while the menu was open.
  if (choice?.name) await commandAction(choice.name, usage && addressOf(usage))();
}

function entryFor(name: string): vscode.QuickPickItem & { name: string } {
  const { icon = "", title = name } =
    manifest.contributes.commands.find(({ command }) => command === commandId(name)) ?? {};
  return { name, label: `${icon} ${title}` };
}
