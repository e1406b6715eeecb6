"""The packages and the examples as their users meet them: in an empty folder, with no Rust on PATH."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import registry
from agents import Pi
from harness import Trial
from orchard import PIN, TITLE, WISH, assert_ours, stable_binary, weigh
from pi_session import PiSession
from scenarios import raise_loopback
from scripted_model import Answer

REPOSITORY = Path(__file__).resolve().parents[2]
CORPUS = os.environ.get("COMPACTION_LS_CORPUS")
SAMPLE = REPOSITORY / "examples/session.jsonl"
TRANSCRIPT = Path(CORPUS, "claude-code-plain.jsonl") if CORPUS else SAMPLE


class User:
    """A scratch home with Node, Python and pi, and a scripted model."""

    def __init__(self, scratch: Path, tools: Path, packed: Path, registry_url: str) -> None:
        self.trial = Trial(Pi, packed / "compaction-ls", tools / "agents", scratch)
        self.packed, self.python_tools = packed, tools / "packages/bin"
        self.home, self.folder = self.trial.agent.home, self.trial.agent.workspace
        self.environment = self.trial.agent.environment
        # Only the programs named here are on PATH, since /usr/bin may hold a Rust toolchain.
        programs = scratch / "bin"
        programs.mkdir()
        for name in ("sh", "bash", "env", "seq", "dirname"):
            (programs / name).symlink_to(shutil.which(name))
        self.environment |= {
            "PATH": f"{self.home}/.local/bin:{tools}/agents/node/bin:{programs}",
            "npm_config_registry": registry_url,
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
        }

    def start(self, *command: str | Path) -> subprocess.Popen[str]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **pipes)
        self.trial.cleanup.callback(process.kill)
        return process

    def run(self, *command: str | Path, typed: str = "", exit_code: int = 0) -> str:
        """Returns what the command printed: its errors if it is meant to fail, and else its output."""
        process = self.start(*command)
        output, errors = process.communicate(typed, timeout=180)
        assert process.returncode == exit_code, f"{command} ended with {process.returncode}:\n{output}\n{errors}"
        return errors if exit_code else output

    def install_wheel(self) -> None:
        [wheel] = self.packed.glob("*.whl")
        self.run(
            self.python_tools / "uv", "tool", "install", "--offline", "--python", self.python_tools / "python", wheel
        )


def assert_compacts(user: User, *command: str) -> None:
    outcome = json.loads(user.run(*command, "compact", TRANSCRIPT, "--keep-recent-tokens", "0", "--json"))
    assert outcome["summary"].startswith(TITLE) and outcome["tokensAfter"] < outcome["tokensBefore"], outcome


def assert_the_adapter_works(user: User) -> None:
    session = PiSession(user.trial)
    session.say(WISH)
    session.say(f"/pin {PIN}")
    user.trial.model.script(*(Answer(calls=[weigh(f"north-{index}")]) for index in range(4)))
    session.say("Weigh the crates.")
    assert session.compact() == []
    [request] = session.say("Go on.")
    assert_ours(request)


def test_the_adapter_that_npx_installs_outlives_the_cache(user: User) -> None:
    assert_compacts(user, "npx", "--yes", "compaction-ls")
    user.run("npx", "--yes", "compaction-ls", "install", "pi")
    user.run("npx", "--yes", "compaction-ls", "compact", SAMPLE, "--keep-recent-tokens", "0", "--fork")
    [fork] = user.home.glob(".pi/agent/sessions/*/*.jsonl")
    assert f"{stable_binary(user.trial)} recall" in fork.read_text()
    assert list(user.home.glob(".npm/_npx/*/node_modules/@compaction-ls/*/compaction-ls"))
    shutil.rmtree(user.home / ".npm")
    assert_the_adapter_works(user)


def test_the_adapter_that_the_wheel_installs_outlives_it(user: User) -> None:
    user.install_wheel()
    assert_compacts(user, "compaction-ls")
    user.run("compaction-ls", "install", "pi")
    user.run(user.python_tools / "uv", "tool", "uninstall", "compaction-ls")
    assert_the_adapter_works(user)


def test_the_npm_command_ends_as_the_binary_does(user: User) -> None:
    user.run("npm", "install", *user.packed.glob("compaction-ls-*.tgz"))
    assert "hasInstallScript" not in (user.folder / "package-lock.json").read_text()
    command = user.folder / "node_modules/.bin/compaction-ls"
    assert "--no-such-flag" in user.run(command, "--no-such-flag", exit_code=2)

    server = user.start(command, "--stdio")
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}})
    print(f"Content-Length: {len(request)}\r\n\r\n{request}", end="", file=server.stdin, flush=True)
    assert server.stdout.readline().startswith("Content-Length")
    [child] = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    server.terminate()
    assert server.wait(timeout=60) == -signal.SIGTERM and not Path("/proc", child).exists()

    shutil.rmtree(user.folder / "node_modules/@compaction-ls")
    assert "--omit=optional" in user.run(command, "--version", exit_code=1)


def assert_chat_stays_under_its_window(user: User, *command: str | Path) -> None:
    """The lines that are typed would fill the window over three times, and the chat is ended and begun again half way."""
    window = 12_000
    user.environment["CONTEXT_WINDOW"] = str(window)
    lines = [f"Note row {row}: " + "the crate holds sound pears, " * 160 for row in range(40)]
    output = "".join(user.run(*command, typed="\n\n".join(half)) for half in (lines[:20], lines[20:]))
    requests = user.trial.model.requests
    assert len(requests) == len(lines) and f"Reply {len(lines)} is done." in output
    assert sum(map(len, lines)) // 4 > 3 * window
    assert max(request.reply.prompt_tokens for request in requests) + 2_000 <= window
    assert TITLE in requests[-1].text and "Note row 39" in requests[-1].text


def example_of_the_protocol_page(language: str) -> str:
    page = (REPOSITORY / "docs/protocol.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_examples_in_typescript_run(user: User) -> None:
    user.run("npm", "install", "compaction-ls")
    developers = REPOSITORY / "packages/npm/node_modules"
    for name in ("openai", "@types"):
        (user.folder / "node_modules" / name).symlink_to(developers / name)
    shutil.copy(REPOSITORY / "examples/chat.mts", user.folder)
    user.run(developers / ".bin/tsc", "--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext", "chat.mts")
    user.environment |= {"OPENAI_BASE_URL": f"{user.trial.model.url}/v1", "OPENAI_API_KEY": "dummy"}
    assert_chat_stays_under_its_window(user, "node", "chat.mts")

    (user.folder / "host.mjs").write_text(example_of_the_protocol_page("js"))
    assert user.run("node", "host.mjs") == "2 messages, 1200 tokens\n"


def test_the_examples_in_python_run(user: User) -> None:
    user.install_wheel()
    python = user.python_tools / "python"
    user.environment |= {"ANTHROPIC_BASE_URL": user.trial.model.url, "ANTHROPIC_API_KEY": "dummy"}
    assert_chat_stays_under_its_window(user, python, REPOSITORY / "examples/chat.py")
    assert user.run(python, "-c", example_of_the_protocol_page("python")) == "[{'role': 'user', 'content': 'Hello'}]\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/packages/run")
    parser.add_argument("--tools", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--packed", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("-k", default="", metavar="NAME", help="only the scenarios whose name contains this")
    options = parser.parse_args()
    raise_loopback()
    registry_url = registry.serve(options.packed)
    scenarios = {name: value for name, value in globals().items() if name.startswith("test_") and options.k in name}
    assert scenarios, "no scenario has that name"
    for name, scenario in scenarios.items():
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="packages-") as scratch:
            user = User(Path(scratch).resolve(), options.tools, options.packed, registry_url)
            with user.trial.cleanup:
                scenario(user)
        print(f"{name}: ok ({time.monotonic() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
