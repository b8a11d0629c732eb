"""What people decide about a card. Each runs on a locked purchase, and may raise Refused."""

from bot.messages import people, said
from bot.purchase import endings
from bot.purchase.desk import Desk
from bot.purchase.draft import Draft
from bot.purchase.notices import Button, Refused
from bot.purchase.purchase import Purchase, new_id
from bot.purchase.states import ENDS, State
from ledger import approvals
from ledger.canonical import now
from ledger.database import Transaction
from ledger.intent import open_steps, step_for
from ledger.record import Record


def reference(purchase: Purchase, *more: object) -> str:
    """What a button carries: the purchase and its revision, never an amount."""
    return ":".join(map(str, (purchase.id, purchase.revision, *more)))


def quote_again_button(purchase: Purchase) -> Button:
    label = said("button.quote_again")
    return Button(label=label, action="quote_again", value=reference(purchase), primary=True)


def require_requester(purchase: Purchase, person: str) -> None:
    if person != purchase.requester:
        raise Refused(said("refused.requester_only", requester=people(purchase.requester)))


def require_current(purchase: Purchase, revision: int) -> None:
    if purchase.state == State.EXPIRED:
        raise Refused(said("refused.expired"), quote_again_button(purchase))
    if purchase.state in ENDS:
        raise Refused(said("refused.ended"))
    if revision != purchase.revision:
        raise Refused(said("refused.old_revision"))


def may_decide(desk: Desk, record: Record, person: str) -> bool:
    """Named in the intent, and not since taken off the list."""
    intent = record.intent
    named = any(person in step.any_of for step in intent.approvers)
    return named and (person == intent.requester or person in desk.settings.policy.approvers)


def approve(
    desk: Desk, transaction: Transaction, purchase: Purchase, revision: int, person: str
) -> None:
    record = _open_cart(desk, transaction, purchase, revision, person)
    if purchase.state != State.REVIEW or person in record.approved_by.values():
        raise Refused(said("refused.already_approved"))
    if step_for(record.intent, record.approved_by, person) is None:
        raise Refused(said("refused.not_your_turn"))
    if approvals.approve(desk.journal, transaction, purchase.id, str(record.intent_hash), person):
        purchase.move(State.APPROVED)
        # A wallet's approval window is short, so it opens only when its owner is there.
        if person == purchase.requester or not desk.rail(record.intent).needs_payer:
            start_funding(purchase)


def deny(
    desk: Desk, transaction: Transaction, purchase: Purchase, revision: int, person: str
) -> None:
    _open_cart(desk, transaction, purchase, revision, person)
    why = said("ending.denied", person=people(person))
    endings.end_unsent(desk, transaction, purchase, State.DENIED, why, person)


def explain_denial(purchase: Purchase, person: str, reason: str) -> None:
    if purchase.state != State.DENIED or purchase.ended_by != person:
        raise Refused(said("refused.not_denied_by_you"))
    purchase.denial_reason = reason


def cancel(desk: Desk, transaction: Transaction, purchase: Purchase, person: str) -> None:
    """Any revision's button will do: stopping is never the unsafe choice."""
    require_requester(purchase, person)
    why = said("ending.cancelled", person=people(person))
    endings.end_unsent(desk, transaction, purchase, State.CANCELLED, why, person)


def pay(
    desk: Desk, transaction: Transaction, purchase: Purchase, revision: int, person: str
) -> None:
    require_requester(purchase, person)
    _open_cart(desk, transaction, purchase, revision, person)
    if purchase.state != State.APPROVED:
        waiting = purchase.state == State.REVIEW
        raise Refused(said("refused.not_approved_yet" if waiting else "refused.already_paying"))
    start_funding(purchase)


def start_funding(purchase: Purchase) -> None:
    purchase.move(State.FUNDING)
    purchase.attempt, purchase.funding = purchase.attempt + 1, None


def quote_again(desk: Desk, transaction: Transaction, purchase: Purchase, person: str) -> Purchase:
    """An end is final, so the same wishes become a new purchase."""
    require_requester(purchase, person)
    if purchase.state not in ENDS:
        raise Refused(said("refused.still_open"))
    draft = purchase.draft.model_copy(deep=True, update={"searched": False, "earlier": []})
    for want in draft.wants:
        want.read_at = {}
    again = beside(purchase, f"again:{purchase.id}", draft)
    if not desk.store.add(transaction, again):
        raise Refused(said("refused.quoted_again"))
    return again


def beside(purchase: Purchase, origin: str, draft: Draft) -> Purchase:
    """A new purchase in the same conversation, sharing the same budget."""
    shared = {"workspace", "requester", "channel", "thread", "language", "time_zone", "family"}
    return Purchase(id=new_id(), origin=origin, draft=draft, **purchase.model_dump(include=shared))


def waiting_for(record: Record) -> list[str]:
    """Everyone whose approval would count now."""
    intent, given = record.intent, record.approved_by
    steps = (intent.approvers[index] for index in open_steps(intent, given))
    return [p for p in dict.fromkeys(p for s in steps for p in s.any_of) if p not in given.values()]


def _open_cart(
    desk: Desk, transaction: Transaction, purchase: Purchase, revision: int, person: str
) -> Record:
    record = desk.journal.locked_record(transaction, purchase.id)
    if record.proposal is None or not may_decide(desk, record, person):
        raise Refused(said("refused.not_an_approver"))
    require_current(purchase, revision)
    if not record.current:
        raise Refused(said("refused.old_revision"))
    if record.authorized == 0 and now() >= record.intent.expires_at:
        raise Refused(said("refused.expired"), quote_again_button(purchase))
    return record
