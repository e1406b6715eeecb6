"""A running pi, driven through its RPC mode, which raises the same events as its terminal interface."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from harness import PATIENCE_SECS, Trial
from scripted_model import Request

Json = dict[str, Any]


class PiSession:
    def __init__(self, trial: Trial, *arguments: str) -> None:
        self._model = trial.model
        self.notices: list[str] = []
        self.status = ""
        self._records: queue.Queue[Json] = queue.Queue()
        program = trial.agent.command([], "")[0]
        self._process = subprocess.Popen(
            [program, "--mode", "rpc", *arguments],
            cwd=trial.agent.workspace,
            env=trial.agent.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        trial.cleanup.callback(self.close)
        threading.Thread(target=self._read, daemon=True).start()

    def call(self, kind: str, **fields: Any) -> Any:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self._process.stdin.flush()
        response = self._wait(lambda record: record["type"] == "response")
        assert response["success"], response
        return response.get("data")

    def say(self, text: str) -> list[Request]:
        """Sends a prompt or a command, and returns the requests that it led to."""
        before = len(self._model.requests)
        if self.call("prompt", message=text)["disposition"] != "handled":
            self.wait_until_settled()
        return self._model.requests[before:]

    def wait_until_settled(self) -> None:
        self._wait(lambda record: record["type"] == "agent_settled")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    @property
    def pid(self) -> int:
        return self._process.pid

    def compact(self, **fields: Any) -> list[Request]:
        before = len(self._model.requests)
        self.call("compact", **fields)
        return self._model.requests[before:]

    @property
    def transcript(self) -> str:
        return str(self.call("get_state")["sessionFile"])

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            record = json.loads(line)
            if record.get("method") == "notify":
                self.notices.append(record["message"])
            elif record.get("method") == "setStatus":
                self.status = record["statusText"]
            self._records.put(record)

    def _wait(self, fits: Callable[[Json], bool]) -> Json:
        while not fits(record := self._records.get(timeout=PATIENCE_SECS)):
            assert record["type"] != "extension_error", record
        return record
