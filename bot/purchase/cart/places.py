"""Where an order can go: the offices, and each person's own home, which only they can see."""

from sqlalchemy import Connection, select

from bot.home.settings import Settings
from bot.messages import Phrase, phrase
from bot.purchase.store import Store
from bot.purchase.tables import home_addresses
from commerce.address import Address
from ledger.journal.database import Transaction

HOME = "Home"
HOME_WORDS = ("home", "my home", "my house", "my place", "家", "家里", "我家")


def home(store: Store, connection: Connection, person: str) -> Address | None:
    sealed = connection.scalar(select(home_addresses.c.address).filter_by(person=person))
    return Address.model_validate_json(store.journal.keys.unseal(sealed)) if sealed else None


def keep_home(store: Store, transaction: Transaction, person: str, address: Address | None) -> None:
    transaction.connection.execute(home_addresses.delete().filter_by(person=person))
    if address:
        sealed = store.journal.keys.seal(address.model_dump_json().encode())
        transaction.insert_new(home_addresses, person=person, address=sealed)


def is_home(settings: Settings, label: str | None) -> bool:
    return bool(label and label.casefold() in HOME_WORDS and not settings.office(label))


def all_for(store: Store, settings: Settings, person: str) -> list[Address]:
    with store.database.read() as connection:
        own = home(store, connection, person)
    return [*settings.offices, *([own] if own else [])]


def find(store: Store, settings: Settings, person: str, label: str | None) -> Address | None:
    """The place with this label; with no label, the first office."""
    if not is_home(settings, label):
        return settings.office(label)
    with store.database.read() as connection:
        return home(store, connection, person)


def why_not(settings: Settings, label: str | None) -> Phrase:
    """For a label that `find` does not know."""
    if is_home(settings, label):
        return phrase("ask.no_home")
    return phrase("ask.office", office=label) if label else phrase("ask.no_office")
