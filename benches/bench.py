"""Starts the binary and the peers, each with a scratch home and nothing of the caller's environment."""

import os
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from client import Client

PEER_SWITCHES = {"COZEMPIC_NO_GLOBAL_INIT": "1", "COZEMPIC_NO_AUTO_UPDATE": "1", "COZEMPIC_NO_TELEMETRY": "1"}


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: bytes


@dataclass(frozen=True)
class Bench:
    binary: Path
    scratch: Path
    corpus: Path | None

    def server(
        self, settings: dict[str, Any] | None = None, store: str = "store", folder: Path | None = None
    ) -> Client:
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        started, process = spawn([self.binary], self._environment(store), {0: their_input, 1: their_output})
        return Client(process, our_output, our_input, started, {"autoCompact": False, **(settings or {})}, folder)

    def command(self, *arguments: str | Path) -> Finished:
        return run([self.binary, *arguments], self._environment("store"))

    def peer(self, script: str, *arguments: str | Path) -> Finished:
        path = Path(__file__).parent / "peers" / script
        return run([sys.executable, path, *arguments], {"HOME": str(self.scratch), **PEER_SWITCHES})

    def _environment(self, store: str) -> dict[str, str]:
        return {"HOME": str(self.scratch), "COMPACTION_LS_HOME": str(self.scratch / store)}


def run(command: Sequence[str | Path], environment: dict[str, str]) -> Finished:
    our_input, their_output = os.pipe()
    with open(our_input, "rb", buffering=0) as pipe:
        started, process = spawn(command, environment, {1: their_output})
        output = pipe.readall()
        _, status, usage = os.wait4(process, 0)
        seconds = time.perf_counter() - started
    if status:
        raise RuntimeError(f"{command[0]} {command[1]} failed")
    return Finished(seconds, usage.ru_maxrss * 1024, output)


def spawn(command: Sequence[str | Path], environment: dict[str, str], streams: dict[int, int]) -> tuple[float, int]:
    """The time of the start, and the process. `subprocess` would add its own time to both sides of a ratio."""
    actions = [(os.POSIX_SPAWN_DUP2, pipe, stream) for stream, pipe in streams.items()]
    words = [str(word) for word in command]
    started = time.perf_counter()
    process = os.posix_spawn(words[0], words, environment, file_actions=actions)
    for pipe in streams.values():
        os.close(pipe)
    return started, process
