import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { userSetting } from "../configuration";
import type { Completion } from "../protocol";
import { textOf } from "../server/settings";
import { messageOf } from "../text";
import { pickModel } from "./pick";

/** Answers `compaction/complete` with one of VS Code's language models. */
export async function complete(
  { prompt, model: wanted }: Completion,
  token: vscode.CancellationToken,
): Promise<{ text: string }> {
  try {
    const isRequired = textOf(userSetting("compactModel")) !== undefined;
    const model = pickModel(await vscode.lm.selectChatModels(), wanted ?? undefined, isRequired);
    const size = await model.countTokens(prompt, token);
    // Some models drop the excess in silence. On this wording the server sends the history in parts.
    if (size > model.maxInputTokens)
      throw new Error(`prompt is too long: ${size} tokens > ${model.maxInputTokens} maximum`);
    const justification = "To summarise a conversation whose context is filling up.";
    const response = await model.sendRequest([vscode.LanguageModelChatMessage.User(prompt)], { justification }, token);
    let text = "";
    for await (const part of response.text) {
      // VS Code may not tell a model that has begun.
      if (token.isCancellationRequested) throw new vscode.CancellationError();
      text += part;
    }
    return { text };
  } catch (error) {
    throw new ResponseError(LSPErrorCodes.RequestFailed, messageOf(error));
  }
}
