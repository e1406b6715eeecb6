import * as vscode from "vscode";
import type { RecallQuery } from "../protocol";
import type { Session } from "../session";
import { titleOf } from "../wording";

/** Keeps one recalled message from filling the context of the model that asked. */
const PAGE_TOKENS = 4000;

/** Lets a chat model read the metered conversation's original messages. */
export function recallTool(session: Session): vscode.LanguageModelTool<RecallQuery> {
  return {
    prepareInvocation: () => ({ invocationMessage: "Recalling from the conversation" }),
    async invoke({ input: { id, offset, query } }, token) {
      const usage = await session.current();
      if (!usage) throw new Error("This workspace has no conversation to recall from.");
      const params = id ? { id, offset, maxTokens: PAGE_TOKENS } : { query };
      const result = await session.server.ask("conversation/recall", usage, params, token);
      const text = JSON.stringify({ conversation: titleOf(usage), ...result });
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    },
  };
}
