"""A running opencode, driven through the server that its terminal interface uses."""

import json
import socket
import subprocess
import threading
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request as HttpRequest
from urllib.request import urlopen

from harness import PATIENCE_SECS, Trial, wait_for
from scripted_model import Request

Json = dict[str, Any]


class OpencodeServer:
    def __init__(self, trial: Trial) -> None:
        self.model = trial.model
        # What the terminal interface would show as toasts.
        self.toasts: list[str] = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._url = f"http://127.0.0.1:{port}"
        self._process = subprocess.Popen(
            [trial.agent.command([], "")[0], "serve", "--port", str(port)],
            cwd=trial.agent.workspace,
            env=trial.agent.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        trial.cleanup.callback(self.close)
        assert self._process.stdout and any(b"listening" in line for line in self._process.stdout)
        threading.Thread(target=self._read_events, args=[urlopen(f"{self._url}/event")], daemon=True).start()

    def call(self, path: str, body: Json | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = HttpRequest(self._url + path, data, {"Content-Type": "application/json"})
        with urlopen(request, timeout=PATIENCE_SECS * 2) as response:
            return json.load(response)

    def start(self) -> "OpencodeSession":
        # Without a title opencode would ask the model for one.
        return OpencodeSession(self, self.call("/session", {"title": "Pears"})["id"])

    def wait_for_toast(self, text: str) -> str:
        return wait_for(f"a toast with {text!r}", lambda: next((toast for toast in self.toasts if text in toast), None))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _read_events(self, stream: Any) -> None:
        try:
            for line in stream:
                if line.startswith(b"data:") and (event := json.loads(line[5:]))["type"] == "tui.toast.show":
                    self.toasts.append(event["properties"]["message"])
        except OSError:
            return


class OpencodeSession:
    def __init__(self, server: OpencodeServer, session_id: str) -> None:
        self.server, self.id = server, session_id

    def say(self, text: str) -> list[Request]:
        """Returns the requests that the turn led to."""
        return self._run("message", {"parts": [{"type": "text", "text": text}]})

    def compact(self) -> list[Request]:
        model = self.server.call(f"/session/{self.id}")["model"]
        return self._run("summarize", {"providerID": model["providerID"], "modelID": model["id"]})

    def command(self, name: str, arguments: str = "") -> str:
        """Returns what the user is shown. The adapter stops the prompt by an error, which the interface ignores."""
        self.server.toasts.clear()
        try:
            self._run("command", {"command": name, "arguments": arguments})
        except HTTPError:
            return self.server.wait_for_toast("")
        raise AssertionError(f"/{name} reached the model")

    def _run(self, route: str, body: Json) -> list[Request]:
        before = len(self.server.model.requests)
        self.server.call(f"/session/{self.id}/{route}", body)
        return self.server.model.requests[before:]
