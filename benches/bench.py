"""Starts the binary and the peers, each with a scratch home and nothing of the caller's environment."""

import json
import os
import subprocess
import sys
import time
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

    def server(self, settings: dict[str, Any] | None = None, store: str = "store") -> Client:
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        started, process = self._spawn([], store, {0: their_input, 1: their_output})
        return Client(process, our_output, our_input, started, {"autoCompact": False, **(settings or {})})

    def command(self, *arguments: str | Path, store: str = "store") -> Finished:
        our_input, their_output = os.pipe()
        with open(our_input, "rb", buffering=0) as pipe:
            started, process = self._spawn([str(argument) for argument in arguments], store, {1: their_output})
            output = pipe.readall()
            _, status, usage = os.wait4(process, 0)
            seconds = time.perf_counter() - started
        if status:
            raise RuntimeError(f"compaction-ls {arguments[0]} failed")
        return Finished(seconds, usage.ru_maxrss * 1024, output)

    def peer(self, script: str, file: Path, repeats: int) -> list[float]:
        """The seconds that each repeat took, as the peer's own process timed it."""
        command = [sys.executable, str(Path(__file__).parent / "peers" / script), str(file), str(repeats)]
        environment = {"HOME": str(self.scratch), **PEER_SWITCHES}
        seconds: list[float] = json.loads(subprocess.check_output(command, env=environment, cwd=self.scratch))
        return seconds

    def _spawn(self, arguments: list[str], store: str, streams: dict[int, int]) -> tuple[float, int]:
        """The time of the start, and the process. `subprocess` would add its own time to both sides of a ratio."""
        environment = {"HOME": str(self.scratch), "COMPACTION_LS_HOME": str(self.scratch / store)}
        actions = [(os.POSIX_SPAWN_DUP2, pipe, stream) for stream, pipe in streams.items()]
        command = [str(self.binary), *arguments]
        started = time.perf_counter()
        process = os.posix_spawn(command[0], command, environment, file_actions=actions)
        for pipe in streams.values():
            os.close(pipe)
        return started, process
