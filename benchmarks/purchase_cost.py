"""What one purchase uses, from the request to its settlement: calls, CPU and journal entries.

It has no target. docs/capacity.md works from it. Run: python -m benchmarks.purchase_cost
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from tests.support.drill import FROM_THE_BUDGET, FROM_THE_WALLET, drill_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--purchases", type=int, default=10)
    count = parser.parse_args().purchases
    with tempfile.TemporaryDirectory() as folder, drill_in(Path(folder)) as drill:
        server = drill.serve()
        process = psutil.Process(server.process.pid)
        drill.finish(drill.ask())
        for name, request in {"wallet": FROM_THE_WALLET, "budget": FROM_THE_BUDGET}.items():
            drill.retire()
            drill.sandbox.calls.clear()
            entries, seconds = (
                server.metric("earmark_journal_entries"),
                sum(process.cpu_times()[:2]),
            )
            for _ in range(count):
                drill.finish(drill.ask(request))
                drill.retire()
            seconds = sum(process.cpu_times()[:2]) - seconds
            entries = server.metric("earmark_journal_entries") - entries
            print(f"{name}: {seconds / count:.2f} CPU seconds, {entries / count:.1f} entries")
            for call, times in sorted(Counter(call for _, call in drill.sandbox.calls).items()):
                print(f"  {times / count:5.1f} {call}")


if __name__ == "__main__":
    main()
