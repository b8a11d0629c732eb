"""What replicas share besides their jobs."""

from sqlalchemy import Column, Double, Table, Text

from ledger.journal.tables import metadata

# Times are Unix seconds. Nothing here needs a backup.
rate_limits = Table(
    "rate_limits",
    metadata,
    Column("name", Text, primary_key=True),
    # A JSON list: when the latest calls went, or will go.
    Column("turns", Text, nullable=False),
    Column("held_until", Double, nullable=False),
    Column("written_at", Double, nullable=False),
)
