"""A throw-away PostgreSQL cluster on loopback, for tests and benchmarks."""

import functools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from bot.home.schema import migrate
from ledger.journal.database import Database

# The data is thrown away, so nothing needs to reach the disk.
SETTINGS = (
    "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200 "
    "-c fsync=off -c full_page_writes=off -c shared_buffers=32MB"
)


def postgres_programs():
    """The folder with initdb and pg_ctl. Debian keeps them off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else []
    found += sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    for initdb in found:
        if initdb.with_name("pg_ctl").exists():
            return initdb.parent
    raise RuntimeError(
        "These tests need PostgreSQL's initdb and pg_ctl, on the PATH or in "
        "/usr/lib/postgresql/*/bin. On Debian: apt-get install postgresql"
    )


@contextmanager
def postgres_cluster():
    """Yields the server's URL, without a database name."""
    programs = postgres_programs()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    password = secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="earmark-postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)

        def run(program, *arguments):
            command = [programs / program, "-D", folder / "data", *arguments]
            done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                log = "".join(path.read_text() for path in folder.glob("log"))
                raise RuntimeError(f"{program} failed:\n{done.stderr}{log}")

        access = ["--username=earmark", "--auth=scram-sha-256", "--pwfile=password"]
        run("initdb", *access, "--encoding=UTF8", "--locale=C", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        run("pg_ctl", "start", "--wait", "--log", folder / "log", "-o", f"-p {port} {SETTINGS}")
        try:
            yield f"postgresql://earmark:{password}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def empty_database(server_url):
    """Yields the URL of a new database, and drops it afterwards."""
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{server_url}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def start_from_template(url):
    """A new SQLite file begins as a copy of one that was migrated, which is far quicker."""
    file = Path(str(url).removeprefix("sqlite:///"))
    if str(url).startswith("sqlite:///") and not (file.exists() and file.stat().st_size):
        file.write_bytes(_migrated())


@functools.cache
def _migrated():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "earmark.db")
        with closing(Database(f"sqlite:///{file}")) as database:
            migrate(database)
        return file.read_bytes()
