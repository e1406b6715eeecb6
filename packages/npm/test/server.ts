import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { Client, type ClientOptions } from "../src";

export const binary = process.env.COMPACTION_LS_BINARY ?? "";

/** A server whose home and workspace are a scratch folder, and which has nothing else of our environment. */
export async function start(t: TestContext, options: ClientOptions = {}): Promise<{ client: Client; home: string }> {
  const home = mkdtempSync(join(tmpdir(), "compaction-client-"));
  const client = await Client.start({ binary, workspace: home, env: { HOME: home }, ...options });
  t.after(async () => {
    await client.stop();
    rmSync(home, { recursive: true });
  });
  return { client, home };
}

/** A request, a long result of a tool, and a reply. */
export const exchange = [
  { role: "user", content: "Weigh the pears." },
  { role: "assistant", tool_calls: [{ id: "a", type: "function", function: { name: "bash", arguments: "{}" } }] },
  { role: "tool", tool_call_id: "a", content: "The crate holds sound pears.\n".repeat(900) },
  { role: "assistant", content: "They are weighed." },
];
