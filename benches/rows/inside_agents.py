"""What our adapters cost inside the real agents, with a model that answers at once."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from table import Row, milliseconds

ROOT = Path(__file__).resolve().parents[2]


def with_us_and_without(bench: Bench) -> Iterator[Row]:
    tools = subprocess.check_output([ROOT / "tests/agents/install"], text=True).strip()
    modules = os.pathsep.join(str(ROOT / folder) for folder in ("benches", "tests/agents", "tests/agents/inside"))
    script = [sys.executable, "-B", ROOT / "benches/inside/timings.py", bench.binary, tools, bench.scratch]
    command = ["unshare", "--map-root-user", "--net", *script]
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": modules}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        for row in map(json.loads, process.stdout or []):
            yield Row(row["what"], milliseconds(row["ours"]), row["against"], milliseconds(row["theirs"]), row["limit"])
    if process.returncode:
        raise RuntimeError("the real agents could not be measured")
