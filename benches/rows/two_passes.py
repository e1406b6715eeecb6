"""How long a host waits at the threshold, against a model whose delay follows its input."""

import json
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from bench import Bench
from session import Session
from table import Quantity, Row

SECONDS_PER_BYTE = 5e-6
# The agent's own model call and tool run. The first pass has only this time to get ahead.
SECONDS_PER_ROUND = 0.1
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


class Model(BaseHTTPRequestHandler):
    summary = ""
    calls = 0

    def do_POST(self) -> None:
        Model.calls += 1
        time.sleep(len(self.rfile.read(int(self.headers["Content-Length"]))) * SECONDS_PER_BYTE)
        choices = [{"delta": {"content": self.summary}}, {"delta": {}, "finish_reason": "stop"}]
        events = [json.dumps({"choices": [choice]}) for choice in choices] + ["[DONE]"]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {event}\n\n" for event in events).encode())

    def log_message(self, *_: object) -> None:
        pass


def wait_at_threshold(bench: Bench) -> Iterator[Row]:
    session = Session()
    sections = (f"## {number}. {heading}\n{session.code(20)}" for number, heading in enumerate(HEADINGS, 1))
    Model.summary = "<summary>\n" + "\n\n".join(sections) + "\n</summary>"
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        Thread(target=model.serve_forever, daemon=True).start()
        one, two = (Quantity(wait(bench, model.server_port, passes), "s") for passes in (1, 2))
        model.shutdown()
    yield Row("Wait at the threshold with two passes", two, "one pass", one, 0.35)


def wait(bench: Bench, port: int, passes: int) -> float:
    settings = {
        "provider": {"api": "openai", "baseUrl": f"http://127.0.0.1:{port}/v1"},
        "compactModel": "mock",
        "autoCompact": True,
        "fallbackToBuiltin": False,
        "twoPassEnabled": passes == 2,
    }
    session, Model.calls = Session(), 0
    with bench.server(settings, store=f"store-{passes}") as server:
        while True:
            usage = server.request("conversation/append", messages=session.round().openai())["usage"]
            if usage["shouldCompact"]:
                break
            if usage["level"] == "warning":
                time.sleep(SECONDS_PER_ROUND)
        seconds = server.timed("conversation/context").seconds
        assert server.request("conversation/usage")["compactions"] == 1
    assert Model.calls == passes
    return seconds
