import * as vscode from "vscode";
import { flash, inform } from "../notify";
import type { Fork, Usage } from "../protocol";
import type { Session } from "../session";
import { commandLine } from "../shell";
import { sourceName } from "../wording";

/** Writes a followed agent's compacted copy, and offers to continue in it. */
export async function resume(session: Session, usage: Usage, done = "The compacted copy is ready."): Promise<void> {
  const { server } = session;
  const { usedTokens, pendingFork } = await server.ask("conversation/usage", usage);
  if (!pendingFork) {
    inform("There is no compacted copy to resume.");
    return;
  }
  const written = await server.ask("conversation/export", usage);
  if (!written.resumeCommand) {
    inform(`${done} It is in ${written.path}.`);
    return;
  }
  const offer = (use: (fork: Fork) => unknown) => async (): Promise<void> => {
    // The agent may have gone on while the offer stood.
    const now = await server.ask("conversation/usage", usage);
    const isBehind = now.pendingFork && now.usedTokens !== usedTokens;
    await use(isBehind ? await server.ask("conversation/export", usage) : written);
    // The copy becomes a conversation of its own, which a meter fixed on the old one would never show.
    await session.choose(undefined);
  };
  const agent = sourceName(usage);
  inform(`${done} Quit the running ${agent} first, then resume in the compacted copy.`, {
    "Resume in Terminal": offer((fork) => {
      runInTerminal(agent, fork);
    }),
    "Copy Command": offer(copyCommand),
  });
}

/** In the user's shell, since the agent's place on PATH and its keys often come from their profile. */
function runInTerminal(name: string, { resumeCommand = [], cwd }: Fork): void {
  const line = commandLine(resumeCommand, vscode.env.shell);
  const terminal = vscode.window.createTerminal({ name, cwd, iconPath: new vscode.ThemeIcon("repo-forked") });
  terminal.show();
  terminal.sendText(line);
}

async function copyCommand({ resumeCommand = [], cwd }: Fork): Promise<void> {
  await vscode.env.clipboard.writeText(commandLine(resumeCommand, vscode.env.shell));
  flash(cwd ? `Copied. Run it in ${cwd}` : "Copied");
}
