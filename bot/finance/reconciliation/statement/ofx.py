"""OFX statements, and the QFX and QBO files that are the same thing."""

import io
import re
import warnings
from decimal import Decimal

from bot.finance.budgets.changes import UnusableInput
from bot.finance.reconciliation.lines import Movement
from bot.typed import plain
from ledger.values.money import currency_code, to_minor


def is_ofx(data: bytes) -> bool:
    return re.search(rb"OFXHEADER|<OFX>", data[:500], re.IGNORECASE) is not None


def movements(text: str, currency: str | None) -> list[Movement]:
    """OFX writes money out below zero, for a bank account and a card alike."""
    # Importing it is slow, and few statements need it.
    from ofxparse import OfxParser  # type: ignore[import-untyped]

    start = re.search("<OFX>", text, re.IGNORECASE)
    if not start or "</OFX>" not in text.upper():
        raise UnusableInput("it is not a whole OFX file: <OFX> or </OFX> is missing")
    # Without its zone, a time keeps the day that the bank shows.
    body = re.sub(r"(?<=[0-9])\[[^\]<]*\]", "", text[start.start() :])
    # The library refuses an empty name, which banks send.
    body = re.sub(r"(?i)<NAME>\s*(</NAME>|(?=<))", "", body)
    try:
        with warnings.catch_warnings(action="ignore"):
            accounts = OfxParser.parse(
                io.BytesIO(body.encode("ascii", "xmlcharrefreplace"))
            ).accounts
        found = []
        for account in accounts:
            code = currency_code(account.statement.currency or currency or "USD")
            for one in account.statement.transactions:
                amount, description = Decimal(one.amount), plain(f"{one.payee} {one.memo}")
                movement = (plain(one.id), one.date.date(), -to_minor(amount, code), code)
                found += [Movement(*movement, None, description)] if amount else []
    except Exception as error:
        # The library lets each kind of damage fail in its own way.
        cause = plain(error)[:100] or type(error).__name__
        raise UnusableInput(f"it is not a sound OFX statement ({cause})") from None
    read = sum(len(account.statement.transactions) for account in accounts)
    if read != len(re.findall("<STMTTRN>", body, re.IGNORECASE)):
        raise UnusableInput("some of its transactions are outside a bank's or a card's statement")
    return found
