import * as vscode from "vscode";
import { flash, inform } from "../notify";
import type { Usage } from "../protocol";
import type { Session } from "../session";
import { commandLine } from "../shell";
import { sourceName } from "../wording";

/** Writes a followed agent's compacted copy, and offers to continue in it. */
export async function resume(session: Session, usage: Usage, done = "The compacted copy is ready."): Promise<void> {
  const { path, resumeCommand, cwd } = await session.server.ask("conversation/export", usage);
  if (!resumeCommand) {
    inform(`${done} It is in ${path}.`);
    return;
  }
  const agent = sourceName(usage);
  const line = commandLine(resumeCommand, vscode.env.shell);
  // The copy becomes a conversation of its own, and a meter fixed on the old one would never show it.
  const releaseMeter = (): Promise<void> => session.choose(undefined);
  inform(`${done} Quit the running ${agent} first, then resume in the compacted copy.`, {
    "Resume in Terminal": async () => {
      // The user's shell, since the agent's place on PATH and its keys often come from their profile.
      const terminal = vscode.window.createTerminal({
        name: agent,
        cwd,
        iconPath: new vscode.ThemeIcon("repo-forked"),
      });
      terminal.show();
      terminal.sendText(line);
      await releaseMeter();
    },
    "Copy Command": async () => {
      await vscode.env.clipboard.writeText(line);
      flash(cwd ? `Copied. Run it in ${cwd}` : "Copied");
      await releaseMeter();
    },
  });
}
