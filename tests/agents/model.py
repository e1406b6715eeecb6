"""A scripted model on loopback. It answers a task with parallel calls, and their results with a sentence."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from streams import ENCODERS, Call, Reply

TASK = re.compile(r"Please do task (\w+)\.")


def commands(task: str) -> list[str]:
    """Two that print much and one that fails. Their output is not spelled out in them."""
    return [
        f"seq -f 'first-{task}-%g of the long listing' 200",
        f"seq -f 'second-{task}-%g of the long listing' 200",
        f"bash no-such-script-{task}",
    ]


def objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from objects(inner)


def offered_tools(body: dict[str, Any]) -> frozenset[str]:
    """Codex declares some models' tools in an item of the input."""
    lists = [part["tools"] for part in objects(body) if isinstance(part.get("tools"), list)]
    return frozenset(tool["name"] for tools in lists for tool in tools if "name" in tool)


@dataclass
class Request:
    body: dict[str, Any]
    reply: Reply

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body.get("messages") or self.body["input"])

    @property
    def text(self) -> str:
        return json.dumps(self.messages)


class Model:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.before_reply: Callable[[], None] = lambda: None
        # Added to the next reports, to make a context look nearly full.
        self.extra_tokens = 0
        self._started: set[str] = set()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                encode = ENCODERS.get(self.path.split("?")[0])
                if encode is None:
                    self.send_error(404)
                    return
                stream = "".join(encode(model._answer(body)))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.wfile.write(stream.encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _answer(self, raw: bytes) -> Reply:
        self.before_reply()
        body = json.loads(raw)
        number = len(self.requests) + 1
        reply = Reply(number, body["model"], f"Reply {number} is done.", [], len(raw) // 4 + self.extra_tokens, 40)
        reply.tools = offered_tools(body)
        request = Request(body, reply)
        for task in TASK.findall(request.text)[-1:]:
            if task not in self._started:
                self._started.add(task)
                reply.text = f"Starting on {task}."
                reply.calls = [Call.shell(line, f"call_{task}_{n}") for n, line in enumerate(commands(task))]
                reply.calls.append(Call.write(f"report_{task}.py", "ROWS = 3", f"call_{task}_write"))
        self.requests.append(request)
        return reply
