"""Spend at any vendor: what finds a repeated cost, and the links that show a one-time card."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "spend_marks",
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("mark", "purchase", name=op.f("pk_spend_marks")),
    )
    op.create_index(op.f("ix_spend_marks_purchase"), "spend_marks", ["purchase"])
    op.create_table(
        "card_links",
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Text(), nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("purchase", name=op.f("pk_card_links")),
        sa.UniqueConstraint("token_hash", name=op.f("uq_card_links_token_hash")),
    )
