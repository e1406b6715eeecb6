"""Writes the invented session as each agent would record it, so that a benchmark can add to the file line by line."""

import itertools
import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from session import START_MS, Round, Session

Record = dict[str, Any]

TIMESTAMP = "2025-06-15T15:06:40.000Z"
SUMMARY = "The work so far, as the agent summarised it."
DISTINCT_ROUNDS = 1200


@cache
def distinct_rounds() -> list[Round]:
    """Inventing 100 MB would take longer than measuring it, so these are repeated, each time with new ids."""
    session = Session()
    return [session.round() for _ in range(DISTINCT_ROUNDS)]


class Transcript(ABC):
    name: str

    def __init__(self, path: Path, cwd: Path) -> None:
        self.path = path
        self._numbers = itertools.count(1)
        self._last_id: str | None = None
        self._prompt_tokens = 0
        self._lines = self._endless_lines()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(map(line_of, self._header(str(uuid.uuid4()), str(cwd)))))

    def add_rounds(self, size: int) -> None:
        """Adds whole rounds of at least this many bytes."""
        with self.path.open("a") as file:
            for line, ends_round in self._lines:
                size -= file.write(line)
                if size <= 0 and ends_round:
                    return

    def add_line(self) -> None:
        with self.path.open("a") as file:
            file.write(next(self._lines)[0])

    def add_compaction(self) -> None:
        with self.path.open("a") as file:
            file.writelines(map(line_of, self._compaction()))
        self._prompt_tokens = 0

    def continue_in(self, fork: Path) -> None:
        records = [json.loads(line) for line in fork.read_text().splitlines()]
        ids = [record.get("uuid") or record.get("id") for record in records]
        self.path, self._last_id, self._prompt_tokens = fork, next(filter(None, reversed(ids)), None), 0

    def _endless_lines(self) -> Iterator[tuple[str, bool]]:
        for number, template in enumerate(itertools.cycle(distinct_rounds()), 1):
            self._prompt_tokens += 300 + len(template.result) // 4
            records = self._round(replace(template, call_id=f"call_{number:012x}"))
            yield from ((line_of(record), record is records[-1]) for record in records)

    def _link(self) -> tuple[str | None, str]:
        """The id of the last record, and that of a new one."""
        parent, self._last_id = self._last_id, f"record-{next(self._numbers):08x}"
        return parent, self._last_id

    @abstractmethod
    def _header(self, session_id: str, cwd: str) -> list[Record]: ...

    @abstractmethod
    def _round(self, work: Round) -> list[Record]: ...

    @abstractmethod
    def _compaction(self) -> list[Record]: ...


def line_of(record: Record) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


class Pi(Transcript):
    name = "pi"

    def _header(self, session_id: str, cwd: str) -> list[Record]:
        return [{"type": "session", "version": 3, "id": session_id, "timestamp": TIMESTAMP, "cwd": cwd}]

    def _round(self, work: Round) -> list[Record]:
        *request, reply, result = work.pi()
        reply |= {"model": "claude-sonnet-4-5", "usage": {"input": self._prompt_tokens, "output": 90}}
        messages = [*request, reply, result]
        return [self._entry("message", message={**message, "timestamp": START_MS}) for message in messages]

    def _compaction(self) -> list[Record]:
        return [self._entry("compaction", summary=SUMMARY, tokensBefore=self._prompt_tokens)]

    def _entry(self, kind: str, **fields: Any) -> Record:
        parent, own = self._link()
        return {"type": kind, "id": own, "parentId": parent, "timestamp": TIMESTAMP, **fields}


class ClaudeCode(Transcript):
    name = "Claude Code"

    def _header(self, session_id: str, cwd: str) -> list[Record]:
        self._common = {"sessionId": session_id, "cwd": cwd, "timestamp": TIMESTAMP, "isSidechain": False}
        return []

    def _round(self, work: Round) -> list[Record]:
        def part_of_reply(block: Record) -> Record:
            usage = {"input_tokens": self._prompt_tokens, "output_tokens": 90}
            fields = {"id": f"msg_{work.call_id}", "role": "assistant", "model": "claude-sonnet-4-5", "usage": usage}
            return self._record("assistant", message={**fields, "content": [block]})

        result = {"type": "tool_result", "tool_use_id": work.call_id, "content": work.result, "is_error": work.failed}
        return [
            *([self._record("user", message={"role": "user", "content": work.request})] if work.request else []),
            part_of_reply({"type": "text", "text": work.remark}),
            part_of_reply({"type": "tool_use", "id": work.call_id, "name": work.tool, "input": work.arguments}),
            self._record("user", message={"role": "user", "content": [result]}),
        ]

    def _compaction(self) -> list[Record]:
        boundary = self._record("system", subtype="compact_boundary", logicalParentUuid=self._last_id, parentUuid=None)
        return [boundary, self._record("user", isCompactSummary=True, message={"role": "user", "content": SUMMARY})]

    def _record(self, kind: str, **fields: Any) -> Record:
        parent, own = self._link()
        return {"type": kind, "uuid": own, "parentUuid": parent, **self._common, **fields}


class Codex(Transcript):
    name = "Codex"

    def _header(self, session_id: str, cwd: str) -> list[Record]:
        return [
            self._record("session_meta", id=session_id, cwd=cwd, source="cli"),
            self._record("turn_context", cwd=cwd, model="gpt-5.4"),
        ]

    def _round(self, work: Round) -> list[Record]:
        def message(role: str, kind: str, text: str) -> Record:
            return self._record("response_item", type="message", role=role, content=[{"type": kind, "text": text}])

        call = {"call_id": work.call_id, "name": work.tool, "arguments": json.dumps(work.arguments)}
        usage = {"input_tokens": self._prompt_tokens, "output_tokens": 90}
        return [
            *([message("user", "input_text", work.request)] if work.request else []),
            message("assistant", "output_text", work.remark),
            self._record("response_item", type="function_call", **call),
            self._record("response_item", type="function_call_output", call_id=work.call_id, output=work.result),
            self._record("event_msg", type="token_count", info={"last_token_usage": usage}),
        ]

    def _compaction(self) -> list[Record]:
        return [self._record("compacted", message=SUMMARY)]

    def _record(self, kind: str, **payload: Any) -> Record:
        return {"timestamp": TIMESTAMP, "type": kind, "payload": payload}


AGENTS: list[type[Transcript]] = [Pi, ClaudeCode, Codex]
