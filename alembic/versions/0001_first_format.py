"""The first format: the journal and its triggers, and the working tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "absences",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("since", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("person", name=op.f("pk_absences")),
    )
    op.create_table(
        "authorizations",
        sa.Column("intent_hash", sa.Text(), nullable=False),
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("live_purchase", sa.Text(), nullable=True),
        sa.Column("order_hash", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("send_by", sa.Text(), nullable=False),
        sa.Column("request", sa.LargeBinary(), nullable=False),
        sa.Column("sent_at", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("intent_hash", name=op.f("pk_authorizations")),
        sa.UniqueConstraint("live_purchase", name=op.f("uq_authorizations_live_purchase")),
    )
    op.create_index(
        op.f("ix_authorizations_purchase"), "authorizations", ["purchase"], unique=False
    )
    op.create_table(
        "balances",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("account", "currency", name=op.f("pk_balances")),
    )
    op.create_table(
        "enquiries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("answered_at", sa.Text(), nullable=True),
        sa.Column("gist", sa.Text(), nullable=True),
        sa.Column("outdated", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_enquiries")),
    )
    op.create_index(op.f("ix_enquiries_purchase"), "enquiries", ["purchase"], unique=False)
    op.create_table(
        "home_addresses",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("address", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("person", name=op.f("pk_home_addresses")),
    )
    op.create_table(
        "inbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=True),
        sa.Column("handled_at", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inbox")),
        sa.UniqueConstraint("key", name=op.f("uq_inbox_key")),
    )
    op.create_index(
        op.f("ix_inbox_conversation_handled_at"),
        "inbox",
        ["conversation", "handled_at"],
        unique=False,
    )
    op.create_index(
        op.f("ix_inbox_person_received_at"), "inbox", ["person", "received_at"], unique=False
    )
    op.create_table(
        "issuing_booked",
        sa.Column("movement", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("movement", name=op.f("pk_issuing_booked")),
    )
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
    op.create_index(op.f("ix_issuing_cards_purchase"), "issuing_cards", ["purchase"], unique=False)
    op.create_index(op.f("ix_issuing_cards_watched"), "issuing_cards", ["watched"], unique=False)
    op.create_table(
        "issuing_decisions",
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("used_card", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("request", name=op.f("pk_issuing_decisions")),
        sa.UniqueConstraint("used_card", name=op.f("uq_issuing_decisions_used_card")),
    )
    op.create_table(
        "issuing_rereads",
        sa.Column("cardholder", sa.Text(), nullable=False),
        sa.Column("through_unix_seconds", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("cardholder", name=op.f("pk_issuing_rereads")),
    )
    op.create_table(
        "journal",
        sa.Column(
            "seq",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("purchase", sa.Text(), nullable=True),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_journal")),
    )
    op.create_index(op.f("ix_journal_purchase"), "journal", ["purchase"], unique=False)
    op.create_table(
        "journal_head",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_journal_head")),
    )
    op.create_table(
        "lookups",
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("booked", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("day", name=op.f("pk_lookups")),
    )
    op.create_table(
        "notices",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("tried_at", sa.Text(), nullable=True),
        sa.Column("sent_at", sa.Text(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("ts", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_notices")),
    )
    op.create_table(
        "orders",
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("order_id", sa.Text(), nullable=False),
        sa.Column("approvers", sa.Text(), nullable=False),
        sa.Column("read_at", sa.Text(), nullable=False),
        sa.Column("progress", sa.Text(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("purchase", name=op.f("pk_orders")),
    )
    op.create_index(op.f("ix_orders_order_id"), "orders", ["order_id"], unique=False)
    op.create_table(
        "preferences",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_preferences")),
        sa.UniqueConstraint(
            "person",
            "kind",
            "subject",
            "value",
            name=op.f("uq_preferences_person_kind_subject_value"),
        ),
    )
    op.create_table(
        "purchases",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("requester", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("claim", sa.BigInteger(), nullable=False),
        sa.Column("budget", sa.Text(), nullable=True),
        sa.Column("approved_at", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("wake", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_purchases")),
        sa.UniqueConstraint("origin", name=op.f("uq_purchases_origin")),
    )
    op.create_index(op.f("ix_purchases_budget"), "purchases", ["budget"], unique=False)
    op.create_index(
        op.f("ix_purchases_channel_thread"), "purchases", ["channel", "thread"], unique=False
    )
    op.create_index(op.f("ix_purchases_family"), "purchases", ["family"], unique=False)
    op.create_index(op.f("ix_purchases_requester"), "purchases", ["requester"], unique=False)
    op.create_index(op.f("ix_purchases_state"), "purchases", ["state"], unique=False)
    op.create_table(
        "refund_figures",
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("purchase", "reference", "amount", name=op.f("pk_refund_figures")),
    )
    op.create_table(
        "scans",
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("parcel", sa.Text(), nullable=False),
        sa.Column("happened_at", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Text(), nullable=False),
        sa.Column("late", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint(
            "purchase", "parcel", "happened_at", "stage", "place", name=op.f("pk_scans")
        ),
    )
    op.create_table(
        "standing_orders",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_standing_orders")),
        sa.UniqueConstraint("origin", name=op.f("uq_standing_orders_origin")),
    )
    op.create_index(op.f("ix_standing_orders_person"), "standing_orders", ["person"], unique=False)
    op.create_table(
        "surfaces",
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("ts", sa.Text(), nullable=True),
        sa.Column("drawn", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("purchase", "name", name=op.f("pk_surfaces")),
    )
    op.create_index(op.f("ix_surfaces_channel_ts"), "surfaces", ["channel", "ts"], unique=False)
    op.create_table(
        "trace",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trace")),
    )
    op.create_index(op.f("ix_trace_purchase"), "trace", ["purchase"], unique=False)
    op.create_table(
        "wallet_logins",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("login", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("person", name=op.f("pk_wallet_logins")),
    )
    op.create_table(
        "wallet_requests",
        sa.Column("intent_hash", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("purchase", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("link_id", sa.Text(), nullable=True),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("intent_hash", "attempt", name=op.f("pk_wallet_requests")),
    )
    op.create_index(
        op.f("ix_wallet_requests_purchase"), "wallet_requests", ["purchase"], unique=False
    )
    op.create_table(
        "wallets",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("tokens", sa.LargeBinary(), nullable=False),
        sa.Column("refreshing_until", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("person", name=op.f("pk_wallets")),
    )
    _make_journal_append_only()


def _make_journal_append_only() -> None:
    if op.get_bind().dialect.name == "sqlite":
        refuse = "BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END"
        op.execute(f"CREATE TRIGGER journal_no_update BEFORE UPDATE ON journal {refuse}")
        op.execute(f"CREATE TRIGGER journal_no_delete BEFORE DELETE ON journal {refuse}")
        # INSERT OR REPLACE removes a row without firing the delete trigger.
        op.execute(
            "CREATE TRIGGER journal_no_replace BEFORE INSERT ON journal "
            f"WHEN EXISTS (SELECT 1 FROM journal WHERE seq = NEW.seq) {refuse}"
        )
        return
    op.execute(
        "CREATE FUNCTION journal_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'the journal is append-only'; END $$"
    )
    op.execute(
        "CREATE TRIGGER journal_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON journal "
        "FOR EACH STATEMENT EXECUTE FUNCTION journal_refuse()"
    )
