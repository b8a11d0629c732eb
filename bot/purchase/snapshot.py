"""One consistent view of a purchase: all that a card is drawn from."""

from dataclasses import dataclass

from bot.purchase.approval import approvers
from bot.purchase.desk import Desk
from bot.purchase.purchase import Purchase
from bot.purchase.tables import purchases
from ledger.books import budgets
from ledger.journal.entry_types import EntryType
from ledger.purchase.record import Record
from ledger.values.intent import Intent, Mode
from payments.differences import Difference


@dataclass(frozen=True)
class Snapshot:
    purchase: Purchase
    record: Record
    mode: Mode
    # Whose approval would count now.
    eligible: tuple[str, ...] = ()
    # What the intent's budget has left, if it has a limit.
    budget_left: int | None = None

    @property
    def previous_intent(self) -> Intent | None:
        proposals = self.record.all(EntryType.INTENT_PROPOSED)
        return Intent.model_validate(proposals[-2].data["intent"]) if len(proposals) > 1 else None

    @property
    def refusal(self) -> list[Difference]:
        """What the gate found, if its refusal is why the cart is quoted anew."""
        refused = self.record.last(EntryType.AUTHORIZATION_REFUSED)
        hashes = [entry.data["intent_hash"] for entry in self.record.all(EntryType.INTENT_PROPOSED)]
        replaced = hashes[-2:-1] if self.record.current else hashes[-1:]
        if refused is None or refused["intent_hash"] not in replaced:
            return []
        return [Difference.model_validate(one) for one in refused["differences"]]


def take(desk: Desk, purchase_id: str) -> Snapshot:
    with desk.database.read() as connection:
        (purchase,) = desk.store.find(connection, purchases.c.id == purchase_id)
        record = desk.journal.record(connection, purchase_id)
        if record.proposal is None:
            return Snapshot(purchase, record, desk.journal.mode)
        eligible = approvers.eligible(desk, connection, purchase, record)
        left = budgets.left_for(connection, desk.journal.keys.trusted, record.intent)
        return Snapshot(purchase, record, desk.journal.mode, tuple(eligible), left)
