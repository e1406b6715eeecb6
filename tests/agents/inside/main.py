"""Runs the scenarios: each function `test_*(trial)` in the module that is named after an agent."""

import argparse
import importlib
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from agents import Agent
from harness import Trial
from scenarios import raise_loopback

Scenario = Callable[[Trial], None]


def scenarios_of(source: str) -> tuple[type[Agent], dict[str, Scenario]]:
    """A module's `AGENT` is the class that sets its agent up."""
    module = importlib.import_module(module_name(source))
    return module.AGENT, {name: value for name, value in vars(module).items() if name.startswith("test_")}


def module_name(source: str) -> str:
    return source.replace("-", "_")


def passes(scenario: Scenario, kind: type[Agent], options: argparse.Namespace) -> bool:
    scratch = Path(tempfile.mkdtemp(prefix="inside-")).resolve()
    trial = Trial(kind, options.binary.resolve(), options.tools, scratch)
    try:
        with trial.cleanup:
            scenario(trial)
    except Exception:  # noqa: BLE001 - One failure must not keep the other scenarios from running.
        traceback.print_exc()
        for number, request in enumerate(trial.model.requests, 1):
            (scratch / f"request-{number}.txt").write_text(request.text)
        print(f"The scenario's files and requests are in {scratch}", file=sys.stderr)
        return False
    shutil.rmtree(scratch, ignore_errors=True)
    return True


def main() -> None:
    sources = [kind.source for kind in Agent.__subclasses__()]
    sources = [source for source in sources if Path(__file__).with_name(f"{module_name(source)}.py").exists()]
    parser = argparse.ArgumentParser(prog="tests/agents/inside/run")
    parser.add_argument("--tools", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("binary", type=Path)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"any of {', '.join(sources)}")
    parser.add_argument("--core", action="store_true", help="only the scenarios that are marked as core")
    parser.add_argument("-k", action="append", metavar="NAME", help="only the scenarios whose name contains this")
    options = parser.parse_intermixed_args()
    if unknown := set(options.agents) - set(sources):
        parser.error(f"there are no scenarios for {', '.join(sorted(unknown))}")

    raise_loopback()
    outcomes = []
    for source in options.agents or sources:
        kind, scenarios = scenarios_of(source)
        for name, scenario in scenarios.items():
            is_named = any(part in name for part in options.k or [""])
            if is_named and (hasattr(scenario, "is_core") or not options.core):
                start = time.monotonic()
                outcomes.append(passes(scenario, kind, options))
                verdict = "ok" if outcomes[-1] else "FAILED"
                print(f"{source} {name}: {verdict} ({time.monotonic() - start:.0f} s)", flush=True)
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    sys.exit(0 if outcomes and all(outcomes) else 1)


if __name__ == "__main__":
    main()
