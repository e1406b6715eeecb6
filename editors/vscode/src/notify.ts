// Every notification goes through here, since VS Code runs the command links that it finds in them.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { messageOf, plain } from "./text";

/** Buttons by their labels. */
export type Actions = Record<string, () => unknown>;

export function inform(message: string, actions: Actions = {}): void {
  act(vscode.window.showInformationMessage(plain(message), ...Object.keys(actions)), actions);
}

export function warn(message: string, actions: Actions = {}): void {
  act(vscode.window.showWarningMessage(plain(message), ...Object.keys(actions)), actions);
}

export function fail(message: string, actions: Actions = {}): void {
  act(vscode.window.showErrorMessage(plain(message), ...Object.keys(actions)), actions);
}

/** For small successes, which need no click to go away. */
export function flash(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${plain(message)}`, 5000);
}

export function command(name: string, ...args: unknown[]): () => Thenable<unknown> {
  return () => vscode.commands.executeCommand(`compaction.${name}`, ...args);
}

export function openSettings(query = "@ext:compaction-ls.compaction-ls"): Thenable<unknown> {
  // In a remote window, only the remote tab has the machine settings.
  return vscode.commands.executeCommand(`workbench.action.open${vscode.env.remoteName ? "Remote" : ""}Settings`, {
    query,
  });
}

/** Runs what the user asked for, and tells them if it fails. */
export async function reporting(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) return;
    const kind = error instanceof ResponseError ? (error.data as { kind?: string } | undefined)?.kind : undefined;
    const isOfSettings = kind === "provider" || kind === "timeout";
    fail(messageOf(error), isOfSettings ? { "Open Settings": openSettings } : {});
  }
}

function act(choice: Thenable<string | undefined>, actions: Actions): void {
  void reporting(async () => actions[(await choice) ?? ""]?.());
}
