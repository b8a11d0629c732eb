"""The pieces that many sentences share."""

from datetime import datetime, tzinfo

from ledger.books.accounts import REFUND_DUE
from ledger.journal.entry import Entry
from ledger.values.canonical import Json
from ledger.values.intent import SHORT_HASH_LENGTH
from ledger.values.money import show


def local(at: str | datetime, zone: tzinfo) -> str:
    moment = datetime.fromisoformat(at) if isinstance(at, str) else at
    return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M:%S %Z")


def due(entry: Entry) -> list[str]:
    due = (one for one in entry.postings if one.account == REFUND_DUE and one.amount > 0)
    return [f"{show(one.amount, one.currency)} became due back." for one in due]


def money(data: Json) -> str:
    return show(data["amount"], data["currency"])


def reference(data: Json) -> str:
    return f"Reference {data['reference']}."


def short(data: Json) -> str:
    return str(data["intent_hash"])[:SHORT_HASH_LENGTH]


def words(name: str) -> str:
    return name.replace("_", " ")
