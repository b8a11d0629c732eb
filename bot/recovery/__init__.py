"""Pausing, backing up and restoring."""

from collections.abc import Callable
from functools import partial

from bot.purchase.desk import Desk
from bot.recovery import checking, restarting
from bot.runtime.jobs import Job
from ledger.journal.database import Transaction


def jobs(desk: Desk) -> dict[str, Callable[[Job], None]]:
    return {checking.CHECK: partial(checking.check, desk)}


def schedule(desk: Desk, transaction: Transaction) -> None:
    restarting.restart(desk, transaction)
