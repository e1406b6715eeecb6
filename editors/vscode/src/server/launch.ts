import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import type * as vscode from "vscode";
import { userSetting } from "../configuration";
import { messageOf } from "../text";
import { install } from "./install";
import { KEY_VARIABLE, keyDestination, providerOf, textOf } from "./settings";

/** What a running server cannot be told: a change here takes a restart. */
export interface Launch {
  serverPath: string | undefined;
  key: string | undefined;
}

export async function launchOf(secrets: vscode.SecretStorage): Promise<Launch> {
  const destination = keyDestination(providerOf(userSetting));
  return {
    serverPath: textOf(userSetting("serverPath"))?.replace(/^~(?=[/\\])/, homedir),
    key: destination && (await secrets.get(destination)),
  };
}

/** The bundled server, at a path that outlives this version of the extension if it can be put there. */
export function bundledServer(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<string> {
  const bundled = context.asAbsolutePath(`server/compaction-ls${process.platform === "win32" ? ".exe" : ""}`);
  return install(bundled, join(context.globalStorageUri.fsPath, "server")).catch((error: unknown) => {
    log.warn(`The server runs from the extension's folder, since it could not be copied: ${messageOf(error)}`);
    return bundled;
  });
}

export async function spawnServer(command: string, key: string | undefined): Promise<ChildProcess> {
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
