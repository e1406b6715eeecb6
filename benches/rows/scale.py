"""How time and memory grow with the input."""

import json
import shutil
from collections.abc import Iterator
from statistics import median

from bench import Bench, Finished
from session import Session
from table import Quantity, Row, megabytes

from rows.compaction import full_context

SMALL, LARGE = 30_000_000, 300_000_000
REPEATS = 3
ALLOWANCE = 60_000_000
COMPACTIONS = 50


def ten_times_the_input(bench: Bench) -> Iterator[Row]:
    small, large = commands(bench, SMALL), commands(bench, LARGE)
    for name in large:
        before, after = (Quantity(median(run.seconds for run in runs[name]), "s") for runs in (small, large))
        yield Row(f"`{name}`, 300 MB", after, "30 MB", before, 12)
        for size, runs in ((SMALL, small), (LARGE, large)):
            peak = megabytes(max(run.peak_bytes for run in runs[name]))
            allowed = megabytes(3 * size + ALLOWANCE)
            yield Row(f"`{name}`, {megabytes(size)}, peak memory", peak, "3 times the file + 60 MB", allowed, 1)


def commands(bench: Bench, size: int) -> dict[str, list[Finished]]:
    file = bench.scratch / "transcript.jsonl"
    Session().write_pi_transcript(file, size)
    runs: dict[str, list[Finished]] = {"import": [], "compact": [], "recall": []}
    for _ in range(REPEATS):
        runs["import"].append(bench.command("import", file, "--conversation", "copy", "--json"))
        runs["compact"].append(bench.command("compact", file, "--json"))
        runs["recall"].append(bench.command("recall", "--conversation", "copy", "reconcile_voucher", "--json"))
        shutil.rmtree(bench.scratch / "store")
    assert all(json.loads(run.output)["status"] == "compacted" for run in runs["compact"])
    assert all(json.loads(run.output)["hits"] for run in runs["recall"])
    return runs


def reopening(bench: Bench) -> Iterator[Row]:
    """Two conversations with the same live context, one with 50 times the log of the other."""
    peaks, logs = [], []
    for compactions in (1, COMPACTIONS):
        store = f"store-{compactions}"
        with bench.server(store=store) as server:
            _system, *messages = full_context(server, "default")
            for _ in range(compactions):
                assert server.request("compaction/run")["status"] == "compacted"
                server.request("conversation/append", messages=messages)
            logs.append(server.request("conversation/list")["conversations"][0]["storedBytes"])
        with bench.server(store=store) as server:
            assert server.request("conversation/context")["usage"]["compactions"] == compactions
            peaks.append(server.peak_bytes())
    what = f"Reopening after {COMPACTIONS} compactions, log of {megabytes(logs[1])}, peak memory"
    yield Row(what, megabytes(peaks[1]), f"after one, log of {megabytes(logs[0])}", megabytes(peaks[0]), 1.5)
