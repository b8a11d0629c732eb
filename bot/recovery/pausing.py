"""Pausing and resuming payments, by the same rules from the command line and from Slack."""

from bot.dialogue.redact import redact
from bot.messages import said
from bot.purchase.aftercare.resolving import LONGEST_REASON
from bot.purchase.notices import Refused
from bot.reader import private_words
from bot.recovery import stages
from bot.settings import Settings
from bot.typed import plain
from ledger import pause
from ledger.database import Transaction
from ledger.journal import Journal


def switch(
    journal: Journal,
    transaction: Transaction,
    settings: Settings,
    paused: bool,
    actor: str,
    reason: str,
) -> bool:
    """False if that is how things stood already. No reason is too long or odd to stop a pause."""
    printable = "".join(letter for letter in plain(reason) if letter.isprintable())
    reason = redact(printable, private_words(settings))[:LONGEST_REASON]
    journal.lock(transaction)
    if not paused and stages.awaits(journal, transaction.connection, stages.CHECKED):
        raise Refused(said("pause.not_checked"))
    return pause.switch(journal, transaction, paused, actor, reason)
