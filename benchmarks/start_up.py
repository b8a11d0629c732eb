"""From `earmark serve` to its first line, against another installation in the same run.

Run: python -m benchmarks.start_up PATH/TO/THE/RELEASED/earmark
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.processes import EARMARK, running, stand_ins

ROUNDS = 5
# Two runs of one installation differ by about this much.
TARGET = 1.05


def seconds_to_start(earmark: Path, home: Path) -> float:
    started = time.perf_counter()
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with running("serve", home=home, earmark=earmark, **quiet) as process, process.stdout:
        if b"is running" not in process.stdout.readline():
            raise RuntimeError(f"{earmark} did not start")
        taken = time.perf_counter() - started
        time.sleep(0.2)
    return taken


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    baseline = parser.parse_args().baseline.absolute()
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old"), Path(folder, "new")
        with stand_ins("sandbox", old, baseline), stand_ins("sandbox", new):
            rounds = [
                (seconds_to_start(baseline, old), seconds_to_start(EARMARK, new))
                for _ in range(ROUNDS)
            ]
    before, now = (statistics.median(taken) for taken in zip(*rounds, strict=True))
    print(f"{now:.2f} s against {before:.2f} s: {now / before:.2f} (target {TARGET})")
    return int(now / before > TARGET)


if __name__ == "__main__":
    sys.exit(main())
