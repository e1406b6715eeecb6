// A chat in the terminal that never outgrows the model's window. The next run goes on where this one ended.
// It needs the packages `openai` and `compaction-ls`, OPENAI_API_KEY, and Node 22.18 or later: node chat.mts

import { createInterface } from "node:readline";
import { Client } from "compaction-ls";
import OpenAI from "openai";

const model = process.env.MODEL ?? "gpt-5.4";
const contextWindow = Number(process.env.CONTEXT_WINDOW ?? 128_000);
const maxOutputTokens = 2_000;
const conversation = "openai-example";

const openai = new OpenAI();
const client = await Client.start({ workspace: process.cwd() });
try {
  await client.request("conversation/update", {
    conversation,
    model,
    contextWindow,
    maxOutputTokens,
  });
  for await (const line of createInterface({ input: process.stdin })) {
    if (!line.trim()) continue;
    await client.request("conversation/append", {
      conversation,
      messages: [{ role: "user", content: line }],
    });

    // If a compaction is due, this waits for it.
    const { messages, generation, warnings } = await client.request(
      "conversation/context",
      { conversation },
    );
    for (const warning of warnings) console.warn(warning);

    const stream = openai.chat.completions.stream({
      model,
      messages: messages as OpenAI.ChatCompletionMessageParam[],
      max_completion_tokens: maxOutputTokens,
      stream_options: { include_usage: true },
    });
    stream.on("content", (text) => process.stdout.write(text));
    const { choices, usage } = await stream.finalChatCompletion();

    // The provider's own count keeps the meter exact.
    const reply = {
      role: "assistant",
      content: choices[0]?.message.content ?? "",
    };
    const now = await client.request("conversation/append", {
      conversation,
      messages: [reply],
      usage,
      generation,
    });
    console.log(
      `\n[${now.usage.percent}% of the window, ${now.usage.compactions} compactions]`,
    );
  }
} finally {
  await client.stop();
}
