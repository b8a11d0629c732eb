"""Look entries up by type and by time."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_index(op.f("ix_journal_type_seq"), "journal", ["type", "seq"])
    op.create_index(op.f("ix_journal_at"), "journal", ["at"])
