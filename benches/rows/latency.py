"""Round trips to a running server."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median

from bench import Bench
from client import Client
from session import Session
from table import Row, milliseconds, percentile

from rows.compaction import full_context

METHOD_NOT_FOUND = -32601
BURSTS, BURST = 40, 25
BUSY_SAMPLES = 5000
SCHEMA_FILES = [Path(__file__).parents[2] / "src/store" / name for name in ("schema.sql", "version_2.sql")]
ENTRY_BYTES = 180


def append(bench: Bench) -> Iterator[Row]:
    session = Session()
    nothing: list[float] = []
    short: list[float] = []
    long: list[float] = []
    commits: list[float] = []
    with bench.server() as server, closing(bare_store(bench)) as store:
        fill(server, session, "long", 100_000)
        for burst in range(BURSTS):
            fill(server, session, f"short-{burst}", 1000)
        # They take turns, so that a change in the machine's load meets them alike.
        for burst in range(BURSTS):
            nothing += [do_nothing(server) for _ in range(BURST)]
            short += [append_2_kb(server, session, f"short-{burst}") for _ in range(BURST)]
            long += [append_2_kb(server, session, "long") for _ in range(BURST)]
            commits += [commit_2_kb(store, session, burst * BURST + step) for step in range(BURST)]
    at_1000 = milliseconds(median(short))
    what = f"Append 2 KB, stored (SQLite's commit alone: {milliseconds(median(commits))})"
    yield Row(what, at_1000, "a request that does nothing", milliseconds(median(nothing)), None)
    yield Row("The same at 100,000 messages", milliseconds(median(long)), "at 1,000", at_1000, 1.2)


def fill(server: Client, session: Session, conversation: str, count: int) -> None:
    messages = session.messages()
    for _ in range(count // 500):
        server.request("conversation/append", conversation=conversation, messages=list(islice(messages, 500)))


def do_nothing(server: Client) -> float:
    reply = server.timed("benchmark/nothing")
    assert reply.message["error"]["code"] == METHOD_NOT_FOUND
    return reply.seconds


def text_of_2_kb(session: Session) -> str:
    return session.code(90)[:2048]


def append_2_kb(server: Client, session: Session, conversation: str) -> float:
    message = {"role": "assistant", "content": text_of_2_kb(session)}
    reply = server.timed("conversation/append", conversation=conversation, messages=[message])
    assert len(reply.result["ids"]) == 1
    return reply.seconds


def bare_store(bench: Bench) -> sqlite3.Connection:
    """The server's tables and its durability, without the server."""
    store = sqlite3.connect(bench.scratch / "bare.sqlite3", isolation_level=None)
    schema = "".join(file.read_text() for file in SCHEMA_FILES)
    store.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {schema}")
    return store


def commit_2_kb(store: sqlite3.Connection, session: Session, number: int) -> float:
    text = text_of_2_kb(session)
    start = time.perf_counter()
    store.execute("BEGIN IMMEDIATE")
    store.execute("INSERT INTO entries VALUES (1, ?, 0, NULL, ?, NULL)", (number, text[:ENTRY_BYTES]))
    store.execute("INSERT INTO messages VALUES (1, ?, '', ?, NULL)", (number, text))
    store.execute("COMMIT")
    return time.perf_counter() - start


def usage_while_compacting(bench: Bench) -> Iterator[Row]:
    def usage() -> float:
        reply = server.timed("conversation/usage", conversation="watched")
        assert reply.result["usedTokens"] > 0
        return reply.seconds

    idle: list[float] = []
    busy: list[float] = []
    with bench.server() as server:
        server.request("conversation/append", conversation="watched", messages=full_context(server, "compacted"))
        while len(busy) < BUSY_SAMPLES:
            idle += [usage() for _ in range(BURST)]
            run = server.send("compaction/run", conversation="compacted")
            while not (outcome := server.result_of(run)):
                busy.append(usage())
            assert outcome["status"] == "compacted"
            server.request("compaction/undo", conversation="compacted")
    slow = milliseconds(percentile(busy, 99))
    yield Row("`usage` while another compacts, 99th percentile", slow, "idle median", milliseconds(median(idle)), None)
