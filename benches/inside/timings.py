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

PROCESS_REPEATS = 9
RUNNING_REPEATS = 25
LONG_SESSION_BYTES = 30_000_000
# A user does not answer at once, so what an agent does just after a turn is not part of the next one.
PAUSE_SECS = 0.05


def report(what: str, against: str, limit: float, repeats: int, measures: list[Callable[[], float]]) -> None:
    """The first of the two measures is ours. They take turns, and the first run of each only warms the caches."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for repeat in range(repeats + 1):
        for side in (0, 1) if repeat % 2 else (1, 0):
            seconds[side].append(measures[side]())
    ours, theirs = (median(runs[1:]) for runs in seconds)
    print(json.dumps({"what": what, "ours": ours, "against": against, "theirs": theirs, "limit": limit}), flush=True)


def time_compaction(driver: CompactingDriver, full_transcript: bytes) -> float:
    driver.transcript.path.write_bytes(full_transcript)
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
        driver.transcript.fill_context()
    measures = [partial(time_compaction, driver, driver.transcript.path.read_bytes()) for driver in drivers]
    report(f"{drivers[0].name}: resuming and compacting 200,000 tokens", "its own", 1.5, PROCESS_REPEATS, measures)


def turn_rows(drivers: list[Driver]) -> None:
    def row(what: str, repeats: int, say_of: Callable[[Driver], Callable[[str], object]], *, is_long: bool) -> None:
        measures = [partial(time_turn, driver, say_of(driver), is_long=is_long) for driver in drivers]
        report(f"{drivers[0].name}: {what}", "without us", 1.1, repeats, measures)

    def in_new_process(driver: Driver) -> Callable[[str], object]:
        return partial(driver.trial.turn, resume=driver.resume)

    row("a turn with start and exit, short session", PROCESS_REPEATS, in_new_process, is_long=False)
    for driver in drivers:
        driver.transcript.grow_to(LONG_SESSION_BYTES)
    row("a turn with start and exit, 30 MB session", PROCESS_REPEATS, in_new_process, is_long=True)
    row("a turn while it runs, 30 MB session", RUNNING_REPEATS, lambda driver: driver.keep_running(), is_long=True)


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
