"""How entries move a purchase from state to state. The gate's record and the reports both ask here.

The audit does not, so that it would not repeat a fault.
"""

from collections.abc import Callable

from ledger.journal.entry_types import EntryType
from ledger.values.canonical import Json

FIRST_STATE = "gathering"
HANDED_OVER = "handed_over"
ENDINGS = frozenset((EntryType.PURCHASE_ENDED, EntryType.PURCHASE_BOUGHT_BY_HAND))

_STATE_AFTER: dict[str, str] = {
    EntryType.INTENT_PROPOSED: "review",
    EntryType.INTENT_APPROVED: "approved",
    EntryType.INTENT_SUPERSEDED: FIRST_STATE,
    EntryType.AUTHORIZATION_RELEASED: "submitting",
    EntryType.AUTHORIZATION_VOIDED: "approved",
    EntryType.PAYMENT_UNKNOWN: "unknown",
    EntryType.TASK_TAKEN: "submitted",
    EntryType.ORDER_FOUND: "submitted",
    EntryType.ORDER_PLACED: "placed",
    EntryType.PURCHASE_SETTLED: "settled",
}
# Named once, since reading an enum's member costs five times as much as comparing with it.
_APPROVED, _CHARGED = EntryType.INTENT_APPROVED, EntryType.PAYMENT_CHARGED


def state_after(
    state: str, ended: bool, type: str, data: Callable[[], Json], last_approval: bool
) -> tuple[str, bool]:
    """The state after an entry of this type, and whether the purchase has ended, which is for good.

    `last_approval` says whether an approval filled the last open step.
    """
    if type in ENDINGS:
        return data()["state"] if type == EntryType.PURCHASE_ENDED else HANDED_OVER, True
    if ended or (type == _APPROVED and not last_approval):
        return state, ended
    if state == "submitting" and type == _CHARGED:
        return "submitted", False
    return _STATE_AFTER.get(type, state), False
