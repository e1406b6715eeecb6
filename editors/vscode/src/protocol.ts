// The protocol's types are generated from the server's own, by packages/generate.

import type * as generated from "../../../packages/npm/src/protocol";

export type * from "../../../packages/npm/src/protocol";

/** Names a conversation in full. A request may leave either part out. */
export type ConversationAddress = generated.ConversationKey;

/** What a notice's action adds to the request of its command. */
export type ActionParams = generated.UndoParams & generated.SetupParams;

export type SizeChange = Pick<generated.HistoryEntry, "tokensBefore" | "tokensAfter">;

export function addressOf({ workspace, conversation }: ConversationAddress): ConversationAddress {
  return { workspace, conversation };
}

export function keyOf(address: ConversationAddress): string {
  return JSON.stringify(addressOf(address));
}

export function isAddress<Value>(value: Value): value is Value & ConversationAddress {
  return typeof value === "object" && value !== null && "workspace" in value && "conversation" in value;
}
