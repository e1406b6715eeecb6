"""A running Codex, driven through the app server that its terminal interface and its editor extension use."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from harness import PATIENCE_SECS, Trial
from scripted_model import Request

Json = dict[str, Any]


class CodexServer:
    def __init__(self, trial: Trial) -> None:
        self.model, self._workspace = trial.model, str(trial.agent.workspace)
        # What the user is shown of each hook that has run.
        self.hook_runs: list[Json] = []
        self._messages: queue.Queue[Json] = queue.Queue()
        self._process = subprocess.Popen(
            [trial.agent.command([], "")[0], "app-server"],
            cwd=trial.agent.workspace,
            env=trial.agent.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        trial.cleanup.callback(self.close)
        threading.Thread(target=self._read, daemon=True).start()
        self.call("initialize", clientInfo={"name": "scenario", "version": "1"})

    def call(self, method: str, **params: Any) -> Any:
        self._send(method, params)
        response = self._wait(lambda message: "method" not in message)
        assert "result" in response, response
        return response["result"]

    def hooks(self) -> list[Json]:
        return list(self.call("hooks/list", cwds=[self._workspace])["data"][0]["hooks"])

    def set_hook_state(self, state: Json) -> None:
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self.call("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def trust_hooks(self) -> None:
        """Does what the terminal interface does when the user trusts all hooks."""
        self.set_hook_state({hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()})

    def start(self) -> "CodexThread":
        return CodexThread(self, self.call("thread/start", cwd=self._workspace)["thread"])

    def resume(self, thread: "CodexThread") -> "CodexThread":
        return CodexThread(self, self.call("thread/resume", threadId=thread.id)["thread"])

    def run_turn(self, method: str, thread_id: str, **params: Any) -> list[Request]:
        """Returns the requests that the turn led to."""
        before = len(self.model.requests)
        self.call(method, threadId=thread_id, **params)
        self._wait(
            lambda message: message.get("method") == "turn/completed" and message["params"]["threadId"] == thread_id
        )
        return self.model.requests[before:]

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _send(self, method: str, params: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"id": 1, "method": method, "params": params}).encode() + b"\n")
        self._process.stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            message = json.loads(line)
            if message.get("method") == "hook/completed":
                self.hook_runs.append(message["params"]["run"])
            self._messages.put(message)

    def _wait(self, fits: Callable[[Json], bool]) -> Json:
        while not fits(message := self._messages.get(timeout=PATIENCE_SECS)):
            assert not ("id" in message and "method" in message), f"Codex asked the user: {message}"
        return message


class CodexThread:
    """One session. A server can run several at once."""

    def __init__(self, server: CodexServer, thread: Json) -> None:
        self.server, self.id, self.transcript = server, str(thread["id"]), str(thread["path"])

    def say(self, text: str) -> list[Request]:
        return self.server.run_turn("turn/start", self.id, input=[{"type": "text", "text": text}])

    def compact(self) -> list[Request]:
        return self.server.run_turn("thread/compact/start", self.id)

    def shown(self, event: str) -> str:
        """What the latest hook of this event told the user."""
        run = next(run for run in reversed(self.server.hook_runs) if run["eventName"] == event)
        return "\n".join(entry["text"] for entry in run["entries"] if entry["kind"] != "context")
