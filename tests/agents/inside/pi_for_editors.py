"""Gives the tests of the editors a real pi on its default model: pi_for_editors.py TOOLS HOME

It writes the launcher HOME/bin/pi, and answers that pi until standard input ends. A prompt that holds the word "Weigh"
leads to four tool calls, whose results hold the lines middle-of-row-0 to middle-of-row-3. The text of the latest request
is in HOME/request.txt, and each reply that ends a turn is "Answered:" with the prompt's first word.
"""

import shlex
import sys
import tempfile
from pathlib import Path

from agents import Pi
from orchard import weigh
from scripted_model import Answer, Request, ScriptedModel, strings

ROUNDS = 4


class WeighingModel(ScriptedModel):
    def __init__(self, record: Path) -> None:
        super().__init__()
        self._record = record

    def answer_for(self, request: Request) -> Answer:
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
    tools, home = (Path(argument) for argument in sys.argv[1:])
    model = WeighingModel(home / "request.txt")
    with tempfile.TemporaryDirectory() as unused:
        pi = Pi(tools, Path(unused), model.url, default_model=True)
    pi.home = home
    pi.configure(model.url)
    variables = [f"{name}={value}" for name, value in (pi.environment | {"HOME": str(home)}).items()]
    pi.write("bin/pi", f'#!/bin/sh\nexec env {shlex.join([*variables, pi.command([], "")[0]])} "$@"\n')
    (home / "bin/pi").chmod(0o700)
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
