import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { messageOf } from "../text";
import { KEY_VARIABLE, keyDestination, providerOf, textOf } from "./settings";

/** What a running server cannot be told: a change here takes a restart. */
export interface Launch {
  command: string;
  key: string | undefined;
}

export function userSetting(name: string): unknown {
  const settings = vscode.workspace.getConfiguration("compaction");
  const layers = settings.inspect(name);
  return (layers?.workspaceValue ?? layers?.globalValue) === undefined ? undefined : settings.get(name);
}

export async function launchOf(context: vscode.ExtensionContext): Promise<Launch> {
  const bundled = context.asAbsolutePath(`server/compaction-ls${process.platform === "win32" ? ".exe" : ""}`);
  const destination = keyDestination(providerOf(userSetting));
  return {
    command: textOf(userSetting("serverPath"))?.replace(/^~(?=[/\\])/, homedir) ?? bundled,
    key: destination && (await context.secrets.get(destination)),
  };
}

export async function spawnServer({ command, key }: Launch): Promise<ChildProcess> {
  try {
    // Not in the workspace, where a relative path would name a program of the repository's.
    const child = spawn(command, ["--stdio"], { cwd: homedir(), env: { ...process.env, [KEY_VARIABLE]: key } });
    await once(child, "spawn");
    return child;
  } catch (error) {
    const cause =
      (error as NodeJS.ErrnoException).code === "ENOENT" ? "was not found" : `cannot run (${messageOf(error)})`;
    throw new Error(`The compaction server ${command} ${cause}. ${advice()}`, { cause: error });
  }
}

export function advice(): string {
  return textOf(userSetting("serverPath"))
    ? "Correct the setting Server Path, or clear it to use the bundled server."
    : "Install the extension's package for this platform, or name a compaction-ls in the setting Server Path.";
}
