import * as vscode from "vscode";
import type { Controller } from "../controller";
import type { RecallParams } from "../protocol";

/** Keeps one recalled message from filling the context of the model that asked. */
const PAGE_TOKENS = 4000;

/** Lets a chat model read the metered conversation's original messages. */
export function recallTool(controller: Controller): vscode.LanguageModelTool<RecallParams> {
  return {
    prepareInvocation: () => ({ invocationMessage: "Recalling from the conversation" }),
    async invoke({ input: { id, offset, query } }, token) {
      const usage = await controller.current();
      if (!usage) throw new Error("This workspace has no conversation to recall from.");
      const params = id ? { id, offset, maxTokens: PAGE_TOKENS } : { query };
      const result = await controller.server.ask("conversation/recall", usage, params, token);
      const text = JSON.stringify({ conversation: usage.description.title, ...result });
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    },
  };
}
