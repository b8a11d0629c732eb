import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


class Storefronts(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.visits.append(self.path)
        if self.path.startswith("/away?"):
            self.send_response(302)
            self.send_header("Location", self.path.partition("?")[2])
            self.end_headers()
        else:
            super().do_GET()

    def do_POST(self):
        self.server.orders.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def serve():
    handler = partial(Storefronts, directory=Path(__file__).with_name("storefronts"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.orders, server.visits = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def shops():
    yield from serve()


@pytest.fixture
def stranger():
    yield from serve()
