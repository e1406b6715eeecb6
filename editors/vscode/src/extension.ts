import * as vscode from "vscode";
import { type Api, createApi } from "./api";
import { registerCommands } from "./commands";
import { Controller } from "./controller";
import { recallTool } from "./language-models/recall-tool";

let controller: Controller | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  controller = new Controller(context);
  const reconfigure = controller.reconfigure.bind(controller);
  context.subscriptions.push(
    controller,
    ...registerCommands(controller),
    vscode.lm.registerTool("compaction_recall", recallTool(controller)),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("compaction") && reconfigure()),
    vscode.workspace.onDidChangeWorkspaceFolders(controller.reload.bind(controller)),
    context.secrets.onDidChange(reconfigure),
  );
  void controller.server.restart();
  return createApi(controller);
}

export async function deactivate(): Promise<void> {
  await controller?.server.stop();
}
