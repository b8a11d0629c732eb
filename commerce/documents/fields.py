"""A document's fields, from its rows of text."""

import re
from collections.abc import Sequence
from decimal import Decimal

from commerce.documents.amounts import amounts_in
from commerce.documents.country import country_of
from commerce.documents.currency import currency_of
from commerce.documents.dates import dates_of
from commerce.documents.document import Document, Kind
from commerce.documents.layout import Row
from commerce.documents.names import merchant_of, number_of
from commerce.documents.roles import Role
from commerce.documents.total import balance_of, total_of
from ledger.values.money import MoneyError, to_minor

# Anyone may bill in dollars, and Canada writes dates both ways.
NO_HINT_OF_ORDER = (None, "USD", "CAD")
# These print money that comes back as if it were owed.
REFUND = re.compile(
    r"(?:credit (?:note|memo)|refund receipt|gutschrift|(?:facture d.)?avoir|creditnota)"
    r"(?:$| ?(?:#|n[or°]|number|\S*\d))(?!.*\d[.,]\d\d)"
)


def document_of(kind: Kind, rows: Sequence[Row]) -> Document:
    text = "\n".join(row.text for row in rows)
    amounts = amounts_in(rows)
    refund = any(REFUND.match(cell.folded) for row in rows for cell in row.cells)
    total = None if refund else total_of(amounts)
    stating = (one for one in amounts if one.value == total and one.role is not Role.OTHER)
    country = country_of(text)
    currency = currency_of(text, "\n".join(rows[one.row].text for one in stating), country)
    month_first = (country == "US" or None) if currency in NO_HINT_OF_ORDER else False
    date, due_date = dates_of(rows, month_first)
    return Document(
        kind=kind,
        total=_minor(total, currency),
        currency=currency,
        merchant=merchant_of(rows),
        date=date,
        number=number_of(rows),
        due_date=due_date,
        balance=_minor(balance_of(amounts, total), currency) if total else None,
    )


def _minor(major: Decimal | None, currency: str | None) -> int | None:
    if major is None:
        return None
    try:
        return to_minor(major, currency) if currency else int(major * 100)
    except MoneyError:
        return None
