"""What a server costs before it is used."""

from collections.abc import Iterator
from statistics import median

from bench import Bench
from table import Row, megabytes, milliseconds

REPEATS = 101
IDLE_BYTES = 15_000_000


def idle_and_initialize(bench: Bench) -> Iterator[Row]:
    version, initialize, idle = [], [], []
    for _ in range(REPEATS):
        version.append(bench.command("--version").seconds)
        with bench.server() as server:
            initialize.append(server.seconds_to_initialize)
            server.request("conversation/list")
            idle.append(server.peak_bytes())
    yield Row("Idle server, peak memory", megabytes(max(idle)), "the limit", megabytes(IDLE_BYTES), 1)
    measured, reference = (milliseconds(median(seconds)) for seconds in (initialize, version))
    yield Row("Start and `initialize`", measured, "`--version`", reference, 3)
