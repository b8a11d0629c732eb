"""Stripe Issuing: cards, real-time decisions, and what has been booked."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "issuing_cards",
        sa.Column("intent_hash", sa.Text(), nullable=False),
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("cardholder", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Text(), nullable=False),
        sa.Column("card", sa.Text(), nullable=True),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("watched", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("intent_hash", name=op.f("pk_issuing_cards")),
        sa.UniqueConstraint("card", name=op.f("uq_issuing_cards_card")),
    )
    op.create_index(op.f("ix_issuing_cards_purchase"), "issuing_cards", ["purchase"])
    op.create_index(op.f("ix_issuing_cards_watched"), "issuing_cards", ["watched"])
    op.create_table(
        "issuing_decisions",
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("used_card", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("request", name=op.f("pk_issuing_decisions")),
        sa.UniqueConstraint("used_card", name=op.f("uq_issuing_decisions_used_card")),
    )
    op.create_table(
        "issuing_booked",
        sa.Column("movement", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("movement", name=op.f("pk_issuing_booked")),
    )
    op.create_table(
        "issuing_rereads",
        sa.Column("cardholder", sa.Text(), nullable=False),
        sa.Column("through_unix_seconds", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("cardholder", name=op.f("pk_issuing_rereads")),
    )
