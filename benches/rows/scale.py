"""How time and memory grow with the input."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench import Bench, Finished
from session import Session
from table import Quantity, Row, megabytes

from rows.compaction import full_context

SMALL, LARGE = 30_000_000, 300_000_000
REPEATS = 5
ALLOWANCE = 60_000_000
COMPACTIONS = 50


def ten_times_the_input(bench: Bench) -> Iterator[Row]:
    runs: dict[int, list[dict[str, Finished]]] = {SMALL: [], LARGE: []}
    for size in runs:
        Session().write_pi_transcript(bench.scratch / f"{size}.jsonl", size)
    # The sizes take turns, so that a change in the machine's speed meets them alike.
    for size in (SMALL, LARGE, SMALL) * REPEATS:
        runs[size].append(commands(bench, bench.scratch / f"{size}.jsonl"))
    for name in runs[SMALL][0]:
        before, after = (Quantity(median(run[name].seconds for run in runs[size]), "s") for size in runs)
        yield Row(f"`{name}`, 300 MB", after, "30 MB", before, 12)
        for size, of_size in runs.items():
            peak = megabytes(max(run[name].peak_bytes for run in of_size))
            allowed = megabytes(3 * size + ALLOWANCE)
            yield Row(f"`{name}`, {megabytes(size)}, peak memory", peak, "3 times the file + 60 MB", allowed, 1)


def commands(bench: Bench, file: Path) -> dict[str, Finished]:
    run = {
        "import": bench.command("import", file, "--conversation", "copy", "--json"),
        "compact": bench.command("compact", file, "--json"),
        "recall": bench.command("recall", "--conversation", "copy", "reconcile_voucher", "--json"),
    }
    shutil.rmtree(bench.scratch / "store")
    assert json.loads(run["compact"].output)["status"] == "compacted"
    assert json.loads(run["recall"].output)["hits"]
    return run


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
