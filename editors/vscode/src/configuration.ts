import * as vscode from "vscode";

/** Gives nothing for a setting that the user left alone. */
export function userSetting(name: string): unknown {
  const settings = vscode.workspace.getConfiguration("compaction");
  const layers = settings.inspect(name);
  return (layers?.workspaceValue ?? layers?.globalValue) === undefined ? undefined : settings.get(name);
}
