import * as vscode from "vscode";
import type { Controller } from "../controller";
import { openSettings, reportErrors, showInfo } from "../notify";
import { isAddress, type Usage } from "../protocol";
import { compact, compactWithInstructions, microcompact, undo } from "./compact";
import { chooseConversation, setPhase, setWindow } from "./conversation";
import { registerDocuments } from "./documents";
import { offerFork } from "./fork";
import { browseSummaries } from "./history";
import { openMemory } from "./memory";
import { showMenu } from "./menu";
import { managePins, pin } from "./pins";
import { PreviewEditors } from "./preview";
import { chooseModel, setApiKey } from "./provider";
import { recall } from "./recall";

type Handler = (argument: unknown) => unknown;

/**
 * The language client already registers the server's commands (compact, microcompact, undo and usage).
 * That is why the ids here are compactNow, microcompactNow and undoLast.
 */
export function registerCommands(controller: Controller): vscode.Disposable[] {
  const previews = new PreviewEditors(controller);
  const withConversation =
    (run: (controller: Controller, usage: Usage) => Promise<void>): Handler =>
    async (argument) => {
      const usage = isAddress(argument)
        ? await controller.server.conversationRequest("conversation/usage", argument)
        : await controller.current();
      if (usage) await run(controller, usage);
      else showInfo("There is no conversation yet. Start pi, Claude Code or Codex in this folder.");
    };
  const handlers: Record<string, Handler> = {
    compactNow: withConversation(compact),
    compactWithInstructions: withConversation(compactWithInstructions),
    preview: withConversation((_, usage) => previews.open(usage)),
    applyPreview: (uri) => previews.apply(uri),
    discardPreview: (uri) => previews.discard(uri),
    microcompactNow: withConversation(microcompact),
    undoLast: withConversation(undo),
    resume: withConversation(offerFork),
    pin: withConversation(pin),
    managePins: withConversation(managePins),
    recall: withConversation(recall),
    browseSummaries: withConversation(browseSummaries),
    chooseConversation: withConversation(chooseConversation),
    setPhase: withConversation(setPhase),
    setWindow: withConversation(setWindow),
    openMemory: () => openMemory(controller),
    chooseModel,
    setApiKey: () => setApiKey(controller.context.secrets),
    showMenu: () => showMenu(controller),
    openSettings: () => openSettings(),
    restart: () => controller.server.restart(),
    showLog: () => {
      controller.log.show();
    },
  };
  return [
    ...previews.register(),
    registerDocuments(controller),
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`compaction.${name}`, (argument: unknown) =>
        reportErrors(() => handler(argument)),
      ),
    ),
  ];
}
