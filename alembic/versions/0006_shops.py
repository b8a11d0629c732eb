"""Web shops: which purchase an order belongs to, and purchases in other currencies."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "purchases", sa.Column("currency", sa.Text(), nullable=False, server_default="USD")
    )
    op.create_table(
        "shop_attempts",
        sa.Column("intent_hash", sa.Text(), nullable=False),
        sa.Column("shop", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("intent_hash", name=op.f("pk_shop_attempts")),
        sa.UniqueConstraint("shop", "number", name=op.f("uq_shop_attempts_shop_number")),
    )
