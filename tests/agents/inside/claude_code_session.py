"""Claude Code as one long-running process, which takes prompts and commands as JSON lines."""

import json
import os
import queue
import signal
import subprocess
import threading
from pathlib import Path

from harness import PATIENCE_SECS, Terminal, Trial, wait_for
from scripted_model import Json, Request


class Session:
    def __init__(self, trial: Trial, *arguments: str) -> None:
        self._trial = trial
        self._arriving: queue.Queue[Json | None] = queue.Queue()
        self.events: list[Json] = []
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        self._process = subprocess.Popen(
            [program(trial), "-p", *streams, "--permission-mode", "default", "--allowedTools", "Bash", *arguments],
            cwd=trial.agent.workspace,
            env=trial.agent.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        trial.cleanup.callback(self.kill)
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def id(self) -> str:
        return next(event["session_id"] for event in reversed(self.events) if event.get("subtype") == "init")

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def transcript(self) -> Path:
        pattern = f".claude/projects/*/{self.id}.jsonl"
        return wait_for("the transcript", lambda: next(self._trial.agent.home.glob(pattern), None))

    @property
    def shown(self) -> str:
        """What our adapter and the commands told the user."""
        lines = [event for event in self.events if event.get("subtype") == "ui_log" or event["type"] == "result"]
        return "\n".join(event.get("text") or event.get("result") or "" for event in lines)

    def send(self, text: str) -> list[Request]:
        """Returns the requests that reached the model until the prompt or command was done."""
        before = len(self._trial.model.requests)
        self.start(text)
        self.wait_for(type="result")
        return self._trial.model.requests[before:]

    def start(self, text: str) -> None:
        self._write({"type": "user", "message": {"role": "user", "content": text}})

    def set_permission_mode(self, mode: str) -> None:
        request = {"subtype": "set_permission_mode", "mode": mode}
        self._write({"type": "control_request", "request_id": mode, "request": request})
        self.wait_for(type="control_response")

    def wait_until_written(self) -> None:
        """Claude Code reports a message some time before it writes it."""
        last = next(event["uuid"] for event in reversed(self.events) if event["type"] in ("user", "assistant"))
        wait_for("the last message", lambda: last in self.transcript.read_text())

    def wait_for(self, **fields: str) -> Json:
        while event := self._arriving.get(timeout=PATIENCE_SECS):
            self.events.append(event)
            if fields.items() <= event.items():
                return event
        raise AssertionError(f"Claude Code ended before {fields}; its last events were {self.events[-3:]}")

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait(PATIENCE_SECS)

    def kill(self) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _write(self, message: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message) + "\n")
        self._process.stdin.flush()

    def _receive(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._arriving.put(json.loads(line))
        self._arriving.put(None)


def program(trial: Trial) -> str:
    return trial.agent.command([], "")[0]


def open_terminal(trial: Trial) -> Terminal:
    """The terminal interface, past the questions of a first start. It asks before it uses any tool but the shell."""
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [trial.agent.environment["ANTHROPIC_API_KEY"]]},
        "projects": {str(trial.agent.workspace): {"hasTrustDialogAccepted": True}},
    }
    trial.agent.write(".claude.json", json.dumps(answers))
    # Without a name, it would ask the model for one, and take a scripted answer for that.
    arguments = ["--name", "Harvest", "--permission-mode", "default", "--allowedTools", "Bash"]
    terminal = trial.terminal([program(trial), *arguments])
    terminal.wait_for("0 pins")
    return terminal
