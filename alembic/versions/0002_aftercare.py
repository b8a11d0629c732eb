"""After the order: what was read about it, its scans, questions about it, and refund figures."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "orders",
        *_texts("purchase", "order_id", "approvers", "read_at", "progress", "gist"),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("purchase", name=op.f("pk_orders")),
    )
    op.create_index(op.f("ix_orders_order_id"), "orders", ["order_id"])
    event = ("purchase", "parcel", "happened_at", "stage", "place")
    op.create_table(
        "scans",
        *_texts(*event, "source", "received_at"),
        sa.Column("late", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint(*event, name=op.f("pk_scans")),
    )
    op.create_table(
        "enquiries",
        *_texts("id", "purchase", "person", "topic", "audience"),
        sa.Column("answered_at", sa.Text(), nullable=True),
        sa.Column("gist", sa.Text(), nullable=True),
        sa.Column("outdated", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_enquiries")),
    )
    op.create_index(op.f("ix_enquiries_purchase"), "enquiries", ["purchase"])
    op.create_table(
        "refund_figures",
        *_texts("purchase", "reference"),
        sa.Column("amount", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("purchase", "reference", "amount", name=op.f("pk_refund_figures")),
    )


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]
