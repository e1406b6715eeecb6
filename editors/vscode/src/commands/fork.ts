import * as vscode from "vscode";
import type { Controller } from "../controller";
import { sourceName } from "../format";
import { showInfo, showInStatusBar } from "../notify";
import type { Fork, Usage } from "../protocol";
import { commandLine } from "../shell";

/** Writes a fork (a compacted transcript beside the agent's own), and offers to resume the agent in it. */
export async function offerFork(controller: Controller, usage: Usage, headline = "The fork is ready."): Promise<void> {
  const { server } = controller;
  const { usedTokens, pendingFork } = await server.conversationRequest("conversation/usage", usage);
  if (!pendingFork) {
    showInfo("There is no fork to resume.");
    return;
  }
  const written = await server.conversationRequest("conversation/export", usage);
  if (!written.resumeCommand) {
    showInfo(`${headline} It is in ${written.path}.`);
    return;
  }
  const withLatestFork = (use: (fork: Fork) => unknown) => async (): Promise<void> => {
    // If the agent has added messages since the offer was shown, a new fork is written that includes them.
    const now = await server.conversationRequest("conversation/usage", usage);
    const isOutdated = now.pendingFork && now.usedTokens !== usedTokens;
    await use(isOutdated ? await server.conversationRequest("conversation/export", usage) : written);
    // The fork is a new conversation, so the meter must not stay on the old one.
    await controller.choose(undefined);
  };
  const agent = sourceName(usage);
  showInfo(`${headline} Quit the running ${agent} first, then resume the fork.`, {
    "Resume in Terminal": withLatestFork((fork) => {
      runInTerminal(agent, fork);
    }),
    "Copy Command": withLatestFork(copyCommand),
  });
}

/** Types the command into the user's shell, because their profile often sets the agent's PATH and keys. */
function runInTerminal(name: string, { resumeCommand = [], cwd }: Fork): void {
  const line = commandLine(resumeCommand, vscode.env.shell);
  const terminal = vscode.window.createTerminal({ name, cwd, iconPath: new vscode.ThemeIcon("repo-forked") });
  terminal.show();
  terminal.sendText(line);
}

async function copyCommand({ resumeCommand = [], cwd }: Fork): Promise<void> {
  await vscode.env.clipboard.writeText(commandLine(resumeCommand, vscode.env.shell));
  showInStatusBar(cwd ? `Copied. Run it in ${cwd}` : "Copied");
}
