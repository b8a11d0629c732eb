"""Five items against one, from the message to the card, with 300 ms on each outside call.

Run: python -m benchmarks.request_to_card
"""

import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx

from bot.app import Earmark
from bot.cli.demo import furnish, sandbox_settings
from bot.home import Home
from bot.logs import configure_logs
from sandbox.server import Sandbox

ONE = "buy blue ballpoint pens"
FIVE = "buy blue ballpoint pens, staples, sticky notes, AA batteries and packing tape"
ROUNDS = 7
LATENCY_SECONDS = 0.3
TARGET = 1.3
PATIENCE_SECONDS = 30


def seconds_to_card(sandbox: Sandbox, text: str) -> float:
    with httpx.Client(base_url=sandbox.url + "/sandbox/", timeout=PATIENCE_SECONDS) as http:
        started = time.perf_counter()
        thread = http.post("say", json={"user": "UREQUESTER", "text": text}).json()["ts"]
        while time.perf_counter() - started < PATIENCE_SECONDS:
            latest = list(sandbox.slack.workspace.messages.values())[-1].for_people()
            if latest["thread_ts"] == thread and "'approve'" in str(latest["blocks"]):
                return time.perf_counter() - started
            time.sleep(0.01)
    raise TimeoutError(f"no card for {text!r}")


def main() -> int:
    configure_logs(logging.WARNING)
    sandbox = Sandbox()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        furnish(home, sandbox, sandbox_settings(sandbox))
        sandbox.start()
        with Earmark(home):
            seconds_to_card(sandbox, FIVE)
            sandbox.world.latency_seconds = LATENCY_SECONDS
            rounds = [
                [seconds_to_card(sandbox, text) for text in (ONE, FIVE)] for _ in range(ROUNDS)
            ]
        sandbox.stop()
    one, five = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"one item {one:.2f} s, five items {five:.2f} s: {five / one:.2f} (target {TARGET})")
    return int(five / one > TARGET)


if __name__ == "__main__":
    sys.exit(main())
