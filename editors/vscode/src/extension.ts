import * as vscode from "vscode";
import { type Api, createApi } from "./api";
import { registerCommands } from "./commands";
import { Controller } from "./controller";
import { recallTool } from "./language-models/recall-tool";

let server: Controller["server"] | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const controller = new Controller(context);
  server = controller.server;
  const reconfigure = (): Promise<void> => controller.server.reconfigure().then(controller.watch.bind(controller));
  for (const terminal of vscode.window.terminals) void controller.addTerminal(terminal);
  context.subscriptions.push(
    controller.meter,
    ...registerCommands(controller),
    vscode.lm.registerTool("compaction_recall", recallTool(controller)),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("compaction") && reconfigure()),
    vscode.workspace.onDidChangeWorkspaceFolders(controller.reload.bind(controller)),
    vscode.window.onDidOpenTerminal(controller.addTerminal.bind(controller)),
    vscode.window.onDidChangeActiveTerminal(controller.lookAtTerminalSoon.bind(controller)),
    context.secrets.onDidChange(reconfigure),
  );
  void server.restart();
  return createApi(controller);
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
