"""The shared MetaData, and the ledger's own tables. Times are RFC 3339 text in UTC."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)

# Only a column declared INTEGER is SQLite's own row id.
Serial = BigInteger().with_variant(Integer(), "sqlite")

# `entry` is the signed record. `at`, `type` and `purchase` are copies from it, for look-ups.
journal = Table(
    "journal",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False, index=True),
    Column("type", Text, nullable=False),
    Column("purchase", Text, index=True),
    Column("entry", LargeBinary, nullable=False),
    Column("hash", Text, nullable=False),
    Column("signature", Text, nullable=False),
    Index(None, "type", "seq"),
)

# One row. Every append locks it until its transaction ends.
head = Table(
    "journal_head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("seq", BigInteger, nullable=False),
    Column("hash", Text, nullable=False),
    Column("mode", Text, nullable=False),
)

balances = Table(
    "balances",
    metadata,
    Column("account", Text, primary_key=True),
    Column("currency", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
)

authorizations = Table(
    "authorizations",
    metadata,
    Column("intent_hash", Text, primary_key=True),
    Column("purchase", Text, nullable=False),
    # The purchase id until the authorization is voided, then NULL: one live one a purchase.
    Column("live_purchase", Text, unique=True),
    Column("order_hash", Text, nullable=False),
    Column("amount", BigInteger, nullable=False),
    Column("currency", Text, nullable=False),
    Column("send_by", Text, nullable=False),
    # The exact bytes for the merchant, sealed because they hold the address.
    Column("request", LargeBinary, nullable=False),
    Column("sent_at", Text),
    Index(None, "purchase"),
)

# Paid look-ups, counted as they are made and booked in batches.
lookups = Table(
    "lookups",
    metadata,
    Column("day", Text, primary_key=True),
    Column("calls", Integer, nullable=False),
    Column("booked", Integer, nullable=False),
)
