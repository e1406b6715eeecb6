"""Just enough of an editor to follow transcripts."""

import json
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PATIENCE_SECS = 30


class Editor:
    def __init__(self, binary: Path, workspace: Path, environment: dict[str, str]) -> None:
        self._process = subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self._received: list[Json] = []
        self._arrived = threading.Condition()
        self._last_id = 0
        threading.Thread(target=self._receive, daemon=True).start()
        self.request(
            "initialize",
            capabilities={},
            workspaceFolders=[{"uri": workspace.as_uri(), "name": workspace.name}],
            initializationOptions={"followTranscripts": True},
        )
        self._send(method="initialized", params={})

    def request(self, method: str, **params: Any) -> Json:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        reply = self._wait(f"reply to {method}", lambda message: message.get("id") == self._last_id)
        assert "error" not in reply, f"{method}: {reply['error']}"
        return dict(reply["result"])

    def meter(self, what: str, fits: Callable[[Json], bool]) -> Json:
        """The latest `context/usage` that fits, once there is one."""
        found = self._wait(what, lambda message: message.get("method") == "context/usage" and fits(message["params"]))
        return dict(found["params"])

    def notification(self, method: str) -> Json:
        """Takes the latest one, once there is one."""
        found = self._wait(method, lambda message: message.get("method") == method)
        self._received.remove(found)
        return dict(found["params"])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _send(self, **message: Any) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self) -> None:
        stream = self._process.stdout
        assert stream
        while header := stream.readline():
            stream.readline()
            message = json.loads(stream.read(int(header.split(b":")[1])))
            with self._arrived:
                self._received.append(message)
                self._arrived.notify_all()

    def _wait(self, what: str, fits: Callable[[Json], bool]) -> Json:
        with self._arrived:
            found = self._arrived.wait_for(lambda: next(filter(fits, reversed(self._received)), None), PATIENCE_SECS)
        assert found, f"no {what}; the last messages were {self._received[-3:]}"
        return found
