import * as vscode from "vscode";

/** Returns undefined, rather than the default, for a setting that the user has not set. */
export function userSetting(name: string): unknown {
  const settings = vscode.workspace.getConfiguration("compaction");
  const layers = settings.inspect(name);
  return (layers?.workspaceValue ?? layers?.globalValue) === undefined ? undefined : settings.get(name);
}

export function saveSetting(name: string, value: unknown, isForWorkspace = false): Thenable<void> {
  return vscode.workspace.getConfiguration("compaction").update(name, value, !isForWorkspace);
}
