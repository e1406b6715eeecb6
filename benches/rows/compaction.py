"""Both kinds of compaction, against the two peers."""

import json
from collections.abc import Iterator
from statistics import median
from typing import Any

from bench import Bench
from client import Client
from session import Message, Session
from table import Quantity, Row, Skipped, milliseconds

FULL_CONTEXT_TOKENS = 175_000
REPEATS = 21
TRANSCRIPT = "claude-code-compacted.jsonl"


def full_context(server: Client, conversation: str) -> list[Message]:
    """Fills a conversation to 175,000 tokens, and returns its messages."""
    messages = []
    for message in Session().messages():
        messages.append(message)
        usage = server.request("conversation/append", conversation=conversation, messages=[message])["usage"]
        if usage["usedTokens"] >= FULL_CONTEXT_TOKENS and message["role"] == "tool":
            break
    return messages


def in_server(bench: Bench) -> Iterator[Row]:
    def measure(method: str, **params: Any) -> Quantity:
        seconds = []
        # A new conversation each time, so that no repeat gains from the one before.
        for repeat in range(REPEATS):
            conversation = f"{method}-{repeat}"
            server.request("conversation/append", conversation=conversation, messages=messages)
            reply = server.timed(method, conversation=conversation, **params)
            assert reply.result["tokensAfter"] < reply.result["tokensBefore"] / 2
            seconds.append(reply.seconds)
        return milliseconds(median(seconds))

    with bench.server() as server:
        messages = full_context(server, "first")
        micro, full = measure("compaction/microcompact", ageSecs=0), measure("compaction/run")
    file = bench.scratch / "messages.json"
    file.write_text(json.dumps(messages))
    peer = milliseconds(float(bench.peer("clear_tool_uses.py", file, str(REPEATS)).output))
    yield Row(f"Microcompaction, 175k tokens in {len(messages)} messages", micro, "`ClearToolUsesEdit`", peer, 1)
    yield Row("Built-in full compaction of the same", full, "`ClearToolUsesEdit`", peer, 5)


def whole_process(bench: Bench) -> Iterator[Row | Skipped]:
    what = "`compact` on a real transcript, whole process"
    if not bench.corpus or not (file := bench.corpus / TRANSCRIPT).is_file():
        yield Skipped(what, f"COMPACTION_LS_CORPUS names no folder with {TRANSCRIPT}")
        return
    ours, theirs = [], []
    for _ in range(REPEATS):
        ours.append(bench.command("compact", file, "--json"))
        theirs.append(bench.peer("prescription.py", file))
    assert all(json.loads(run.output)["status"] == "compacted" for run in ours)
    measured, peer = (milliseconds(median(run.seconds for run in runs)) for runs in (ours, theirs))
    in_calls = milliseconds(median(float(run.output) for run in theirs))
    yield Row(what, measured, f"cozempic, whole process ({in_calls} in its two calls)", peer, 0.8)
