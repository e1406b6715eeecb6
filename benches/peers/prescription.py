"""Runs cozempic's standard prescription on a transcript, and prints the seconds that its two calls took."""

import sys
import time
from pathlib import Path

import cozempic.strategies  # noqa: F401 (registers the strategies)
from cozempic.executor import run_prescription
from cozempic.registry import PRESCRIPTIONS
from cozempic.session import load_messages

start = time.perf_counter()
_, results = run_prescription(load_messages(Path(sys.argv[1])), PRESCRIPTIONS["standard"], {})
print(time.perf_counter() - start)
if not any(result.actions for result in results):
    sys.exit("cozempic changed nothing")
