import type * as vscode from "vscode";
import type { Controller } from "./controller";
import type { Format, Usage } from "./protocol";

export interface ConversationOptions {
  /** Default: `openai`. */
  format?: Format;
  /** Default: the first workspace folder. */
  workspace?: vscode.Uri;
}

export interface Conversation {
  /** Takes the whole history and returns what to send to the model, compacted if that was due. */
  context<Message>(messages: Message[], token?: vscode.CancellationToken): Promise<Message[]>;
  /** Takes the whole history, with the provider's usage object for its last reply. */
  sync(messages: unknown[], usage?: object): Promise<Usage>;
  /** Any request of the protocol, about this conversation. */
  request<Result>(method: string, params?: object, token?: vscode.CancellationToken): Promise<Result>;
}

/** What `activate` returns to other extensions. */
export interface Api {
  readonly version: 1;
  conversation(name: string, options?: ConversationOptions): Conversation;
  readonly onDidChangeUsage: vscode.Event<Usage>;
}

export function createApi({ server, usageChanged }: Controller): Api {
  return {
    version: 1,
    onDidChangeUsage: usageChanged.event,
    conversation(conversation, { format, workspace } = {}) {
      const request: Conversation["request"] = (method, params, token) =>
        server.request(method, { ...params, workspace: workspace?.toString(), conversation }, token);
      const sync: Conversation["sync"] = async (messages, usage) =>
        (await request<{ usage: Usage }>("conversation/sync", { messages, format, usage })).usage;
      return {
        request,
        sync,
        async context<Message>(messages: Message[], token?: vscode.CancellationToken) {
          await sync(messages);
          return (await request<{ messages: Message[] }>("conversation/context", {}, token)).messages;
        },
      };
    },
  };
}
