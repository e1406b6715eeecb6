import * as vscode from "vscode";
import { inform, openSettings, reporting } from "../notify";
import { isTarget, type Usage } from "../protocol";
import type { Session } from "../session";
import { compact, compactWithInstructions, microcompact, undo } from "./compact";
import { chooseConversation, setPhase, setWindow } from "./conversation";
import { registerDocuments } from "./documents";
import { browseSummaries } from "./history";
import { openMemory } from "./memory";
import { showMenu } from "./menu";
import { managePins, pin } from "./pins";
import { Previews } from "./preview";
import { chooseModel, setApiKey } from "./provider";
import { recall } from "./recall";
import { resume } from "./resume";

type Handler = (argument: unknown) => unknown;

/** The language client registers the server's own ids (compact, microcompact, undo, usage), so ours differ. */
export function registerCommands(session: Session): vscode.Disposable[] {
  const previews = new Previews(session);
  const onConversation =
    (run: (session: Session, usage: Usage) => Promise<void>): Handler =>
    async (argument) => {
      const usage = isTarget(argument)
        ? await session.server.ask("conversation/usage", argument)
        : await session.current();
      if (usage) await run(session, usage);
      else inform("There is no conversation yet. Start pi, Claude Code or Codex in this folder.");
    };
  const handlers: Record<string, Handler> = {
    compactNow: onConversation(compact),
    compactWithInstructions: onConversation(compactWithInstructions),
    preview: onConversation((_, usage) => previews.open(usage)),
    applyPreview: (uri) => previews.apply(uri),
    discardPreview: (uri) => previews.discard(uri),
    microcompactNow: onConversation(microcompact),
    undoLast: onConversation(undo),
    resume: onConversation(resume),
    pin: onConversation(pin),
    managePins: onConversation(managePins),
    recall: onConversation(recall),
    browseSummaries: onConversation(browseSummaries),
    chooseConversation: onConversation(chooseConversation),
    setPhase: onConversation(setPhase),
    setWindow: onConversation(setWindow),
    openMemory: () => openMemory(session),
    chooseModel,
    setApiKey: () => setApiKey(session.context.secrets),
    showMenu: () => showMenu(session),
    openSettings: () => openSettings(),
    restart: () => session.server.restart(),
    showLog: () => {
      session.log.show();
    },
  };
  return [
    ...previews.register(),
    registerDocuments(session),
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`compaction.${name}`, (argument: unknown) => reporting(() => handler(argument))),
    ),
  ];
}
