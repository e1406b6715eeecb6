// The server writes or refreshes the fork at each click, so no path or command is kept here.

import * as vscode from "vscode";
import type { Controller } from "../controller";
import { showInStatusBar } from "../notify";
import type { ResumeResult, Usage } from "../protocol";
import { commandLine } from "../shell";

export async function resume({ server, terminals }: Controller, usage: Usage): Promise<void> {
  const fork = await server.ask("editor/resume", usage, { terminals: [...terminals.keys()] });
  const own = fork.next === "newTerminal" ? undefined : terminals.get(fork.terminal ?? 0);
  const terminal = own ?? vscode.window.createTerminal({ name: usage.source, cwd: fork.cwd });
  terminal.show();
  // The brackets mark the text as pasted, so that the agent takes none of it for a key.
  if (own && fork.next === "pasteInput") own.sendText(`\x1b[200~${fork.resumeInput ?? ""}\x1b[201~`, false);
  // The command is typed into the user's shell, because their profile often sets the agent's PATH and keys.
  else terminal.sendText(resumeCommandLine(fork));
}

export async function copyResumeCommand({ server }: Controller, usage: Usage): Promise<void> {
  const fork = await server.ask("conversation/resume", usage);
  await vscode.env.clipboard.writeText(resumeCommandLine(fork));
  showInStatusBar(`Copied. Quit the running agent, then run it${fork.cwd ? ` in ${fork.cwd}` : ""}`);
}

function resumeCommandLine({ resumeCommand, path }: ResumeResult): string {
  if (!resumeCommand) throw new Error(`The fork is ${path}, but its agent cannot resume it from there.`);
  return commandLine(resumeCommand, vscode.env.shell);
}
