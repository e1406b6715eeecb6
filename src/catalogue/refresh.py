#!/usr/bin/env python3
"""Rewrites the tables of context windows that the binary embeds.

refresh.py                  models.tsv, from the api.json that models.dev serves
refresh.py --api FILE       the same, from a copy of api.json
refresh.py --pi FOLDER      pi's list instead, from an installed @earendil-works/pi-ai
"""

import argparse
import json
import re
import statistics
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

API_URL = "https://models.dev/api.json"
SOURCE_FOLDER = Path(__file__).resolve().parent.parent
ANY_PROVIDER = "*"
# A provider gets a row of its own where its window differs from the usual one by more than this share.
TOLERANCE = 0.02
# Below this a figure is a placeholder, or belongs to a model that holds no conversation.
SMALLEST_WINDOW = 2048


class Row(NamedTuple):
    model: str
    provider: str
    window: int


def table_key(model: str) -> str:
    """`table_key` in name.rs must give the same."""
    return "-".join(re.findall("[a-z0-9]+", model.rsplit("/", 1)[-1].lower()))


def catalogue_rows(api: dict[str, Any]) -> Iterator[Row]:
    windows: dict[str, dict[str, int]] = defaultdict(dict)
    makers: dict[str, str] = {}
    known_makers = {maker_of(model) for listing in api.values() for model in listing["models"].values()}
    for provider, listing in sorted(api.items()):
        for name, model in sorted(listing["models"].items()):
            limit = model.get("limit", {})
            # Where the prompt has a limit of its own, a conversation ends there.
            window = int(limit.get("input") or limit.get("context") or 0)
            key = table_key(name)
            if not key or window < SMALLEST_WINDOW or "text" not in model["modalities"]["output"]:
                continue
            windows[key][provider] = min(window, windows[key].get(provider, window))
            if provider in known_makers and maker_of(model) in (provider, ""):
                makers[key] = provider
    for key, by_provider in windows.items():
        # A name such as `auto` or `small` means another model at each provider.
        if key.isalpha():
            yield from (Row(key, provider, window) for provider, window in by_provider.items())
            continue
        usual = by_provider[makers[key]] if key in makers else usual_window(sorted(by_provider.values()))
        yield Row(key, ANY_PROVIDER, usual)
        for provider, window in by_provider.items():
            if abs(window / usual - 1) > TOLERANCE:
                yield Row(key, provider, window)


def maker_of(model: dict[str, Any]) -> str:
    """Empty where the catalogue does not say, as in many of a maker's own entries."""
    return model.get("canonical_model_id", "").split("/")[0]


def usual_window(ascending: list[int]) -> int:
    """For a model that its maker does not serve: what three of four providers give at least."""
    quartile = ascending[(len(ascending) - 1) // 4]
    # Providers round one size in several ways, as 128,000, 131,000 and 131,072. The most common spelling holds.
    return statistics.mode(window for window in ascending if quartile <= window <= quartile * 1.05)


def pi_rows(package: Path) -> Iterator[Row]:
    for file in (package / "dist/providers/data").glob("[!.]*.json"):
        for models in json.loads(file.read_bytes()).values():
            for model in models.values():
                if model.get("type", "chat") == "chat" and model["contextWindow"] > 0:
                    yield Row(model["id"], model["provider"], model["contextWindow"])


def write_table(path: Path, credit: str, rows: Iterable[Row]) -> None:
    """The binary searches the lines in place, so they are sorted. The credit's `#` sorts before every name."""
    lines = sorted({f"{row.model}\t{row.provider}\t{row.window}\n" for row in rows})
    if not lines:
        raise SystemExit(f"the source lists no model, so {path.name} stays as it is")
    path.write_bytes(f"# Written by src/catalogue/refresh.py from {credit}\n{''.join(lines)}".encode())
    print(f"{path}: {len(lines)} rows")


def download() -> bytes:
    request = urllib.request.Request(API_URL, headers={"User-Agent": "compaction-ls"})
    with urllib.request.urlopen(request, timeout=60) as response:
        return response.read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--api", type=Path, metavar="FILE")
    source.add_argument("--pi", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.pi:
        version = json.loads((arguments.pi / "package.json").read_bytes())["version"]
        credit = f"@earendil-works/pi-ai {version} (MIT licence)."
        write_table(SOURCE_FOLDER / "agents/pi/windows.tsv", credit, pi_rows(arguments.pi))
    else:
        api = json.loads(arguments.api.read_bytes() if arguments.api else download())
        credit = "models.dev (MIT licence, copyright 2025 models.dev)."
        write_table(SOURCE_FOLDER / "catalogue/models.tsv", credit, catalogue_rows(api))


if __name__ == "__main__":
    main()
