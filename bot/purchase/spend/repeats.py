"""Finding a cost twice: by its file, its vendor and number, or its vendor, day and amount."""

import re
from datetime import date

from rapidfuzz import fuzz
from sqlalchemy import Connection, select

from bot.messages import Phrase, phrase
from bot.purchase.spend.tables import marks
from bot.purchase.states import ENDS
from bot.purchase.tables import purchases
from ledger.books.accounts import budget_key
from ledger.journal.database import Transaction
from ledger.values.intent import Intent

LEGAL_FORM = re.compile(
    r"\b(?:the|inc|llc|ltd|limited|gmbh|corp|co|com|www|plc|company)\b|有限公司"
)
ALIKE = 85
MOST_NAMED = 3


def vendor_key(name: str) -> str:
    """Acme, ACME Inc. and acme.com are one vendor."""
    return re.sub(r"[\W_]", "", LEGAL_FORM.sub("", budget_key(name))) or budget_key(name)


def same_vendor(approved: str, paid: str) -> bool:
    """A statement adds to a name, or cuts it short."""
    return fuzz.partial_ratio(vendor_key(approved), vendor_key(paid)) >= ALIKE


def file(digest: str) -> str:
    return f"file:{digest}"


def payment(vendor: str, day: date, amount: int, currency: str) -> str:
    return f"payment:{vendor_key(vendor)}:{day}:{amount}:{currency}"


def mark(transaction: Transaction, purchase: str, *found: str) -> None:
    for one in found:
        transaction.insert_new(marks, mark=one, purchase=purchase)


def mark_intent(transaction: Transaction, intent: Intent, receipts: list[str]) -> None:
    """In place of an earlier revision's marks."""
    transaction.connection.execute(marks.delete().filter_by(purchase=intent.purchase))
    found = [file(digest) for digest in (intent.document, *receipts) if digest]
    if intent.document_number:
        found.append(f"number:{vendor_key(intent.merchant)}:{vendor_key(intent.document_number)}")
    if intent.basis == "incurred" and intent.dated:
        found.append(
            payment(intent.merchant, intent.dated, intent.lines[0].unit_price, intent.currency)
        )
    mark(transaction, intent.purchase, *found)


def twins(connection: Connection, purchase: str) -> dict[str, str]:
    """The other purchases that still stand and share a mark, each with its strongest kind."""
    own = select(marks.c.mark).filter_by(purchase=purchase)
    query = (
        select(marks.c.purchase, marks.c.mark)
        .join(purchases, purchases.c.id == marks.c.purchase)
        .where(marks.c.mark.in_(own), marks.c.purchase != purchase)
        .where(purchases.c.state.not_in([state.value for state in ENDS]))
        .order_by(marks.c.mark.desc())
    )
    return {row.purchase: row.mark.partition(":")[0] for row in connection.execute(query)}


def cautions(connection: Connection, purchase: str) -> list[Phrase]:
    found = list(twins(connection, purchase).items())[:MOST_NAMED]
    return [phrase(f"caution.same_{kind}", id=other) for other, kind in found]
