"""Times cozempic's standard prescription on a transcript. Python's start and the imports are not timed."""

import json
import sys
import time
from pathlib import Path

import cozempic.strategies  # noqa: F401 (registers the strategies)
from cozempic.executor import run_prescription
from cozempic.registry import PRESCRIPTIONS
from cozempic.session import load_messages

seconds = []
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    _, results = run_prescription(load_messages(Path(sys.argv[1])), PRESCRIPTIONS["standard"], {})
    seconds.append(time.perf_counter() - start)
    if not any(result.actions for result in results):
        sys.exit("cozempic changed nothing")
print(json.dumps(seconds))
