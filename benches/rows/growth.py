"""What months of use cost: long files, chains of forks, and many sessions."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from agent_files import AGENTS, Pi, Transcript
from bench import Bench
from client import Client
from opencode_database import OpencodeDatabase
from table import Row, megabytes, milliseconds

SMALL, LARGE = 1_000_000, 100_000_000
CONTEXT_BYTES = 500_000
BURSTS, BURST = 10, 20
FORKS, BYTES_BETWEEN_FORKS = 30, 400_000
FEW_SESSIONS, MANY_SESSIONS, SESSION_BYTES = 8, 200, 1_000_000


def one_new_line(bench: Bench) -> Iterator[Row]:
    for agent in AGENTS:
        for is_used in (False, True):
            with ExitStack() as servers:
                followed = [follow(bench, servers, agent, size, is_used) for size in (SMALL, LARGE)]
                seconds = [0.0, 0.0]
                # The sizes take turns, so that a change in the machine's speed meets them alike.
                for index, (server, transcript) in list(enumerate(followed)) * BURSTS:
                    seconds[index] += add_lines(server, transcript, is_used)
                small, large = (milliseconds(total / BURSTS / BURST) for total in seconds)
                what = (
                    "The same with compactions, a pin and a pending fork"
                    if is_used
                    else f"One new line of {agent.name}"
                )
                yield Row(f"{what}, at 100 MB", large, "at 1 MB", small, 2)
                if is_used and agent is AGENTS[-1]:
                    small, large = (milliseconds(add_compaction(*pair)) for pair in followed)
                    yield Row("A line with the agent's own compaction, at 100 MB", large, "at 1 MB", small, None)
            shutil.rmtree(bench.scratch / "store", ignore_errors=True)
    small, large = (milliseconds(add_opencode_messages(bench, size)) for size in (SMALL, LARGE))
    yield Row("One new message of opencode, at 100 MB", large, "at 1 MB", small, None)


def follow(
    bench: Bench, servers: ExitStack, agent: type[Transcript], size: int, is_used: bool
) -> tuple[Client, Transcript]:
    # Each file has a folder of its own, since a server is woken by every file in the folder that it watches.
    transcript = agent(bench.scratch / str(size) / "session.jsonl", bench.scratch)
    for _ in range(size // CONTEXT_BYTES - 1):
        transcript.add_rounds(CONTEXT_BYTES)
        if is_used:
            transcript.add_compaction()
    transcript.add_rounds(CONTEXT_BYTES)
    server = servers.enter_context(bench.server(store=f"store/{size}"))
    usage = server.request("conversation/import", conversation="default", path=str(transcript.path), follow=True)
    assert (usage["compactions"] > 0) == is_used
    if is_used:
        server.request("conversation/pin", text="Never change the public fields.")
        assert server.request("compaction/run", keepRecentTokens=2000)["status"] == "compacted"
    return server, transcript


def add_lines(server: Client, transcript: Transcript, has_fork: bool) -> float:
    before = server.request("conversation/usage")
    start = server.processor_seconds()
    for _ in range(BURST):
        transcript.add_line()
        usage = server.request("conversation/usage")
    seconds = server.processor_seconds() - start
    assert usage["usedTokens"] != before["usedTokens"] and ("pendingFork" in usage) == has_fork
    return seconds


def add_compaction(server: Client, transcript: Transcript) -> float:
    transcript.add_rounds(1)
    before = server.request("conversation/usage")
    start = server.processor_seconds()
    transcript.add_compaction()
    assert server.request("conversation/usage")["compactions"] == before["compactions"] + 1
    return server.processor_seconds() - start


def add_opencode_messages(bench: Bench, size: int) -> float:
    with closing(OpencodeDatabase(bench.scratch / f"opencode-{size}.db")) as database, bench.server() as server:
        database.add_rounds(size)
        path = str(database.session_path)
        before = server.request("conversation/import", conversation=path, path=path, follow=True)
        start = server.processor_seconds()
        for _ in range(BURST):
            database.add_rounds(1)
            usage = server.request("conversation/usage", conversation=path)
        assert usage["usedTokens"] > before["usedTokens"]
        return (server.processor_seconds() - start) / BURST


def chain_of_forks(bench: Bench) -> Iterator[Row]:
    for agent in AGENTS:
        transcript, size = agent(bench.scratch / "first.jsonl", bench.scratch), 0
        for _ in range(FORKS):
            transcript.add_rounds(BYTES_BETWEEN_FORKS)
            size += transcript.path.stat().st_size
            fork = json.loads(bench.command("compact", transcript.path, "--fork", "--json").output)["path"]
            transcript.continue_in(Path(fork))
        size += transcript.path.stat().st_size
        assert b"shop/" in bench.command("recall", transcript.path, "m3").output
        stored = sum(file.stat().st_size for file in (bench.scratch / "store").rglob("*") if file.is_file())
        what = f"The store after {FORKS} forks in a chain of {agent.name}"
        yield Row(what, megabytes(stored), "the transcripts", megabytes(size), 1.5)
        shutil.rmtree(bench.scratch / "store")


def many_sessions(bench: Bench) -> Iterator[Row]:
    project = bench.scratch / "project"
    project.mkdir()
    folder = bench.scratch / ".pi/agent/sessions" / f"-{str(project).replace('/', '-')}--"
    folder.mkdir(parents=True)
    resident = {}
    with bench.server({"followTranscripts": True}, folder=project) as server:
        for count in range(1, MANY_SESSIONS + 1):
            transcript = Pi(bench.scratch / "next.jsonl", project)
            transcript.add_rounds(SESSION_BYTES)
            server.wait_for_usage(transcript.path.rename(folder / f"{count}.jsonl"))
            if count in (FEW_SESSIONS, MANY_SESSIONS):
                assert len(server.request("conversation/list")["conversations"]) == count
                resident[count] = megabytes(server.resident_bytes())
    what = f"Memory after following {MANY_SESSIONS} sessions of 1 MB"
    yield Row(what, resident[MANY_SESSIONS], f"after {FEW_SESSIONS}", resident[FEW_SESSIONS], 2)
