"""What was read about orders. Requests, receipts and money are in the journal instead."""

from sqlalchemy import BigInteger, Boolean, Column, Table, Text

from ledger.journal.tables import metadata

orders = Table(
    "orders",
    metadata,
    Column("purchase", Text, primary_key=True),
    Column("order_id", Text, nullable=False, index=True),
    # Those named in the intent, between spaces. It narrows a list; the journal grants the access.
    Column("approvers", Text, nullable=False),
    Column("read_at", Text, nullable=False),
    Column("progress", Text, nullable=False),
    # A digest of the facts, which changes when they do.
    Column("gist", Text, nullable=False),
    Column("closed", Boolean, nullable=False),
)

scans = Table(
    "scans",
    metadata,
    Column("purchase", Text, primary_key=True),
    Column("parcel", Text, primary_key=True),
    # Empty for a status that came with no scan.
    Column("happened_at", Text, primary_key=True),
    Column("stage", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("received_at", Text, nullable=False),
    Column("late", Boolean, nullable=False),
)

enquiries = Table(
    "enquiries",
    metadata,
    # Also the id of the notice that answers it.
    Column("id", Text, primary_key=True),
    Column("purchase", Text, nullable=False, index=True),
    Column("person", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("answered_at", Text),
    # Of the facts in the answer. Null if it held none.
    Column("gist", Text),
    Column("outdated", Boolean, nullable=False),
)

refund_figures = Table(
    "refund_figures",
    metadata,
    Column("purchase", Text, primary_key=True),
    Column("reference", Text, primary_key=True),
    Column("amount", BigInteger, primary_key=True, autoincrement=False),
)
