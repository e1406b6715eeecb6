import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import type * as vscode from "vscode";
import { userSetting } from "../configuration";
import { errorMessage } from "../text";
import { install } from "./install";
import { KEY_VARIABLE, keyDestination, nonBlankText, providerOf } from "./settings";

/** Options that only take effect when the server starts. A change to them needs a restart. */
export interface LaunchOptions {
  serverPath: string | undefined;
  key: string | undefined;
}

export async function readLaunchOptions(secrets: vscode.SecretStorage): Promise<LaunchOptions> {
  const destination = keyDestination(providerOf(userSetting));
  return {
    serverPath: nonBlankText(userSetting("serverPath"))?.replace(/^~(?=[/\\])/, homedir),
    key: destination && (await secrets.get(destination)),
  };
}

/** Returns the bundled server's path: in global storage if it can be copied there, else in the extension's folder. */
export function bundledServer(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<string> {
  const bundled = context.asAbsolutePath(`server/compaction-ls${process.platform === "win32" ? ".exe" : ""}`);
  return install(bundled, join(context.globalStorageUri.fsPath, "server")).catch((error: unknown) => {
    log.warn(`The server runs from the extension's folder, since it could not be copied: ${errorMessage(error)}`);
    return bundled;
  });
}

export async function spawnServer(command: string, key: string | undefined): Promise<ChildProcess> {
  try {
    // The server starts in the home folder. In the workspace, a relative path could run a program from the repository.
    const child = spawn(command, ["--stdio"], { cwd: homedir(), env: { ...process.env, [KEY_VARIABLE]: key } });
    await once(child, "spawn");
    return child;
  } catch (error) {
    const cause =
      (error as NodeJS.ErrnoException).code === "ENOENT" ? "was not found" : `cannot run (${errorMessage(error)})`;
    throw new Error(`The compaction server ${command} ${cause}. ${serverPathAdvice()}`, { cause: error });
  }
}

export function serverPathAdvice(): string {
  return nonBlankText(userSetting("serverPath"))
    ? "Correct the setting Server Path, or clear it to use the bundled server."
    : "Install the extension's package for this platform, or name a compaction-ls in the setting Server Path.";
}
