"""Running the real command in its own process."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

EARMARK = Path(sys.executable).with_name("earmark")
WAIT_SECONDS = 90
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "EARMARK"))
}


def eventually(look):
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.ConnectError):
            if found := look():
                return found
        time.sleep(0.2)
    raise AssertionError(f"never happened: {look.__name__}")


@contextmanager
def running(*arguments, home, earmark=EARMARK, **options):
    """Yields the process. Unless the test killed it, it must stop cleanly when asked."""
    command = [earmark, *arguments, "--home", home]
    process = subprocess.Popen(command, cwd=home.parent, env=ENVIRONMENT, **options)
    try:
        yield process
        if process.poll() != -signal.SIGKILL:
            process.terminate()
            assert process.wait(WAIT_SECONDS) == 0
    finally:
        process.kill()
        process.wait()


@contextmanager
def stand_ins(command, home, earmark=EARMARK):
    """Runs `demo` or `sandbox`, and yields a client for it once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--port", str(port), *(["--no-browser"] if command == "demo" else [])]
    with (
        running(command, *options, home=home, earmark=earmark) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=WAIT_SECONDS) as http,
    ):

        def page_is_served():
            assert process.poll() is None, f"{command} stopped"
            return http.get("/").is_success

        eventually(page_is_served)
        yield http
