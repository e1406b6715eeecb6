import * as vscode from "vscode";
import { commandId } from "../command-ids";
import type { Controller } from "../controller";
import { openSettings, reportErrors, showInfo } from "../notify";
import { type ActionParams, isAddress, type Usage } from "../protocol";
import { cancel, compact, compactWithInstructions, undo } from "./compact";
import { chooseConversation, setPhase, setWindow } from "./conversation";
import { openDocument, openMemory, openStored, registerDocuments } from "./documents";
import { copyResumeCommand, resume } from "./fork";
import { browseSummaries } from "./history";
import { showMenu } from "./menu";
import { managePins, pin } from "./pins";
import { PreviewEditors } from "./preview";
import { chooseModel, setApiKey } from "./provider";
import { recall } from "./recall";

/** A button passes its conversation's address and its params, and a tab passes its URI. The palette passes nothing. */
type Handler = (argument?: ActionParams) => unknown;

export function registerCommands(controller: Controller): vscode.Disposable[] {
  const { server, conversations } = controller;
  const previews = new PreviewEditors(controller);
  const withConversation =
    (run: (controller: Controller, usage: Usage, params: ActionParams) => unknown): Handler =>
    async (argument) => {
      const usage = isAddress(argument) ? await server.ask("conversation/usage", argument) : await controller.current();
      if (usage) await reportErrors(() => run(controller, usage, argument ?? {}), conversations.labelOf(usage));
      else showInfo(controller.whyEmpty);
    };
  const showReport = async (report: Promise<{ text: string }>): Promise<unknown> =>
    openDocument("Compaction in the Agents.txt", { kind: "report", text: (await report).text });
  const handlers: Record<string, Handler> = {
    compact: withConversation((_, usage) => compact(controller, usage)),
    compactWithInstructions: withConversation(compactWithInstructions),
    preview: withConversation((_, usage) => previews.open(usage)),
    applyPreview: (uri) => previews.apply(uri),
    discardPreview: (uri) => previews.discard(uri),
    microcompact: withConversation((_, usage) => server.ask("compaction/microcompact", usage, { inAgent: true })),
    undo: withConversation(undo),
    cancel: withConversation(cancel),
    resume: withConversation(resume),
    copy: withConversation(copyResumeCommand),
    pin: withConversation(pin),
    managePins: withConversation(managePins),
    recall: withConversation(recall),
    browseSummaries: withConversation(browseSummaries),
    showSummary: withConversation((_, usage, { compactionId }) => openStored(usage, "summary", compactionId ?? "")),
    chooseConversation: withConversation(chooseConversation),
    setPhase: withConversation(setPhase),
    window: withConversation(setWindow),
    install: (params) => showReport(server.ask("agent/install", undefined, { agent: params?.agent })),
    declineInstall: (params) =>
      server.ask("agent/recordOffer", undefined, { agent: params?.agent ?? "", declined: true }),
    uninstall: (params) => showReport(server.ask("agent/uninstall", undefined, { agent: params?.agent })),
    doctor: () => showReport(server.ask("agent/doctor", conversations.current)),
    openMemory: () => openMemory(controller, conversations.current),
    chooseModel,
    setApiKey: () => setApiKey(controller.context.secrets),
    showMenu: () => showMenu(controller),
    openSettings: () => openSettings(),
    restart: () => server.restart(),
    showLog: () => {
      controller.log.show();
    },
  };
  return [
    ...previews.register(),
    registerDocuments(controller),
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(commandId(name), (argument?: ActionParams) =>
        reportErrors(() => handler(argument)),
      ),
    ),
  ];
}
