// Every notification goes through here to be escaped. VS Code would turn `[text](command:…)` in a message into a link.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { errorMessage, plainLine } from "./text";

/** What each button does, by its label. */
export type ButtonActions = Record<string, () => unknown>;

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

export function commandAction(name: string, ...args: unknown[]): () => Thenable<unknown> {
  return () => vscode.commands.executeCommand(`compaction.${name}`, ...args);
}

export function openSettings(query = "@ext:compaction-ls.compaction-ls"): Thenable<void> {
  // In a remote window, only the remote tab has the machine settings.
  return vscode.commands.executeCommand(`workbench.action.open${vscode.env.remoteName ? "Remote" : ""}Settings`, {
    query,
  });
}

/** Runs what the user asked for, and tells them if it fails. */
export async function reportErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) return;
    const kind = error instanceof ResponseError ? (error.data as { kind?: string } | undefined)?.kind : undefined;
    const settingsMayHelp = kind === "provider" || kind === "timeout";
    showError(errorMessage(error), settingsMayHelp ? { "Open Settings": openSettings } : {});
  }
}

function runChosenAction(choice: Thenable<string | undefined>, actions: ButtonActions): void {
  void reportErrors(async () => actions[(await choice) ?? ""]?.());
}
