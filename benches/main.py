"""Measures the groups of rows and prints them as one table."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import Bench
from rows import compaction, growth, inside_agents, latency, meter, scale, startup, two_passes
from table import HEADER, Row, Skipped

GROUPS: dict[str, Callable[[Bench], Iterator[Row | Skipped]]] = {
    "append": latency.append,
    "usage": latency.usage_while_compacting,
    "compaction": compaction.in_server,
    "command": compaction.whole_process,
    "scale": scale.ten_times_the_input,
    "reopening": scale.reopening,
    "new-line": growth.one_new_line,
    "forks": growth.chain_of_forks,
    "sessions": growth.many_sessions,
    "startup": startup.idle_and_initialize,
    "two-passes": two_passes.wait_at_threshold,
    "meter": meter.error,
    "inside-agents": inside_agents.with_us_and_without,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="benches/run")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    corpus = os.environ.get("COMPACTION_LS_CORPUS")

    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n\n{HEADER}", flush=True)
    missed = False
    for name in arguments.groups or GROUPS:
        with tempfile.TemporaryDirectory(prefix="compaction-ls-bench-") as scratch:
            bench = Bench(arguments.binary.resolve(), Path(scratch), Path(corpus).resolve() if corpus else None)
            for row in GROUPS[name](bench):
                print(row, flush=True)
                missed |= isinstance(row, Row) and not row.holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
