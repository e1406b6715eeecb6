import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { userSetting } from "../configuration";
import type { CompleteParams } from "../protocol";
import { summaryModel } from "../server/settings";
import { errorMessage } from "../text";
import type { ConsentGuard } from "./consent";
import { pickModel } from "./pick";

/** Answers `compaction/complete` with one of VS Code's language models. */
export async function complete(
  { prompt, model: wanted }: CompleteParams,
  consentGuard: ConsentGuard,
  token: vscode.CancellationToken,
): Promise<{ text: string }> {
  try {
    const isRequired = summaryModel(userSetting) !== undefined;
    const model = pickModel(await vscode.lm.selectChatModels(), wanted ?? undefined, isRequired);
    const promptTokens = await model.countTokens(prompt, token);
    // Some models silently cut a long prompt. The server recognises this wording, and then sends the history in parts.
    if (promptTokens > model.maxInputTokens)
      throw new Error(`prompt is too long: ${promptTokens} tokens > ${model.maxInputTokens} maximum`);
    const response = await consentGuard.sendRequest(model, prompt, token);
    let text = "";
    for await (const part of response.text) {
      // VS Code does not always pass a cancellation on to a model that has begun to answer.
      if (token.isCancellationRequested) throw new vscode.CancellationError();
      text += part;
    }
    return { text };
  } catch (error) {
    throw new ResponseError(LSPErrorCodes.RequestFailed, errorMessage(error));
  }
}
