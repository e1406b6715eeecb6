import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";

/** A language client that neither restarts the server nor shows errors. `Server` does both. */
export class QuietLanguageClient extends LanguageClient {
  constructor(child: ChildProcess, log: vscode.LogOutputChannel, settings: object, onClose: () => void) {
    // The server logs to standard error, so those lines are logged as information rather than as errors.
    const toLog = (input: Readable): void => {
      createInterface({ input }).on("line", (line) => {
        log.info(line);
      });
    };
    super("compaction", "Compaction", () => Promise.resolve(child), {
      outputChannel: log,
      stdioOptions: { stdout: toLog, stderr: toLog },
      initializationOptions: { ...settings, codeActions: false },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue }),
        closed: () => {
          onClose();
          return { action: CloseAction.DoNotRestart, message: "The server closed the connection." };
        },
      },
    });
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
