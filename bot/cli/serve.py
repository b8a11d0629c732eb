"""`earmark serve`."""

import signal
import threading

import typer

from bot.cli.options import DEFAULT_HOME, HomeOption, home_at
from bot.logs import configure_logs


def serve(home: HomeOption = DEFAULT_HOME) -> None:
    """Run Earmark until it is interrupted."""
    from bot.app import Earmark

    configure_logs()
    with Earmark(home_at(home)) as earmark:
        listening = f"port {earmark.http_port}" if earmark.http_port else "Socket Mode"
        typer.echo(f"Earmark is running in {earmark.desk.journal.mode} mode ({listening}).")
        wait_for_signal()


def wait_for_signal() -> None:
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    # A signal that lands on another thread is handled only when this one wakes.
    while not stopped.wait(0.5):
        pass
