"""Many purchases under faults, in seeded worlds. Exits with 1 if a promise was broken.

python -m benchmarks.simulation
python -m benchmarks.simulation --seed 17 --purchases 25 --history
"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from itertools import repeat

from tests.simulation.planted import BUGS
from tests.simulation.world import simulate

PURCHASES_A_WORLD = 25


def run_world(seed, purchases, keep_history, bug):
    started = time.process_time()
    with BUGS[bug]() if bug else nullcontext():
        result = simulate(seed, purchases)
    kept = result if keep_history else replace(result, history=[])
    return kept, time.process_time() - started


def print_counts(title, counts):
    print(f"\n{title}")
    for name, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        print(f"{count:>9,}  {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="of the first world; the rest count up")
    parser.add_argument("--purchases", type=int, default=10_000, help="how many are asked for")
    parser.add_argument("--workers", type=int, default=2, help="processes")
    parser.add_argument("--history", action="store_true", help="print all that happened")
    parser.add_argument("--plant", choices=BUGS, help="a bug, to see that it is found")
    options = parser.parse_args()
    if options.purchases < 1 or options.workers < 1:
        parser.error("--purchases and --workers must be at least 1")
    sizes = [
        min(left, PURCHASES_A_WORLD) for left in range(options.purchases, 0, -PURCHASES_A_WORLD)
    ]
    seeds = range(options.seed, options.seed + len(sizes))

    rails, endings, faults, broken, cpu_seconds = Counter(), Counter(), Counter(), Counter(), 0
    with ProcessPoolExecutor(options.workers) as pool:
        worlds = pool.map(run_world, seeds, sizes, repeat(options.history), repeat(options.plant))
        for size, (result, seconds) in zip(sizes, worlds, strict=True):
            cpu_seconds += seconds
            faults += result.faults
            for (rail, ending), count in result.endings.items():
                rails[rail] += count
                endings[f"{rail}: {ending}"] += count
            if options.history:
                print(*result.history, f"digest {result.digest}", sep="\n")
            for one in dict.fromkeys(result.violations):
                broken[one.rule] += 1
                replay = f"--seed {result.seed} --purchases {size}"
                print(f"{replay}: {one.purchase} {one.rule}: {one.detail}", flush=True)

    print_counts("Purchases by rail, with those split off or quoted again", rails)
    print_counts("By ending, and open exceptions", endings)
    print_counts("Faults", faults)
    print(f"\n{rails.total():,} purchases in {len(sizes)} worlds, {cpu_seconds:.0f} CPU seconds")
    print(f"Violations: {dict(broken) or 'none'}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
