"""Find recent purchases without reading the older ones."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for columns in (
        ["state", "created_at"],
        ["budget", "approved_at"],
        ["requester", "approved_at"],
    ):
        op.create_index(op.f(f"ix_purchases_{'_'.join(columns)}"), "purchases", columns)
