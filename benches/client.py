"""A client that does no encoding or parsing while its clock runs."""

import itertools
import json
import os
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

READ_BYTES = 1 << 16
HEADER = re.compile(rb"Content-Length: (\d+)\r\n\r\n")
IDS = (f"request-{number}" for number in itertools.count())


@dataclass(frozen=True)
class Reply:
    seconds: float
    message: dict[str, Any]

    @property
    def result(self) -> Any:
        if "error" in self.message:
            raise RuntimeError(self.message["error"]["message"])
        return self.message["result"]


def frame(method: str, params: dict[str, Any]) -> tuple[str, bytes]:
    name = next(IDS)
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, "id": name}).encode()
    return name, b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def exchange(output: int, source: int, name: str, request: bytes) -> tuple[float, bytes]:
    """Writes a request, and reads up to its id, which is the last field of the reply."""
    ending = f'"{name}"}}'.encode()
    start = time.perf_counter()
    os.write(output, request)
    received = os.read(source, READ_BYTES)
    while ending not in received:
        received += read(source)
    return time.perf_counter() - start, received


def read(source: int) -> bytes:
    if chunk := os.read(source, READ_BYTES):
        return chunk
    raise EOFError("the server has ended")


def own_seconds() -> float:
    """What an exchange costs without a server. Left in, it would pull every ratio towards 1."""
    source, output = os.pipe()
    seconds = statistics.median(exchange(output, source, *frame("", {}))[0] for _ in range(1000))
    os.close(source)
    os.close(output)
    return seconds


OWN_SECONDS = own_seconds()


class Client:
    def __init__(
        self, process: int, output: int, source: int, started: float, settings: dict[str, Any], folder: Path | None
    ) -> None:
        self._process, self._output, self._source = process, output, source
        self._replies: dict[str, dict[str, Any]] = {}
        self._announced_paths: set[str | None] = set()
        folders = [{"uri": folder.as_uri(), "name": folder.name}] if folder else []
        self.request("initialize", capabilities={}, initializationOptions=settings, workspaceFolders=folders)
        self.seconds_to_initialize = time.perf_counter() - started

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._output)
        while os.read(self._source, READ_BYTES):
            pass
        os.close(self._source)
        os.waitpid(self._process, 0)

    def timed(self, method: str, **params: Any) -> Reply:
        name, request = frame(method, params)
        seconds, received = exchange(self._output, self._source, name, request)
        self._parse(received)
        return Reply(seconds - OWN_SECONDS, self._replies.pop(name))

    def request(self, method: str, **params: Any) -> Any:
        return self.timed(method, **params).result

    def send(self, method: str, **params: Any) -> str:
        """Does not wait. The reply is read along with those of later requests."""
        name, request = frame(method, params)
        os.write(self._output, request)
        return name

    def result_of(self, name: str) -> Any:
        """`None` until the reply has been read."""
        return Reply(0, self._replies.pop(name)).result if name in self._replies else None

    def wait_for_usage(self, transcript: Path) -> None:
        while str(transcript) not in self._announced_paths:
            self._parse(read(self._source))

    def peak_bytes(self) -> int:
        return self._memory("VmHWM:")

    def resident_bytes(self) -> int:
        return self._memory("VmRSS:")

    def processor_seconds(self) -> float:
        """Of all its threads, including those that have ended. The number is Linux's for that process's clock."""
        return time.clock_gettime(~self._process << 3 | 2)

    def _memory(self, label: str) -> int:
        status = Path(f"/proc/{self._process}/status").read_text()
        return int(status.split(label)[1].split()[0]) * 1024

    def _parse(self, received: bytes) -> None:
        """Reads on to the end of a frame, so that no reply's id is split between two exchanges."""
        while received:
            header = HEADER.match(received)
            if not header or len(received) < (end := header.end() + int(header[1])):
                received += read(self._source)
                continue
            message, received = json.loads(received[header.end() : end]), received[end:]
            if "method" not in message:
                self._replies[message["id"]] = message
            elif message["method"] == "context/usage":
                self._announced_paths.add(message["params"].get("path"))
