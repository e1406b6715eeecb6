// The first request to a vendor's model can open VS Code's consent dialog. Only a user's action may cause that.

import * as vscode from "vscode";
import { showInStatusBar, showWarning } from "../notify";

/** Sends requests to VS Code's models, but refuses an automatic one that could open the consent dialog. */
export class ConsentGuard {
  private readonly announcedVendors = new Set<string>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly isUserAsking: () => boolean,
  ) {}

  async sendRequest(
    model: vscode.LanguageModelChat,
    prompt: string,
    token: vscode.CancellationToken,
  ): Promise<vscode.LanguageModelChatResponse> {
    if (this.hasConsent(model) || this.isUserAsking()) return this.sendAndRecordConsent(model, prompt, token);
    this.offerToAllow(model);
    throw new Error("Automatic compaction may use this model once you have compacted or previewed with it yourself");
  }

  /** In VS Code 1.114 `canSendRequest` always returns true, so the vendor must also have accepted a request before. */
  private hasConsent(model: vscode.LanguageModelChat): boolean {
    const { languageModelAccessInformation: access, globalState } = this.context;
    return access.canSendRequest(model) === true && globalState.get(storageKey(model)) === true;
  }

  private async sendAndRecordConsent(
    model: vscode.LanguageModelChat,
    prompt: string,
    token?: vscode.CancellationToken,
  ): Promise<vscode.LanguageModelChatResponse> {
    const options = { justification: "To summarise a conversation whose context is filling up." };
    try {
      const response = await model.sendRequest([vscode.LanguageModelChatMessage.User(prompt)], options, token);
      await this.context.globalState.update(storageKey(model), true);
      return response;
    } catch (error) {
      if (error instanceof vscode.LanguageModelError && error.code === "NoPermissions") {
        await this.context.globalState.update(storageKey(model), undefined);
      }
      throw error;
    }
  }

  private offerToAllow(model: vscode.LanguageModelChat): void {
    if (this.announcedVendors.has(model.vendor)) return;
    this.announcedVendors.add(model.vendor);
    const hasFallback = vscode.workspace.getConfiguration("compaction").get("fallbackToBuiltin");
    const meanwhile = hasFallback ? "uses the built-in summariser" : "cannot run";
    showWarning(`Automatic compaction ${meanwhile} until you allow ${model.name}. That sends it one short request.`, {
      "Allow…": async () => {
        // VS Code has no way to ask for consent other than a request.
        await this.sendAndRecordConsent(model, "Reply with OK.");
        showInStatusBar(`Automatic compaction can now use ${model.name}`);
      },
    });
  }
}

/** VS Code asks once for all the models of one provider. */
function storageKey({ vendor }: vscode.LanguageModelChat): string {
  return `modelConsent/${vendor}`;
}
