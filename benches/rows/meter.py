"""How well the meter predicts the size that the provider reports for the next request."""

from collections.abc import Iterator

from bench import Bench
from requests_in import replies_after_compactions, requests_in
from table import Quantity, Row, Skipped, percentile


def error(bench: Bench) -> Iterator[Row | Skipped]:
    what = "Meter's error, 95th percentile"
    files = sorted(bench.corpus.glob("*.jsonl")) if bench.corpus else []
    if not files:
        yield Skipped(what, "COMPACTION_LS_CORPUS names no folder with transcripts")
        return
    ours, theirs, after_compaction = [], [], []
    for file in files:
        lines = file.read_bytes().splitlines(keepends=True)
        requests, replies = list(requests_in(lines)), list(replies_after_compactions(lines))
        used = predictions(bench, file.name, lines, {r.lines for r in requests} | {r.line for r in replies})
        ours += [percent_off(used[request.lines], request.reported) for request in requests]
        theirs += [percent_off(request.by_pi, request.reported) for request in requests]
        after_compaction += [percent_off(used[reply.line], reply.prompt) for reply in replies]
    measured, reference = (Quantity(percentile(errors, 95), "%") for errors in (ours, theirs))
    yield Row(f"{what} of {len(ours):,} requests", measured, "pi's method", reference, 0.5)
    if after_compaction:
        what = f"Meter's error after an agent's own compaction, 90th percentile of {len(after_compaction)}"
        yield Row(what, Quantity(percentile(after_compaction, 90), "%"), "the aim", Quantity(10, "%"), 1)


def percent_off(predicted: int, reported: int) -> float:
    return abs(predicted / reported - 1) * 100


def predictions(bench: Bench, name: str, lines: list[bytes], lengths: set[int]) -> dict[int, int]:
    """The meter at each of these numbers of lines.

    The server follows a copy that grows as the file did, so it never sees a figure before predicting it.
    """
    growing, written, used = bench.scratch / name, 0, {}
    with bench.server() as server:
        for length in sorted(lengths):
            with growing.open("ab") as copy:
                copy.writelines(lines[written:length])
            if not written:
                server.request("conversation/import", conversation=name, path=str(growing), follow=True)
            written = length
            used[length] = server.request("conversation/usage", conversation=name)["usedTokens"]
    return used
