"""Makes a session that a real agent has begun as long as a benchmark needs, in that agent's own format."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from session import Message, Round, Session

FULL_TOKENS = 200_000
# The scripted model reports sizes by the same rule.
BYTES_PER_TOKEN = 4
SUMMARY = "The shop's code was read, edited and tested."


class GrowingTranscript(ABC):
    """New records take the fields that do not matter here from the records that the agent wrote itself."""

    pattern: str

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: list[Message] = [json.loads(line) for line in self.path.read_text().splitlines()]
        self.tokens = 0
        self._session = Session()

    def fill_context(self, tokens: int = FULL_TOKENS) -> None:
        with self.path.open("a") as file:
            while self.tokens < tokens:
                work = self._session.round()
                self.tokens += len(work.remark + json.dumps(work.arguments) + work.result) // BYTES_PER_TOKEN
                file.writelines(map(line, self.records_of(work)))

    def grow_to(self, size: int) -> None:
        """The agent compacts whenever the context is full. In the end the context is a quarter full."""
        while self.path.stat().st_size < size:
            self.fill_context()
            with self.path.open("a") as file:
                file.writelines(map(line, self.compaction()))
            self.tokens = 0
        self.fill_context(FULL_TOKENS // 4)

    @abstractmethod
    def records_of(self, work: Round) -> Iterator[Message]: ...

    @abstractmethod
    def compaction(self) -> Iterator[Message]: ...


def line(record: Message) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


class PiTranscript(GrowingTranscript):
    pattern = ".pi/agent/sessions/*/*.jsonl"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._reply = next(entry for entry in reversed(self.written) if entry["type"] == "message")
        self._leaf = self.written[-1]["id"]

    def records_of(self, work: Round) -> Iterator[Message]:
        reply = self._reply["message"]
        usage = {**reply["usage"], "input": 0, "cacheRead": self.tokens, "totalTokens": self.tokens}
        for message in work.pi():
            known = {**reply, "usage": usage} if message["role"] == "assistant" else {"timestamp": reply["timestamp"]}
            yield self._entry(type="message", message=known | message)

    def compaction(self) -> Iterator[Message]:
        yield self._entry(type="compaction", summary=SUMMARY, firstKeptEntryId="none", tokensBefore=self.tokens)

    def _entry(self, **fields: object) -> Message:
        parent, self._leaf = self._leaf, uuid.uuid4().hex
        return {"id": self._leaf, "parentId": parent, "timestamp": self._reply["timestamp"], **fields}


class ClaudeCodeTranscript(GrowingTranscript):
    pattern = ".claude/projects/*/*.jsonl"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._reply = next(record for record in reversed(self.written) if record["type"] == "assistant")
        self._leaf = next(record["uuid"] for record in reversed(self.written) if "uuid" in record)

    def records_of(self, work: Round) -> Iterator[Message]:
        if work.request:
            yield self._record("user", message={"role": "user", "content": work.request})
        usage = {"input_tokens": 10, "cache_read_input_tokens": self.tokens, "output_tokens": 40}
        reply = {**self._reply["message"], "id": f"msg_{work.call_id}", "stop_reason": "tool_use", "usage": usage}
        names = {"path": "file_path", "oldText": "old_string", "newText": "new_string"}
        arguments = {names.get(name, name): value for name, value in work.arguments.items()}
        call = {"type": "tool_use", "id": work.call_id, "name": work.tool.title(), "input": arguments}
        for block in ({"type": "text", "text": work.remark}, call):
            yield self._record("assistant", message={**reply, "content": [block]})
        result = {"type": "tool_result", "tool_use_id": work.call_id, "content": work.result, "is_error": work.failed}
        # Claude Code keeps a second copy of each result, for display.
        yield self._record("user", message={"role": "user", "content": [result]}, toolUseResult=work.result)

    def compaction(self) -> Iterator[Message]:
        metadata = {"trigger": "auto", "preTokens": self.tokens}
        links = {"parentUuid": None, "logicalParentUuid": self._leaf}
        yield self._record("system", subtype="compact_boundary", compactMetadata=metadata) | links
        yield self._record("user", message={"role": "user", "content": SUMMARY}, isCompactSummary=True)

    def fill_context(self, tokens: int = FULL_TOKENS) -> None:
        super().fill_context(tokens)
        reply = {**self._reply["message"], "id": f"msg_{self._leaf}"}
        reply["usage"] = {"input_tokens": self.tokens, "output_tokens": 40}
        last = self._record("assistant", message=reply)
        # Claude Code resumes from the record that its last note of this kind names.
        leaf = {"type": "last-prompt", "leafUuid": last["uuid"], "sessionId": last["sessionId"]}
        with self.path.open("a") as file:
            file.writelines([line(last), line(leaf)])

    def _record(self, kind: str, **fields: object) -> Message:
        parent, self._leaf = self._leaf, str(uuid.uuid4())
        same = {name: self._reply[name] for name in ("isSidechain", "timestamp", "cwd", "sessionId", "version")}
        return {"parentUuid": parent, "type": kind, **fields, "uuid": self._leaf, **same}


class CodexTranscript(GrowingTranscript):
    pattern = ".codex/sessions/*/*/*/*.jsonl"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._ordinal = self.written[-1]["ordinal"]

    def records_of(self, work: Round) -> Iterator[Message]:
        call = {"type": "function_call", "name": work.tool, "arguments": json.dumps(work.arguments)}
        items = [
            *([self._message("user", work.request)] if work.request else []),
            self._message("assistant", work.remark),
            {**call, "call_id": work.call_id},
            {"type": "function_call_output", "call_id": work.call_id, "output": work.result},
        ]
        yield from (self._record("response_item", item) for item in items)

    def compaction(self) -> Iterator[Message]:
        yield self._record("compacted", {"message": SUMMARY, "replacement_history": [self._message("user", SUMMARY)]})

    def _message(self, role: str, text: str) -> Message:
        kind = "input_text" if role == "user" else "output_text"
        return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}

    def _record(self, kind: str, payload: Message) -> Message:
        self._ordinal += 1
        return {"timestamp": self.written[-1]["timestamp"], "ordinal": self._ordinal, "type": kind, "payload": payload}
