"""From the message to the card, with 300 ms on each outside call.

Five items are compared with one, and each with the waits that cannot overlap: who is asking, the
search, the product's page, the quote and the card itself, each of which needs the one before.
A request to any vendor must be no slower than one item.
Run: python -m benchmarks.request_to_card
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx

from bot.cli.demo import furnish, sandbox_settings
from bot.home.folder import Home
from sandbox.server import Sandbox
from tests.support.drill import Server

ONE = "buy blue ballpoint pens"
FIVE = "buy blue ballpoint pens, staples, sticky notes, AA batteries and packing tape"
VENDOR = "pay $400 to Pipe Works for the sink"
ROUNDS = 7
LATENCY_SECONDS = 0.3
TARGET = 1.3
WAITS_IN_A_ROW = 5
TARGET_OVER_WAITS = 1.25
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


def medians(rounds: int, paced: bool, pause_seconds: float) -> list[float]:
    """For one item, five and a vendor. The server has its own process, as the services would."""
    sandbox = Sandbox()
    settings = sandbox_settings(sandbox) | ({"operations": {}} if paced else {})
    seconds: dict[str, list[float]] = {ONE: [], FIVE: [], VENDOR: []}
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        furnish(home, sandbox, settings)
        sandbox.start()
        server = Server(home, Path(folder, "log"))
        try:
            server.started()
            seconds_to_card(sandbox, FIVE)
            sandbox.world.latency_seconds = LATENCY_SECONDS
            for text in [*seconds] * rounds:
                time.sleep(pause_seconds)
                seconds[text].append(seconds_to_card(sandbox, text))
        finally:
            server.kill()
            sandbox.stop()
    return [statistics.median(taken) for taken in seconds.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    rounds = parser.parse_args().rounds
    one, five, vendor = medians(rounds, paced=False, pause_seconds=0)
    print(f"any vendor {vendor:.2f} s: {vendor / one:.2f} of one item (target 1)")
    print(f"one item {one:.2f} s, five items {five:.2f} s: {five / one:.2f} (target {TARGET})")
    waits = WAITS_IN_A_ROW * LATENCY_SECONDS
    print(
        f"waits that cannot overlap {waits:.2f} s: one item {one / waits:.2f}, "
        f"five items {five / waits:.2f} (target {TARGET_OVER_WAITS})"
    )
    # The pause keeps one request's calls from using up the next one's turns.
    paced_one, paced_five, _ = medians(rounds, paced=True, pause_seconds=2)
    print(
        f"within Slack's and Zinc's rate limits: one item {paced_one:.2f} s, "
        f"{paced_one / waits:.2f} (target {TARGET_OVER_WAITS}); "
        f"five items, 16 calls to Zinc, {paced_five:.2f} s"
    )
    slow = max(one, five, paced_one) / waits > TARGET_OVER_WAITS
    return int(slow or five / one > TARGET or vendor > one)


if __name__ == "__main__":
    sys.exit(main())
