"""Pausing, backing up and restoring."""

from collections.abc import Callable

from bot.purchase.desk import Desk
from bot.purchase.jobs import Job
from bot.slack.api import SlackApi
from ledger.database import Transaction


def jobs(desk: Desk) -> dict[str, Callable[[Job], None]]:
    return {}


def schedule(desk: Desk, transaction: Transaction) -> None:
    pass
