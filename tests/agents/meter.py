"""Compares our percentage with each real agent's own display. It needs tmux, for Codex's terminal interface.

unshare --map-root-user --net python3 -B tests/agents/meter.py BINARY "$(tests/agents/install)" [AGENT...]
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents import Agent, ClaudeCode, Codex, Pi
from model import Model
from scenarios import raise_loopback

# The model's reports are raised by this, so that a wrong window shows in the percentage.
EXTRA_TOKENS = 130_000
MOST_POINTS_APART = 2
# Codex leaves this many tokens out of both the context and the window when it shows a percentage.
CODEX_BASELINE = 12_000


def output(agent: Agent, command: list[str]) -> str:
    options = {"cwd": agent.workspace, "env": agent.environment, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, **options, capture_output=True, text=True, timeout=120, check=True).stdout


def pi_display(agent: Agent, arguments: list[str]) -> float:
    """The figure of the footer, which the RPC mode gives too."""
    command = [agent.command([], "")[0], *arguments, "--mode", "rpc"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=agent.workspace, env=agent.environment, text=True, **pipes) as process:
        print(json.dumps({"type": "get_session_stats"}), file=process.stdin, flush=True)
        answer = next(event for event in map(json.loads, process.stdout) if event["type"] == "response")
    return answer["data"]["contextUsage"]["percent"]


def claude_code_display(agent: Agent, arguments: list[str]) -> float:
    return float(re.findall(r"Tokens:.*\((\d+)%\)", output(agent, agent.command(arguments, "/context")))[0])


def codex_display(agent: Agent, arguments: list[str]) -> float:
    with (agent.home / ".codex/config.toml").open("a") as config:
        config.write(
            f'\n[tui]\nstatus_line = ["context-used"]\n[projects."{agent.workspace}"]\ntrust_level = "trusted"\n'
        )
    tmux = ["tmux", "-S", str(agent.home / "tmux")]
    output(agent, [*tmux, "new-session", "-d", agent.command([], "")[0], "--no-daemon", *arguments])
    try:
        for _ in range(120):
            screen = output(agent, [*tmux, "capture-pane", "-p"])
            if shown := re.findall(r"\b([1-9]\d*)% used", screen):
                return float(shown[0])
            if "2. Use existing model" in screen:
                output(agent, [*tmux, "send-keys", "2"])
            time.sleep(0.25)
        raise AssertionError(f"Codex showed no percentage:\n{screen}")
    finally:
        output(agent, [*tmux, "kill-server"])


Display = Callable[[Agent, list[str]], float]
# `None` is the agent's default model.
CASES: list[tuple[type[Agent], Display, list[str | None]]] = [
    (Pi, pi_display, [None, "claude-haiku-4-5", "claude-opus-4-6", "claude-sonnet-5-5"]),
    (ClaudeCode, claude_code_display, [None, "claude-sonnet-5-6", "claude-opus-4-6", "claude-opus-4-6[1m]"]),
    (Codex, codex_display, [None, "gpt-6.2-sol", "gpt-daybreak-red-latest", "gpt-5.5"]),
]


def measure(kind: type[Agent], display: Display, name: str | None, binary: str, tools: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model = Model()
        model.extra_tokens = EXTRA_TOKENS
        agent = kind(tools, Path(scratch).resolve(), model.url, default_model=True)
        choice = ["--model", name] if name else []
        agent.turn("Say hello.", choice)
        transcript = next(path for path in agent.home.rglob("*.jsonl") if {"sessions", "projects"} & set(path.parts))
        usage: dict[str, Any] = json.loads(output(agent, [binary, "usage", str(transcript), "--json"]))
        theirs = display(agent, [*agent.resume_arguments(transcript), *choice])
    used, window = usage["usedTokens"], usage["contextWindow"]
    print(f"| {kind.source} | {usage['model']} | {window:,} | {usage['percent']}% | {theirs:.1f}% |", flush=True)
    baseline = CODEX_BASELINE if kind is Codex else 0
    assert abs((used - baseline) * 100 / (window - baseline) - theirs) <= MOST_POINTS_APART


def main() -> None:
    binary, tools, *chosen = sys.argv[1:]
    raise_loopback()
    for kind, display, names in CASES:
        if not chosen or kind.source in chosen:
            for name in names:
                measure(kind, display, name, str(Path(binary).resolve()), Path(tools))


if __name__ == "__main__":
    main()
