"""How well the meter predicts the size that the provider reports for the next request."""

from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from requests_in import Request, requests_in
from table import Quantity, Row, Skipped, percentile


def error(bench: Bench) -> Iterator[Row | Skipped]:
    what = "Meter's error, 95th percentile"
    files = sorted(bench.corpus.glob("*.jsonl")) if bench.corpus else []
    if not files:
        yield Skipped(what, "COMPACTION_LS_CORPUS names no folder with transcripts")
        return
    pairs = [pair for file in files for pair in predictions(bench, file)]
    ours = [abs(used / request.reported - 1) * 100 for request, used in pairs]
    theirs = [abs(request.by_pi / request.reported - 1) * 100 for request, _ in pairs]
    measured, reference = (Quantity(percentile(errors, 95), "%") for errors in (ours, theirs))
    yield Row(f"{what} of {len(pairs):,} requests", measured, "pi's method", reference, 0.5)


def predictions(bench: Bench, file: Path) -> Iterator[tuple[Request, int]]:
    """The server follows a copy that grows as the file did, so it never sees a figure before predicting it."""
    lines = file.read_bytes().splitlines(keepends=True)
    growing, written = bench.scratch / file.name, 0
    with bench.server() as server:
        for request in requests_in(lines):
            with growing.open("ab") as copy:
                copy.writelines(lines[written : request.lines])
            if not written:
                server.request("conversation/import", conversation=file.name, path=str(growing), follow=True)
            written = request.lines
            yield request, server.request("conversation/usage", conversation=file.name)["usedTokens"]
