"""The daily checkpoint."""

from collections.abc import Callable

from bot.purchase.desk import Desk
from bot.purchase.jobs import Job
from ledger.database import Transaction


def jobs(desk: Desk) -> dict[str, Callable[[Job], None]]:
    return {}


def schedule(desk: Desk, transaction: Transaction) -> None:
    pass
