"""A model on loopback that records each request and answers as a scenario tells it to."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from model import offered_tools
from streams import ENCODERS, Call, Reply

Json = dict[str, Any]

# Each API's own words for a prompt that is larger than the window.
OVERFLOW_ERRORS: dict[str, Json] = {
    "/v1/messages": {
        "type": "invalid_request_error",
        "message": "prompt is too long: 1000400 tokens > 1000000 maximum",
    },
    "/v1/chat/completions": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."},
    "/v1/responses": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."},
}


def strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for inner in value for text in strings(inner)]
    return [value] if isinstance(value, str) else []


@dataclass
class Request:
    body: Json
    # Nothing, if the request was refused.
    reply: Reply | None = None

    @property
    def messages(self) -> list[Json]:
        return list(self.body.get("messages") or self.body["input"])

    @property
    def text(self) -> str:
        """Every string in the messages, without JSON's escapes."""
        return "\n".join(strings(self.messages))


@dataclass
class Answer:
    text: str | None = None
    calls: list[Call] = field(default_factory=list)
    # The size of the prompt that is reported. By default it is a quarter of the request's bytes.
    prompt_tokens: int | None = None
    overflow: bool = False
    # The answer waits for a request that this accepts. Others get the plain sentence meanwhile.
    when: Callable[[Request], bool] = lambda _: True


class ScriptedModel:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self._answers: list[Answer] = []
        self._lock = threading.Lock()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status, content_type, response = model._respond(self.path.split("?")[0], body)
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.end_headers()
                self.wfile.write(response.encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def script(self, *answers: Answer) -> None:
        """Queues answers. Without one, request N gets "Reply N is done."."""
        with self._lock:
            self._answers.extend(answers)

    def answer_for(self, request: Request) -> Answer:
        return self._answers.pop(0) if self._answers and self._answers[0].when(request) else Answer()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, path: str, raw: bytes) -> tuple[int, str, str]:
        if path not in ENCODERS:
            return 404, "application/json", "{}"
        request = Request(json.loads(raw))
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
            answer = self.answer_for(request)
        if answer.overflow:
            error = OVERFLOW_ERRORS[path]
            if path == "/v1/responses":
                failed = json.dumps({"type": "response.failed", "response": {"error": error}})
                return 200, "text/event-stream", f"event: response.failed\ndata: {failed}\n\n"
            return 400, "application/json", json.dumps({"type": "error", "error": error})
        calls = [replace(call, id=call.id or f"call_{number}_{index}") for index, call in enumerate(answer.calls)]
        text = f"Reply {number} is done." if answer.text is None else answer.text
        request.reply = Reply(number, request.body["model"], text, calls, answer.prompt_tokens or len(raw) // 4, 40)
        request.reply.tools = offered_tools(request.body)
        return 200, "text/event-stream", "".join(ENCODERS[path](request.reply))
