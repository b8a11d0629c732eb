"""One purchase's story on a long ledger, against verifying all of it first.

python -m benchmarks.story --entries 100000
"""

import argparse
import time
from contextlib import closing
from datetime import UTC

from sqlalchemy import select

from benchmarks import ledgers
from ledger.journal.database import Database
from ledger.journal.keys import load_trusted
from ledger.journal.tables import journal
from ledger.reporting.story import story

# How far back the purchase began, as a share of the ledger, and the most that it may take.
TARGETS = {"a month old": (1 / 24, 0.05), "the oldest": (1, 0.5)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    entries = parser.parse_args().entries
    home = ledgers.home(entries)
    trusted = load_trusted(home.keys_folder)
    with closing(Database(home.database_url())) as database, database.read() as connection:

        def seconds(share, full=False):
            since = journal.c.seq > entries * (1 - share), journal.c.type == "intent.proposed"
            first = select(journal.c.purchase).where(*since).order_by(journal.c.seq).limit(1)
            purchase, started = connection.scalar(first), time.perf_counter()
            assert story(connection, trusted, purchase, UTC, full)["verified"]
            return time.perf_counter() - started

        baseline = seconds(1, full=True)
        print(f"{entries:,} entries; with --full {baseline:.2f} s")
        for name, (share, target) in TARGETS.items():
            took = seconds(share)
            print(f"{name}: {took:.2f} s, ratio {took / baseline:.3f}, target at most {target}")


if __name__ == "__main__":
    main()
