"""An invented coding session of any length: requests, file reads, searches, edits and test runs."""

import itertools
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Message = dict[str, Any]

NOUNS = """account address amount audit balance batch bucket budget carrier catalog charge coupon currency cursor
customer depot discount dispatch invoice journal label ledger manifest margin order pallet parcel payout period quota
receipt refund region route schedule shipment snapshot stock supplier tariff tenant ticket token voucher warehouse"""
VERBS = "apply build check close collect decode fetch flush load merge notify parse reconcile render resolve split"
CODE = [
    "def {verb}_{a}(self, {b}: {B}, {c}_id: int) -> {A}:",
    "    {a}_{b} = self.{c}s.{verb}({b}.{c}_id, limit={n})",
    "    if {a}.{b} is None or len({c}s) > {n}:",
    '        raise {A}{B}Error(f"cannot {verb} {c} {{{a}.id}}")',
    "    for {a} in sorted({b}.{c}s, key=attrgetter('{b}_at')):",
    "        totals[{a}.{b}] += {c}.amount * Decimal('0.{n}')",
    "    # The {a} must be known before we {verb} its {b}.",
    "    return {A}{B}({c}={c}, reference='{hash}')",
    "from shop.{a}.{b} import {A}{B}, {verb}_{c}",
    "",
]
PROSE = [
    "The {a} is read before its {b} exists, so `{verb}_{c}` sees an empty list.",
    "I will {verb} the {a} first and keep the {b} as it is.",
    "`{A}{B}` rounds each {c} on its own, which explains the difference of {n} cents.",
    "That leaves the {a} tests, which still expect the old {b}.",
]
REQUESTS = [
    "The {a} page shows the wrong {b} after we {verb} a {c}. Find out why and fix it.",
    "Add a way to {verb} every {a} of a {b}. Never change the public fields of `{A}{B}`.",
    "Good. Now do the same for the {a}, and make sure that {b} {n} still passes.",
]
SYSTEM = "You are a coding agent in a shop's repository. Read before you edit, and run the tests afterwards."
START_MS = 1_750_000_000_000


@dataclass(frozen=True)
class Round:
    """One call and its result. Some begin with a request of the user."""

    request: str | None
    remark: str
    call_id: str
    tool: str
    arguments: dict[str, str]
    result: str
    failed: bool

    def openai(self) -> list[Message]:
        function = {"name": self.tool, "arguments": json.dumps(self.arguments)}
        call = {"id": self.call_id, "type": "function", "function": function}
        return [
            *([{"role": "user", "content": self.request}] if self.request else []),
            {"role": "assistant", "content": self.remark, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": self.call_id, "content": self.result},
        ]

    def pi(self) -> list[Message]:
        def text(words: str) -> Message:
            return {"type": "text", "text": words}

        call = {"type": "toolCall", "id": self.call_id, "name": self.tool, "arguments": self.arguments}
        result = {"toolCallId": self.call_id, "toolName": self.tool, "isError": self.failed}
        return [
            *([{"role": "user", "content": [text(self.request)]}] if self.request else []),
            {"role": "assistant", "content": [text(self.remark), call], "stopReason": "toolUse"},
            {"role": "toolResult", "content": [text(self.result)], **result},
        ]


class Session:
    def __init__(self) -> None:
        self._random = random.Random(7)
        self._lines = [self._fill(CODE) for _ in range(40_000)]
        self._paths = [self._fill(["shop/{a}/{verb}_{b}.py"]) for _ in range(400)]
        self._calls = itertools.count()

    def code(self, lines: int) -> str:
        return "\n".join(self._random.choices(self._lines, k=lines))

    def round(self) -> Round:
        number, path = next(self._calls), self._random.choice(self._paths)
        tool = self._random.choices(["read", "grep", "edit", "bash"], [4, 2, 3, 2])[0]
        failed = tool == "bash" and self._random.random() < 0.3
        if tool == "read":
            arguments, result = {"path": path}, self.code(int(self._random.lognormvariate(4.2, 0.8)) + 1)
        elif tool == "grep":
            arguments = {"pattern": self._fill(["{verb}_{a}"]), "path": "shop"}
            found = self._random.sample(self._paths, self._random.randint(2, 30))
            result = "\n".join(f"{file}:{self._random.randint(1, 400)}:{self.code(1)}" for file in found)
        elif tool == "edit":
            arguments, result = {"path": path, "oldText": self.code(4), "newText": self.code(8)}, f"Edited {path}."
        else:
            arguments, result = {"command": f"pytest -v tests/{path}"}, self._test_run(path, failed)
        request = self._fill(REQUESTS) if number % 12 == 0 else None
        remark = " ".join(self._fill(PROSE) for _ in range(self._random.randint(1, 3)))
        return Round(request, remark, f"call_{number:012x}", tool, arguments, result, failed)

    def messages(self) -> Iterator[Message]:
        yield {"role": "system", "content": SYSTEM}
        while True:
            yield from self.round().openai()

    def write_pi_transcript(self, path: Path, size: int) -> None:
        """Nearly all of a pi transcript is message text, which makes it the hardest format on memory."""
        messages = itertools.chain.from_iterable(self.round().pi() for _ in itertools.count())
        with path.open("w") as file:
            written = file.write(json.dumps({"type": "session", "version": 3, "id": path.stem, "cwd": "/shop"}) + "\n")
            for number, message in enumerate(messages, 1):
                links = {"id": f"{number:08x}", "parentId": f"{number - 1:08x}" if number > 1 else None}
                entry = {"type": "message", **links, "message": {**message, "timestamp": START_MS + number * 1000}}
                written += file.write(json.dumps(entry, separators=(",", ":")) + "\n")
                if written >= size and message["role"] == "toolResult":
                    return

    def _test_run(self, path: str, failed: bool) -> str:
        count = self._random.randint(3, 25)
        lines = [f"tests/{path}::{self._fill(['test_{verb}_{a}_{b}'])} PASSED" for _ in range(count)]
        if failed:
            lines += [self.code(6), self._fill(["E   AssertionError: {a}.{b} is {n}, expected 0"])]
        return "\n".join([*lines, f"{'1 failed, ' if failed else ''}{count} passed in {self._random.random():.2f}s"])

    def _fill(self, templates: list[str]) -> str:
        a, b, c = self._random.sample(NOUNS.split(), 3)
        words = {"a": a, "b": b, "c": c, "A": a.title(), "B": b.title(), "verb": self._random.choice(VERBS.split())}
        numbers = {"n": self._random.randint(2, 9999), "hash": self._random.randbytes(5).hex()}
        return self._random.choice(templates).format(**words, **numbers)
