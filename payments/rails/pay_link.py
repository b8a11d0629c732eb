"""The requester pays at the shop's own cashier. Earmark holds no credential for it."""

from datetime import datetime

from ledger.books import accounts
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.purchase import order_proofs
from ledger.purchase.authorization import Authorization
from ledger.values.canonical import now
from ledger.values.instruments import Instrument, InstrumentKind, SomeonePays
from ledger.values.intent import Intent
from payments.rail import LANDING, Funding, Payment, RailTraits, Refund


class PayLinkRail:
    """No provider can be asked, so the payment's evidence is the shop's word, as journalled."""

    traits = RailTraits("pay_link", (SomeonePays,), own_money=True, needs_payer=True)

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def account(self, intent: Intent) -> str:
        return accounts.own_money(intent.requester)

    def fund(self, intent: Intent, intent_hash: str, attempt: int, kind: InstrumentKind) -> Funding:
        return Funding(status="ready")

    def instrument(
        self, intent: Intent, authorization: Authorization, kind: InstrumentKind
    ) -> Instrument:
        return SomeonePays()

    def payment(self, intent: Intent, intent_hash: str) -> Payment:
        with self._journal.database.read() as connection:
            record = self._journal.record(connection, intent.purchase)
        seen, reference = order_proofs.of(record), f"cashier-{intent_hash[:32]}"
        priced = next((one for one in reversed(seen) if one.total is not None), None)
        statuses = {one.status for one in seen}
        # Without the link, the requester cannot be the one who paid.
        if (
            record.last(EntryType.LINK_SENT)
            and priced
            and priced.total
            and statuses & set(order_proofs.PAID)
        ):
            refund = Refund(priced.total, reference) if "refunded" in statuses else None
            currency = priced.currency or intent.currency
            return Payment("charged", reference, priced.total, currency, refund)
        # With no order seen, nobody was sent a link, so nobody can pay.
        released = record.last(EntryType.AUTHORIZATION_RELEASED)
        landed = released and now() >= datetime.fromisoformat(released["send_by"]) + LANDING
        return Payment(
            "dead" if "cancelled" in statuses or (landed and not seen) else "open", reference
        )

    def withdraw(self, purchase: str, keep: str | None) -> None:
        """Nothing is open before the order, and an unpaid order is the merchant's to cancel."""
