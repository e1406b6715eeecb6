"""Times the real agents with our adapters and without, and prints each row as a line of JSON.

It runs in a network namespace that has nothing but loopback, and is therefore a process of its own.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from drivers import ClaudeCodeDriver, CodexDriver, CompactingDriver, Driver, PiDriver
from transcripts import FULL_TOKENS, SUMMARY

from scenarios import raise_loopback
from scripted_model import Answer
from streams import Call

PROCESS_REPEATS = 11
RUNNING_REPEATS = 41
LONG_SESSION_BYTES = 30_000_000
# A user does not answer at once, so what an agent does just after a turn is not part of the next one.
PAUSE_SECS = 0.05


def report(what: str, against: str, limit: float | None, repeats: int, measures: list[Callable[[], float]]) -> None:
    """The first of the two measures is ours. They take turns, and the first run of each only warms the caches."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for repeat in range(repeats + 1):
        for side in (0, 1) if repeat % 2 else (1, 0):
            seconds[side].append(measures[side]())
    ours, theirs = (median(runs[1:]) for runs in seconds)
    print(json.dumps({"what": what, "ours": ours, "against": against, "theirs": theirs, "limit": limit}), flush=True)


def time_compaction(driver: CompactingDriver, full_transcript: bytes) -> float:
    driver.path.write_bytes(full_transcript)
    requests = driver.trial.model.requests
    requests.clear()
    started = time.perf_counter()
    close = driver.resume_and_compact()
    seconds = time.perf_counter() - started
    close()
    assert bool(requests) != driver.with_us, "only the agent's own compaction asks the model"
    return seconds


def time_turn(driver: Driver, say: Callable[[str], object], *, is_long: bool) -> float:
    """An ordinary turn is a prompt, one shell command and a reply."""
    model = driver.trial.model
    model.requests.clear()
    model.script(Answer(calls=[Call.shell("echo counted")]))
    time.sleep(PAUSE_SECS)
    started = time.perf_counter()
    say("Count the stock.")
    seconds = time.perf_counter() - started
    _, last = model.requests
    assert (SUMMARY in last.text and len(last.text) > FULL_TOKENS // 2) == is_long, "the session was not resumed"
    return seconds


def compaction_row(drivers: list[CompactingDriver]) -> None:
    for driver in drivers:
        driver.transcript_kind(driver.path).fill_context()
    measures = [partial(time_compaction, driver, driver.path.read_bytes()) for driver in drivers]
    report(f"{drivers[0].name}: resuming and compacting 200,000 tokens", "its own", 1.5, PROCESS_REPEATS, measures)


def turn_rows(drivers: list[Driver]) -> None:
    name = drivers[0].name
    # An agent loads its adapter when it starts. That is no part of a turn, so this row has no limit.
    measures = [partial(time_turn, it, partial(it.trial.turn, resume=it.resume), is_long=False) for it in drivers]
    report(f"{name}: start, one turn and exit", "without us", None, PROCESS_REPEATS, measures)
    for size, is_long in (("short", False), ("30 MB", True)):
        with ExitStack() as running:
            for driver in drivers if is_long else []:
                driver.transcript_kind(driver.path).grow_to(LONG_SESSION_BYTES)
            measures = [partial(time_turn, it, running.enter_context(it.running()), is_long=is_long) for it in drivers]
            report(f"{name}: a turn in a {size} session", "without us", 1.1, RUNNING_REPEATS, measures)


@contextmanager
def with_us_and_without(kind: type[Driver], binary: Path, tools: Path, scratch: Path) -> Iterator[list]:
    with ExitStack() as stack:
        drivers = []
        for with_us in (True, False):
            drivers.append(kind(binary, tools, Path(tempfile.mkdtemp(dir=scratch)), with_us=with_us))
            stack.enter_context(drivers[-1].trial.cleanup)
        yield drivers
        diagnosis = json.loads(drivers[0].trial.cli("doctor", "--json", check=False))
        assert any(agent["lastCall"] for agent in diagnosis["agents"]), "our adapter never ran"


def main() -> None:
    folders = [Path(argument) for argument in sys.argv[1:]]
    raise_loopback()
    for kind in (PiDriver, ClaudeCodeDriver, CodexDriver):
        if issubclass(kind, CompactingDriver):
            with with_us_and_without(kind, *folders) as drivers:
                compaction_row(drivers)
        with with_us_and_without(kind, *folders) as drivers:
            turn_rows(drivers)


if __name__ == "__main__":
    main()
