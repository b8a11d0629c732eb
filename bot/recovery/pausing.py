"""Pausing and resuming payments, by the same rules from the command line and from Slack."""

from bot.home.settings import Settings
from bot.messages import phrase
from bot.purchase.notices import Refused
from bot.purchase.payment.resolutions import LONGEST_REASON
from bot.recovery import stages
from bot.redaction import redact
from bot.typed import plain
from ledger.journal import pause
from ledger.journal.database import Transaction
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal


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
    reason = redact(printable, settings.private_words())[:LONGEST_REASON]
    journal.lock(transaction)
    if not paused and stages.awaits(journal, transaction.connection, EntryType.RESTORE_CHECKED):
        raise Refused(phrase("pause.not_checked"))
    return pause.switch(journal, transaction, paused, actor, reason)
