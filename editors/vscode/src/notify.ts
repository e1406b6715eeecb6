// Every notification goes through here to be escaped. VS Code would turn `[text](command:…)` in a message into a link.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { commandId } from "./command-ids";
import type { Notice } from "./protocol";
import { errorMessage, plainLine } from "./text";

/** What each button does, by its label. */
type ButtonActions = Record<string, () => unknown>;

export function showInfo(message: string, actions: ButtonActions = {}): void {
  runChosenAction(vscode.window.showInformationMessage(plainLine(message), ...Object.keys(actions)), actions);
}

export function showWarning(message: string, actions: ButtonActions = {}): void {
  runChosenAction(vscode.window.showWarningMessage(plainLine(message), ...Object.keys(actions)), actions);
}

export function showError(message: string, actions: ButtonActions = {}): void {
  runChosenAction(vscode.window.showErrorMessage(plainLine(message), ...Object.keys(actions)), actions);
}

/** Confirms a small success with a message that disappears by itself. */
export function showInStatusBar(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${plainLine(message)}`, 5000);
}

export function showNotice({ kind, message, actions, ...address }: Notice): void {
  if (kind === "due" && !vscode.workspace.getConfiguration("compaction").get("notifyWhenDue")) return;
  const buttons = actions.map(
    ({ title, command, params }) => [title, commandAction(command, { ...address, ...params })] as const,
  );
  if (kind === "confirmation" || kind === "automatic") showInStatusBar(message);
  else (kind === "info" ? showInfo : showWarning)(message, Object.fromEntries(buttons));
}

export function commandAction(name: string, ...args: unknown[]): () => Thenable<unknown> {
  return () => vscode.commands.executeCommand(commandId(name), ...args);
}

export function openSettings(query = "@ext:compaction-ls.compaction-ls"): Thenable<void> {
  // In a remote window, only the remote tab has the machine settings.
  return vscode.commands.executeCommand(`workbench.action.open${vscode.env.remoteName ? "Remote" : ""}Settings`, {
    query,
  });
}

/** Runs what the user asked for, and tells them if it fails. `label` names the conversation that it is about. */
export async function reportErrors(work: () => unknown, label?: string): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) return;
    const kind = error instanceof ResponseError ? (error.data as { kind?: string } | undefined)?.kind : undefined;
    const settingsMayHelp = kind === "provider" || kind === "timeout";
    showError(
      `${label ? `${label}: ` : ""}${errorMessage(error)}`,
      settingsMayHelp ? { "Open Settings": openSettings } : {},
    );
  }
}

function runChosenAction(choice: Thenable<string | undefined>, actions: ButtonActions): void {
  void reportErrors(async () => actions[(await choice) ?? ""]?.());
}
