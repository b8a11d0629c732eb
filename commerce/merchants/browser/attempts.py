"""Which purchase each of a shop's orders belongs to.

A shop has no idempotency key, so after a lost reply an order is known only by being new in the
account. These rows keep two purchases from taking the same one.
"""

from datetime import timedelta

from sqlalchemy import BigInteger, Column, Table, Text, UniqueConstraint, select

from ledger.journal.database import Database
from ledger.journal.tables import authorizations, metadata
from ledger.purchase.authorization import Authorization
from ledger.values.canonical import timestamp

RIVALS_WITHIN = timedelta(hours=1)

attempts = Table(
    "shop_attempts",
    metadata,
    Column("intent_hash", Text, primary_key=True),
    Column("shop", Text, nullable=False),
    Column("total", BigInteger, nullable=False),
    Column("number", Text),
    UniqueConstraint("shop", "number"),
)


class Attempts:
    def __init__(self, database: Database, shop: str) -> None:
        self._database, self._shop = database, shop

    def begin(self, intent_hash: str, total: int) -> None:
        with self._database.write() as transaction:
            transaction.insert_new(attempts, intent_hash=intent_hash, shop=self._shop, total=total)

    def adopt(self, intent_hash: str, number: str) -> bool:
        """False if the order is another purchase's."""
        if self.taken(intent_hash, [number]):
            return False
        with self._database.write() as transaction:
            mine = attempts.update().filter_by(intent_hash=intent_hash)
            return transaction.connection.execute(mine, {"number": number}).rowcount == 1

    def taken(self, intent_hash: str, numbers: list[str]) -> set[str]:
        others = select(attempts.c.number).where(
            attempts.c.shop == self._shop,
            attempts.c.number.in_(numbers),
            attempts.c.intent_hash != intent_hash,
        )
        with self._database.read() as connection:
            return set(connection.scalars(others))

    def has_rival(self, sent: Authorization, total: int) -> bool:
        """Whether another purchase of about that time is looking for an order of this total."""
        earliest, latest = (timestamp(sent.send_by + sign * RIVALS_WITHIN) for sign in (-1, 1))
        rivals = (
            select(attempts.c.intent_hash)
            .filter_by(shop=self._shop, total=total, number=None)
            .join(authorizations, authorizations.c.intent_hash == attempts.c.intent_hash)
            .where(authorizations.c.live_purchase != sent.purchase)
            .where(authorizations.c.send_by.between(earliest, latest))
        )
        with self._database.read() as connection:
            return connection.execute(rivals).first() is not None
