"""What a scenario works with: one real agent, the scripted model and our binary, all in a scratch home."""

import json
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from agents import Agent
from scripted_model import Request, ScriptedModel

PATIENCE_SECS = 60
# The agents' own PATH need not lead to it.
TMUX = shutil.which("tmux") or "tmux"
T = TypeVar("T")


def core(scenario: T) -> T:
    """Marks a scenario as one of the few that `--core` runs."""
    scenario.__dict__["is_core"] = True
    return scenario


def wait_for(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECS
    while not (found := look()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return found


class Terminal:
    """A program in a tmux server of its own."""

    def __init__(self, command: list[str], agent: Agent, socket: Path) -> None:
        self._agent, self._socket = agent, socket
        self._tmux("new-session", "-d", "-x", "140", "-y", "50", shlex.join(command))

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-J", "-S", "-200")

    def wait_for(self, text: str) -> str:
        try:
            return wait_for(repr(text), lambda: screen if text in (screen := self.screen()) else None)
        except AssertionError as error:
            raise AssertionError(f"{error} on this screen:\n{self.screen()}") from None

    def press(self, *keys: str) -> None:
        self._tmux("send-keys", *keys)

    def enter(self, text: str) -> None:
        self.press("-l", text)
        # An agent takes a line break that comes with the text for part of a paste.
        time.sleep(0.5)
        self.press("Enter")

    def close(self) -> None:
        subprocess.run([TMUX, "-S", self._socket, "kill-server"], capture_output=True, check=False)

    def _tmux(self, *arguments: str) -> str:
        command = [TMUX, "-u", "-f", "/dev/null", "-S", str(self._socket), *arguments]
        return subprocess.check_output(command, cwd=self._agent.workspace, env=self._agent.environment, text=True)


class Trial:
    def __init__(self, kind: type[Agent], binary: Path, tools: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary, scratch
        # Whatever a scenario starts is ended through this.
        self.cleanup = ExitStack()
        self.model = ScriptedModel()
        self.cleanup.callback(self.model.close)
        self.agent = kind(tools, scratch, self.model.url)

    def cli(self, *arguments: str, check: bool = True) -> str:
        """Runs our binary in the project's folder, and returns what it printed."""
        done = subprocess.run(
            [self.binary, *arguments],
            cwd=self.agent.workspace,
            env=self.agent.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECS,
            check=False,
        )
        assert done.returncode == 0 or not check, f"{arguments} failed:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def cli_json(self, *arguments: str) -> Any:
        return json.loads(self.cli(*arguments, "--json"))

    def install(self) -> str:
        return self.cli("install", self.agent.source)

    def turn(self, text: str, resume: list[str] | None = None) -> list[Request]:
        """One run of the agent without a terminal. Returns the requests that it made."""
        before = len(self.model.requests)
        self.agent.turn(text, resume or [])
        return self.model.requests[before:]

    def terminal(self, command: list[str]) -> Terminal:
        terminal = Terminal(command, self.agent, self.scratch / f"tmux-{time.monotonic_ns()}")
        self.cleanup.callback(terminal.close)
        return terminal
