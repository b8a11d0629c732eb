from sqlalchemy import Boolean, Column, Table, Text

from ledger.journal.tables import metadata

# What would make two purchases the same cost: a file, an invoice's number, a payment.
marks = Table(
    "spend_marks",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("purchase", Text, primary_key=True, index=True),
)

card_links = Table(
    "card_links",
    metadata,
    Column("purchase", Text, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("expires_at", Text, nullable=False),
    Column("shown", Boolean, nullable=False),
)
