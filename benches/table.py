"""The rows of the result, as Markdown."""

import math
from dataclasses import dataclass

HEADER = "| What | Measured | Against | Ratio | At most | Verdict |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str

    def __str__(self) -> str:
        return f"{float(f'{self.value:.3g}'):,g} {self.unit}"


def milliseconds(seconds: float) -> Quantity:
    return Quantity(seconds * 1e3, "ms")


def megabytes(size: float) -> Quantity:
    return Quantity(size / 1e6, "MB")


def percentile(values: list[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


@dataclass(frozen=True)
class Row:
    what: str
    measured: Quantity
    against: str
    reference: Quantity
    limit: float | None
    """A row without a limit is only reported."""

    @property
    def ratio(self) -> float:
        return self.measured.value / self.reference.value

    @property
    def holds(self) -> bool:
        return self.limit is None or self.ratio <= self.limit

    def __str__(self) -> str:
        figures = f"| {self.what} | {self.measured} | {self.against}: {self.reference} | {self.ratio:.2f} "
        if self.limit is None:
            return figures + "| no limit | |"
        return figures + f"| {self.limit:g} | {'holds' if self.holds else 'MISSED'} |"


@dataclass(frozen=True)
class Skipped:
    what: str
    reason: str

    def __str__(self) -> str:
        return f"| {self.what} | | | | | skipped: {self.reason} |"
