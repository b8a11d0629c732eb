"""`earmark ledger verify` beside bare passes over the same rows, from a home and from an export.

    python -m benchmarks.verify --entries 100000 1000000

Times leave out start-up. Memory is the peak of the real command, which has threads and no workers.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from nacl.signing import VerifyKey

from benchmarks import ledgers
from ledger.audit.verify import verify, verify_export
from ledger.journal.database import Database
from ledger.journal.export import jsonl
from ledger.journal.keys import load_trusted


def bare_signatures(home):
    (key,) = (VerifyKey(bytes.fromhex(one)) for one in load_trusted(home.keys_folder))
    with closing(sqlite3.connect(home.database_file)) as connection:
        for entry_hash, signature in connection.execute("SELECT hash, signature FROM journal"):
            key.verify(bytes.fromhex(entry_hash), bytes.fromhex(signature))


def bare_parse_and_hash(home):
    with closing(sqlite3.connect(home.database_file)) as connection:
        for (body,) in connection.execute("SELECT entry FROM journal"):
            json.loads(body)
            sha256(body).hexdigest()


def of_home(home, fast):
    with closing(Database(home.database_url())) as database, database.read() as connection:
        assert verify(connection, load_trusted(home.keys_folder), fast=fast).sound


def of_export(path, keys, fast):
    with path.open("rb") as file:
        assert verify_export(file, keys, fast=fast).sound


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def peak_megabytes(*words):
    command = [sys.executable, "-m", "bot.cli", "ledger", "verify", *map(str, words)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def measure(entries, folder):
    home, export = ledgers.home(entries), folder / "export.jsonl"
    keys = set(load_trusted(home.keys_folder))
    with (
        closing(Database(home.database_url())) as database,
        database.read() as connection,
        export.open("w") as file,
    ):
        file.writelines(line + "\n" for line in jsonl(connection))
    signatures, parsing = seconds(bare_signatures, home), seconds(bare_parse_and_hash, home)
    print(f"{entries:,} entries on {os.cpu_count()} cores")
    print(f"  bare signatures {signatures:.2f} s, bare parse and hash {parsing:.2f} s")
    for name, action, *arguments in (("home", of_home, home), ("file", of_export, export, keys)):
        full, fast = (seconds(action, *arguments, quick) for quick in (False, True))
        print(
            f"  {name}: {full:.2f} s ({full / entries * 1e6:.0f} us an entry), "
            f"{full / signatures:.2f} times the signatures (target: at most 1.5)\n"
            f"  {name} --fast: {fast:.2f} s, {parsing / fast:.2f} of the bare speed "
            "(target: at least 0.25)"
        )
    print(f"  peak memory {peak_megabytes('--home', home.folder):.0f} MB (target: under 200)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, nargs="+", default=[100_000, 1_000_000])
    for size in parser.parse_args().entries:
        with tempfile.TemporaryDirectory() as name:
            measure(size, Path(name))
