"""Finds the model requests in an agent's transcript, each with the size that pi's method predicts for it.

pi takes the last reply's reported total, and adds a token for every four characters of each newer message.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]
PICTURE_CHARACTERS = 4800


@dataclass
class Reply:
    line: int
    prompt: int = 0
    output: int = 0


@dataclass(frozen=True)
class Request:
    """It was sent when the file had `lines` lines."""

    lines: int
    reported: int
    by_pi: int


# A reply, the content of another message, or `None` for the agent's own compaction.
Event = Reply | list[Any] | str | None


def requests_in(lines: list[bytes]) -> Iterator[Request]:
    """Those that follow a report on the same context. For the others pi's method has no figure."""
    predicted = None
    for event in events(lines):
        if isinstance(event, Reply) and event.prompt:
            if predicted:
                yield Request(event.line, event.prompt, predicted)
            predicted = event.prompt + event.output
        elif event is None or isinstance(event, Reply):
            predicted = None
        elif predicted:
            predicted += math.ceil(characters(event) / 4)


def replies_after_compactions(lines: list[bytes]) -> Iterator[Reply]:
    """The first reply with a report after each of the agent's own compactions."""
    compacted = False
    for event in events(lines):
        if event is None:
            compacted = True
        elif compacted and isinstance(event, Reply) and event.prompt:
            compacted = False
            yield event


def events(lines: list[bytes]) -> list[Event]:
    """A reply's figures may come on a later line, so all are read first."""
    records = [json.loads(line) for line in lines]
    reader = {"session": pi, "session_meta": codex}.get(records[0]["type"], claude_code)
    return list(reader(records))


def characters(content: list[Any] | str) -> int:
    if isinstance(content, str):
        return len(content)
    return sum(
        PICTURE_CHARACTERS if "image" in block["type"] else characters(block.get("text") or block.get("content") or "")
        for block in content
    )


def pi(records: list[Record]) -> Iterator[Event]:
    for line, record in enumerate(records):
        message = record.get("message", {})
        if record["type"] == "compaction":
            yield None
        elif message.get("role") == "bashExecution":
            yield message["command"] + message["output"]
        elif message.get("role") != "assistant":
            yield message.get("content", "")
        elif message["stopReason"] not in ("aborted", "error"):
            usage = message["usage"]
            yield Reply(line, usage["input"] + usage["cacheRead"] + usage["cacheWrite"], usage["output"])


def claude_code(records: list[Record]) -> Iterator[Event]:
    replies: dict[str, Reply] = {}
    for line, record in enumerate(records):
        message = record.get("message", {})
        if record.get("isSidechain") or message.get("model") == "<synthetic>":
            continue
        if record.get("subtype") == "compact_boundary":
            yield None
        elif record["type"] == "user":
            yield message["content"]
        elif record["type"] == "assistant":
            if message["id"] not in replies:
                yield replies.setdefault(message["id"], Reply(line))
            reply, usage = replies[message["id"]], message["usage"]
            cached = usage.get("cache_creation_input_tokens", 0) + usage.get("cache_read_input_tokens", 0)
            reply.prompt, reply.output = usage["input_tokens"] + cached, usage["output_tokens"]


def codex(records: list[Record]) -> Iterator[Event]:
    unreported, last_usage = None, None
    for line, record in enumerate(records):
        item = record["payload"]
        if record["type"] == "compacted":
            unreported = None
            yield None
        elif item.get("type") == "token_count" and item.get("info"):
            usage = item["info"]["last_token_usage"]
            # Codex repeats its last figures.
            if unreported and usage != last_usage:
                unreported.prompt, unreported.output = usage["input_tokens"], usage["output_tokens"]
                unreported = None
            last_usage = usage
        elif record["type"] != "response_item":
            continue
        elif "output" in item or item.get("role") in ("user", "developer"):
            yield item.get("output", item.get("content"))
        elif not unreported:
            unreported = Reply(line)
            yield unreported
