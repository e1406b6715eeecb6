import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { summaryBy } from "./summary";

/** A Chat Completions server on loopback, which records what it is sent. */
export async function mockProvider() {
  const requests: { key: string | undefined; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push({ key: request.headers.authorization, body });
      const choices = [{ delta: { content: summaryBy("The API's model") } }, { delta: {}, finish_reason: "stop" }];
      const events = [...choices.map((choice) => JSON.stringify({ choices: [{ index: 0, ...choice }] })), "[DONE]"];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(events.map((event) => `data: ${event}\n\n`).join(""));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { requests, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}
