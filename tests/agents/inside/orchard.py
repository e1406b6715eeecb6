"""The task that the scenarios give each agent, and the checks that they share."""

import json
import random
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import Trial, wait_for
from scripted_model import Answer, Request, strings
from streams import Call

TITLE = "# Summary of the conversation so far"
WISH = "Build a ledger for the pear harvest."
PIN = "Never touch the cider press."
HEADINGS = [
    "Primary Request and Intent",
    "Key Technical Concepts",
    "Files and Code Sections",
    "Errors and Fixes",
    "Problem Solving",
    "All User Messages",
    "Pending Tasks",
    "Current Work",
    "Optional Next Step",
]


def weigh(name: str, crates: int = 750) -> Call:
    """Its output has about 14 tokens for each crate, and a line in the middle that no summary quotes."""
    rows = f"seq -f 'crate %g holds sound pears' {crates}"
    return Call.shell(f"{rows}; echo middle-of-$(echo {name}); {rows}")


def save_screenshot(trial: Trial) -> str:
    """Writes a PNG of grey noise into the workspace, and returns its path."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    side = 300
    rows = b"".join(b"\0" + random.Random(row).randbytes(side) for row in range(side))
    header = struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path = trial.agent.workspace / "screenshot.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return str(path)


def pictures(request: Request) -> list[str]:
    """The base64 of each picture that the model gets as a picture, in any provider's format."""
    found: list[str] = []

    def note(block: dict[str, Any]) -> dict[str, Any]:
        if block.get("type") in ("image", "image_url", "input_image"):
            found.append(max(strings(block), key=len).split("base64,")[-1])
        return block

    json.loads(json.dumps(request.messages), object_hook=note)
    return found


def begin_long_turn(trial: Trial, start: Callable[[str], object]) -> Path:
    """The agent stays in a tool call until the returned file exists. `start` sends a prompt, and does not wait."""
    begun, gate = trial.scratch / "begun", trial.scratch / "gate"
    command = f"touch {begun}; until rm {gate} 2>/dev/null; do sleep 0.1; done; rm {begun}; echo waited-$((6*7))"
    trial.model.script(Answer(calls=[Call.shell(command)]))
    start("Wait for the gate.")
    wait_for("the tool call", begun.exists)
    return gate


def story() -> Answer:
    """A summary as a model writes it."""
    sections = "\n".join(f"## {number}. {name}\nThe story, part {number}." for number, name in enumerate(HEADINGS, 1))
    return Answer(text=f"<summary>\n{sections}\n</summary>")


def assert_ours(request: Request) -> None:
    counts = [request.text.count(text) for text in (TITLE, PIN)]
    assert counts == [1, 1] and WISH in request.text, (counts, request.text[:6000])


def assert_same_prefix(later: Request, earlier: Request) -> None:
    def without_cache_hints(value: object) -> object:
        return json.loads(json.dumps(value), object_hook=lambda part: {**part, "cache_control": None})

    for field in ("system", "tools", "thinking"):
        assert later.body.get(field) == earlier.body.get(field), field
    assert without_cache_hints(later.messages[: len(earlier.messages)]) == without_cache_hints(earlier.messages)


def stable_binary(trial: Trial) -> Path:
    return trial.agent.home / ".local/share/compaction-ls/bin/compaction-ls"


def replace_binary(trial: Trial, script: str) -> None:
    """The script runs for `compact` alone, and the real binary answers all other requests."""
    stable_binary(trial).unlink()
    text = f'#!/bin/sh\ncase "$*" in *" compact") {script};; esac\nexec "{trial.binary}" "$@"\n'
    stable_binary(trial).write_text(text)
    stable_binary(trial).chmod(0o700)
