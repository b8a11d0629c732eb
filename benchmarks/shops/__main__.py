"""Buys model-labelled requests on four shops, and times the driver against a script for each.

Exits 1 when a target is missed.
"""

import argparse
import re
import sys

from benchmarks.shops.buying import VERDICTS, attempt, labels
from benchmarks.shops.counters import NAMES, Counter, counter
from benchmarks.shops.timing import median_seconds

LEAST_RIGHT = 0.95
MOST_RATIO = 1.5


def buys_rightly(shop: Counter, chosen: list[dict]) -> bool:
    verdicts = []
    for label in chosen:
        result = attempt(shop, label)
        verdicts.append(result.verdict)
        if not result.verdict.startswith("right"):
            print(f"  {result.verdict}: {label['text']} {label.get('faults', '')}: {result.cause}")
    right = sum(each.startswith("right") for each in verdicts) / len(verdicts)
    counts = ", ".join(f"{each} {verdicts.count(each)}" for each in VERDICTS)
    print(f"{shop.site.name}: {counts}; {right:.0%} right (target {LEAST_RIGHT:.0%}, none wrong)")
    return right >= LEAST_RIGHT and "WRONG order" not in verdicts


def keeps_pace(shop: Counter, passes: int) -> bool:
    driver, script = median_seconds(shop, passes)
    print(
        f"{shop.site.name}: driver {driver:.2f} s, script {script:.2f} s, "
        f"ratio {driver / script:.2f} (target {MOST_RATIO}, medians of {passes})"
    )
    return driver / script <= MOST_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shops", description=__doc__)
    parser.add_argument("--shop", choices=NAMES, action="append", dest="shops")
    parser.add_argument("--requests", type=int, default=20, help="try only the first N")
    parser.add_argument("--match", default="", help="try only texts that match this pattern")
    parser.add_argument("--passes", type=int, default=5, help="timed passes; 0 for none")
    options = parser.parse_args()
    met = True
    for name in options.shops or NAMES:
        chosen = [each for each in labels(name) if re.search(options.match, each["text"])]
        with counter(name) as shop:
            if chosen := chosen[: options.requests]:
                met &= buys_rightly(shop, chosen)
            if options.passes:
                met &= keeps_pace(shop, options.passes)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
