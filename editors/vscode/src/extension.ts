import * as vscode from "vscode";
import { type Api, createApi } from "./api";
import { registerCommands } from "./commands";
import { recallTool } from "./lm/recall";
import { Session } from "./session";

let session: Session | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  session = new Session(context);
  const reconfigure = session.reconfigure.bind(session);
  context.subscriptions.push(
    session,
    ...registerCommands(session),
    vscode.lm.registerTool("compaction_recall", recallTool(session)),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("compaction") && reconfigure()),
    vscode.workspace.onDidChangeWorkspaceFolders(session.reload.bind(session)),
    context.secrets.onDidChange(reconfigure),
  );
  void session.server.restart();
  return createApi(session);
}

export async function deactivate(): Promise<void> {
  await session?.server.stop();
}
