"""Gives the tests of the editors a real agent on its default model: agent_for_editors.py TOOLS NAME HOME

It writes the launcher HOME/bin/NAME, and answers that agent until standard input ends. A prompt that holds the word
"Weigh" leads to four tool calls, whose results hold the lines middle-of-row-0 to middle-of-row-3. The text of a turn's
latest request is in HOME/request.txt, and each reply that ends a turn is "Answered:" with the prompt's first word.
"""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from agents import Opencode, Pi
from model import offered_tools
from orchard import weigh
from scripted_model import Answer, Request, ScriptedModel, strings

AGENTS = {agent.program: agent for agent in (Pi, Opencode)}
ROUNDS = 4


class WeighingModel(ScriptedModel):
    def __init__(self, record: Path) -> None:
        super().__init__()
        self._record = record

    def answer_for(self, request: Request) -> Answer:
        # opencode asks for a title beside the first turn, and for one word at each compaction.
        if not offered_tools(request.body):
            return Answer(text="Crates")
        staged = self._record.with_suffix(".staged")
        staged.write_text(request.text)
        staged.replace(self._record)
        from_user = [strings(message["content"]) for message in request.messages if message["role"] == "user"]
        rounds = next(count for count, texts in enumerate(reversed(from_user)) if "tool_result" not in texts)
        prompt = [text for text in from_user[-1 - rounds] if text not in ("text", "ephemeral")][-1]
        if "Weigh" in prompt and rounds < ROUNDS:
            return Answer(calls=[weigh(f"row-{rounds}")])
        return Answer(text=f"Answered: {prompt.split()[0]}")


def main() -> None:
    tools, name, home = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    model = WeighingModel(home / "request.txt")
    with tempfile.TemporaryDirectory() as scratch:
        agent = AGENTS[name](tools, Path(scratch), model.url, default_model=True)
        program = os.path.realpath(agent.command([], "")[0])
        # The launcher takes the place of a link to the program, and must not be written through that link.
        shutil.copytree(agent.home, home, ignore=shutil.ignore_patterns("bin"), dirs_exist_ok=True)
    variables = [f"{key}={value.replace(str(agent.home), str(home))}" for key, value in agent.environment.items()]
    agent.home = home
    agent.write(f"bin/{name}", f'#!/bin/sh\nexec env {shlex.join([*variables, program])} "$@"\n')
    (home / "bin" / name).chmod(0o700)
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
