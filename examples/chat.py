"""A chat in the terminal that never outgrows the model's window. The next run goes on where this one ended.

It needs the package `anthropic`, ANTHROPIC_API_KEY, and compaction-ls on PATH: python chat.py
"""

import json
import os
import subprocess
import sys
from typing import Any

import anthropic

MODEL = os.environ.get("MODEL", "claude-sonnet-4-6")
CONTEXT_WINDOW, MAX_TOKENS = int(os.environ.get("CONTEXT_WINDOW", "200000")), 2_000

claude = anthropic.Anthropic()
server = subprocess.Popen(["compaction-ls", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def request(method: str, **params: Any) -> Any:
    """Sends one request, and passes over the notifications that come before its reply."""
    params["conversation"] = "anthropic-example"
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()
    while header := server.stdout.readline():
        server.stdout.readline()
        message = json.loads(server.stdout.read(int(header.split(b":")[1])))
        if "method" not in message:
            return message["result"] if "result" in message else sys.exit(message["error"]["message"])
    sys.exit("compaction-ls has ended.")


request("initialize", capabilities={})
request("conversation/update", model=MODEL, contextWindow=CONTEXT_WINDOW, maxOutputTokens=MAX_TOKENS)
for line in filter(None, map(str.strip, sys.stdin)):
    request("conversation/append", format="anthropic", messages=[{"role": "user", "content": line}])
    context = request("conversation/context")  # If a compaction is due, this waits for it.
    sys.stderr.writelines(f"{warning}\n" for warning in context["warnings"])

    with claude.messages.stream(model=MODEL, max_tokens=MAX_TOKENS, messages=context["messages"]) as stream:
        for text in stream.text_stream:
            print(text, end="", flush=True)
        reply = stream.get_final_message().to_dict()

    # The provider's own count keeps the meter exact.
    messages = [{"role": "assistant", "content": reply["content"]}]
    now = request("conversation/append", messages=messages, usage=reply["usage"], generation=context["generation"])
    print(f"\n[{now['usage']['percent']}% of the window, {now['usage']['compactions']} compactions]")
