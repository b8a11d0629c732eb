"""Where an order can go: the offices, and each person's own home, which only they can see."""

from sqlalchemy import Connection, select

from bot.messages import Phrase, phrase
from bot.purchase.desk import Desk
from bot.purchase.tables import home_addresses
from commerce.address import Address
from ledger.journal.database import Transaction

HOME = "Home"
HOME_WORDS = ("home", "my home", "my house", "my place", "家", "家里", "我家")


def home(desk: Desk, connection: Connection, person: str) -> Address | None:
    sealed = connection.scalar(select(home_addresses.c.address).filter_by(person=person))
    return Address.model_validate_json(desk.journal.keys.unseal(sealed)) if sealed else None


def keep_home(desk: Desk, transaction: Transaction, person: str, address: Address | None) -> None:
    transaction.connection.execute(home_addresses.delete().filter_by(person=person))
    if address:
        sealed = desk.journal.keys.seal(address.model_dump_json().encode())
        transaction.insert_new(home_addresses, person=person, address=sealed)


def is_home(desk: Desk, label: str | None) -> bool:
    return bool(label and label.casefold() in HOME_WORDS and not desk.settings.office(label))


def all_for(desk: Desk, person: str) -> list[Address]:
    with desk.database.read() as connection:
        own = home(desk, connection, person)
    return [*desk.settings.offices, *([own] if own else [])]


def find(desk: Desk, person: str, label: str | None) -> Address | None:
    """The place with this label; with no label, the first office."""
    if not is_home(desk, label):
        return desk.settings.office(label)
    with desk.database.read() as connection:
        return home(desk, connection, person)


def why_not(desk: Desk, label: str | None) -> Phrase:
    """For a label that `find` does not know."""
    return (
        phrase("ask.no_home") if is_home(desk, label) else phrase("ask.office", office=str(label))
    )
