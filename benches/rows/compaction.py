"""Both kinds of compaction, against the two peers."""

import json
from collections.abc import Iterator
from statistics import median
from typing import Any

from bench import Bench
from client import Client
from session import Message, Session
from table import Row, Skipped, milliseconds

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
    def measure(method: str, repeat: int, **params: Any) -> float:
        # A new conversation each time, so that no repeat gains from the one before.
        conversation = f"{method}-{repeat}"
        server.request("conversation/append", conversation=conversation, messages=messages)
        reply = server.timed(method, conversation=conversation, **params)
        assert reply.result["tokensAfter"] < reply.result["tokensBefore"] / 2
        return reply.seconds

    file, rounds = bench.scratch / "messages.json", []
    with bench.server() as server:
        messages = full_context(server, "first")
        file.write_text(json.dumps(messages))
        # The three take turns, so that a change in the machine's speed meets them alike.
        for repeat in range(REPEATS):
            ours = measure("compaction/microcompact", repeat, ageSecs=0), measure("compaction/run", repeat)
            rounds.append((*ours, float(bench.peer("clear_tool_uses.py", file, str(REPEATS)).output)))
    micro, full, peer = (milliseconds(median(seconds)) for seconds in zip(*rounds, strict=True))
    yield Row(f"Microcompaction, 175k tokens in {len(messages)} messages", micro, "`ClearToolUsesEdit`", peer, 1)
    yield Row("Built-in full compaction of the same", full, "`ClearToolUsesEdit`", peer, 1.5)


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
    yield Row(what, measured, f"cozempic, whole process ({in_calls} in its two calls)", peer, 0.2)
