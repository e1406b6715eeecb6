"""An npm registry on loopback that holds the packed files, so that npx chooses the platform's package as it would."""

import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote


def serve(folder: Path) -> str:
    """Returns its address. It runs until the process ends."""
    answers: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            answer = answers.get(unquote(self.path[1:]))
            self.send_response(200 if answer else 404)
            self.end_headers()
            self.wfile.write(answer or b"{}")

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    for path in folder.glob("*.tgz"):
        with tarfile.open(path) as archive:
            manifest = json.load(archive.extractfile("package/package.json"))
        name, version = manifest["name"], manifest["version"]
        versions = {version: {**manifest, "dist": {"tarball": f"{url}/{path.name}"}}}
        answers[name] = json.dumps({"name": name, "dist-tags": {"latest": version}, "versions": versions}).encode()
        answers[path.name] = path.read_bytes()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return url
