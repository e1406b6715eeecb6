#!/usr/bin/env python3
"""Compacts through real servers: llama.cpp by both of its APIs, and Ollama.

    tests/llama/check.py PATH/TO/compaction-ls

The model is too small to write a summary. This checks streaming, the recovery from an overlong
prompt, and that a bad reply is rejected. It takes several minutes.
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import IO, Any

WINDOW = "2048"
Json = dict[str, Any]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_ready(port: int, path: str) -> bool:
    try:
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except OSError:
        return False


@contextmanager
def serving(command: list[str], env: dict[str, str], port: int, path: str) -> Iterator[None]:
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(port, path):
                assert server.poll() is None, f"{command[0]} ended"
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


def send(pipe: IO[bytes], number: int, method: str, params: Json) -> None:
    body = json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()
    pipe.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Json:
    length = int(pipe.readline().split(b":")[1])
    pipe.readline()
    return json.loads(pipe.read(length))


def compact(binary: str, provider: Json) -> tuple[list[str], Json]:
    """The progress messages and the outcome, for a history of about twice the server's window."""
    messages = [
        {"role": role, "content": f"{text} " * 12}
        for name in ("lexer", "parser", "printer", "checker", "loader", "cache", "router", "logger", "queue", "shell")
        for role, text in (
            ("user", f"Please give the {name} a test for empty input and tell me what you find."),
            ("assistant", f"The {name} crashed on empty input, so it now returns early."),
        )
    ]
    settings = {"provider": provider, "compactModel": "smollm", "wallClockBudgetSecs": 900}
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen([binary, "--home", home], env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
    ):
        assert server.stdin and server.stdout
        send(server.stdin, 1, "initialize", {"capabilities": {}, "initializationOptions": settings})
        receive(server.stdout)
        send(server.stdin, 2, "conversation/append", {"messages": messages})
        send(server.stdin, 3, "compaction/run", {"keepRecentTokens": 0, "workDoneToken": "bar"})
        progress = []
        while (message := receive(server.stdout)).get("id") != 3:
            if message.get("method") == "$/progress":
                progress.append(message["params"]["value"].get("message", ""))
        return progress, message["result"]


def check(binary: str, api: str, base_url: str) -> None:
    progress, outcome = compact(binary, {"api": api, "baseUrl": base_url})
    print(api, *(line for line in progress if "reading" in line), *outcome["warnings"], sep="\n  ", flush=True)
    assert any(re.search(r"piece 1 of \d+: .* written", line) for line in progress), "no piece was streamed"
    assert (outcome["status"], outcome["summarizer"]) == ("compacted", "builtin"), outcome
    assert outcome["warnings"][0].startswith("The model's reply"), "the reply was not what failed"


def main(binary: str) -> None:
    tools = Path(subprocess.check_output([Path(__file__).with_name("install")], text=True).strip())
    ollama = str(tools / "ollama/bin/ollama")
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        env = {
            "HOME": home,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": WINDOW,
        }
        with serving([ollama, "serve"], env, port, "/"):
            Path(home, "Modelfile").write_text(f'FROM "{tools / "smollm"}"\n')
            subprocess.run([ollama, "create", "smollm"], env=env, cwd=home, check=True, capture_output=True)
            check(binary, "ollama", f"http://127.0.0.1:{port}")

        # Ollama has converted the weights to the format that llama.cpp reads.
        weights = max(Path(home, ".ollama/models/blobs").iterdir(), key=lambda blob: blob.stat().st_size)
        port = free_port()
        command = [str(tools / "llama.cpp/bin/llama-server"), "-m", str(weights), "-c", WINDOW, "-np", "1"]
        command += ["--host", "127.0.0.1", "--port", str(port), "--offline", "--no-ui", "--cache-ram", "0"]
        with serving(command, {"HOME": home}, port, "/health"):
            for api in ("openai", "anthropic"):
                check(binary, api, f"http://127.0.0.1:{port}/v1")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
