"""Writes the invented session into a database as opencode would, so that a benchmark can add to it."""

import itertools
import json
import sqlite3
from pathlib import Path

from agent_files import Record, distinct_rounds

SESSION = "ses_1"
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, revert, time_updated);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated, data);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, time_updated, data);
CREATE TABLE event_sequence (aggregate_id TEXT PRIMARY KEY, seq);
CREATE INDEX messages_of_session ON message (session_id, time_created, id);
CREATE INDEX parts_of_message ON part (message_id, id);
INSERT INTO session VALUES ('{SESSION}', NULL, '/shop', 'The shop', NULL, 0);
INSERT INTO event_sequence VALUES ('{SESSION}', 0);
"""


class OpencodeDatabase:
    def __init__(self, path: Path) -> None:
        self.session_path = path / SESSION
        self._connection = sqlite3.connect(path)
        self._connection.executescript(SCHEMA)
        self._numbers = itertools.count(1)
        self._rounds = enumerate(itertools.cycle(distinct_rounds()), 1)

    def add_rounds(self, size: int) -> None:
        """Adds whole rounds of at least this many bytes, in one transaction."""
        with self._connection:
            while size > 0:
                number, work = next(self._rounds)
                if work.request:
                    size -= self._add({"role": "user"}, [{"type": "text", "text": work.request}])
                state = {"status": "completed", "input": work.arguments, "output": work.result}
                call = {"type": "tool", "tool": work.tool, "callID": f"call_{number}", "state": state}
                size -= self._add({"role": "assistant"}, [{"type": "text", "text": work.remark}, call])

    def close(self) -> None:
        self._connection.close()

    def _add(self, info: Record, parts: list[Record]) -> int:
        time = next(self._numbers)
        message, texts = f"msg_{time:08}", [json.dumps(part) for part in parts]
        data = json.dumps({**info, "time": {"created": time, "completed": time}})
        self._connection.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (message, SESSION, time, time, data))
        rows = [(f"{message}_{index}", message, time, text) for index, text in enumerate(texts)]
        self._connection.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", rows)
        self._connection.execute("UPDATE event_sequence SET seq = seq + 1")
        return len(data) + sum(map(len, texts))
