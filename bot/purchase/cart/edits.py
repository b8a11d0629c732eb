"""The requester changes their cart. Each change is a new revision, and may raise Refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.assistant import corrections
from bot.messages import people, phrase
from bot.purchase import endings
from bot.purchase.approval.decisions import require_current, require_requester
from bot.purchase.cart import places, questions
from bot.purchase.cart.draft import Ask, Choice, Draft, WantedItem
from bot.purchase.cart.request import Item, Request, SpendLimit
from bot.purchase.desk import Desk
from bot.purchase.notices import Refused
from bot.purchase.purchase import Purchase, new_id
from bot.purchase.states import UNSENT, State
from bot.purchase.tables import purchases
from commerce.address import Address
from ledger.journal.database import Transaction
from ledger.values.canonical import Value


class LineEdit(Value):
    quantity: int
    # One of the line's results, or new words to search for.
    product: str | None = None
    query: str | None = None


class Edit(Value):
    """What the Edit form holds."""

    lines: tuple[LineEdit, ...]
    ceiling: int | None = None
    # None where the form did not ask. An empty budget name is the requester's own wallet.
    budget_name: str | None = None
    office: str | None = None
    purpose: str | None = None
    category: str | None = None


@contextmanager
def _revising(desk: Desk, transaction: Transaction, purchase: Purchase) -> Iterator[Draft]:
    """The draft is changed with its open question still in place, and then quoted again."""
    had_lines = bool(purchase.draft.wants)
    endings.take_back(desk, transaction, purchase)
    yield purchase.draft
    if had_lines and not purchase.draft.wants:
        why = phrase("ending.cancelled", person=people(purchase.requester))
        endings.end(desk, transaction, purchase, State.CANCELLED, why, purchase.requester)
    else:
        endings.revise(desk, transaction, purchase, purchase.requester)


def correct(
    desk: Desk,
    transaction: Transaction,
    purchase: Purchase,
    request: Request,
    line: int | None = None,
) -> None:
    ask = None
    with _revising(desk, transaction, purchase) as draft:
        corrected = draft.model_copy(deep=True)
        try:
            corrections.correct(corrected, request, line)
            purchase.draft = corrected
        except corrections.WhichLine:
            ask = _which_line(draft, request)
    purchase.draft.ask = ask


def answer(
    desk: Desk, transaction: Transaction, purchase: Purchase, ask_id: str, index: int, person: str
) -> None:
    require_requester(purchase, person)
    ask = purchase.draft.ask
    if ask is None or ask.id != ask_id or not 0 <= index < len(ask.choices):
        raise Refused(phrase("refused.old_question"))
    choice = ask.choices[index]
    if ask.pending and choice.field == "correction":
        correct(desk, transaction, purchase, ask.pending, choice.line)
        return
    with _revising(desk, transaction, purchase) as draft:
        draft.questions = [question for question in draft.questions if question != ask.expects]
        questions.answer(draft, choice)


def swap(
    desk: Desk,
    transaction: Transaction,
    purchase: Purchase,
    revision: int,
    person: str,
    line: int,
    product: str | None,
) -> None:
    """Put another of the results on a line. With no product, remove the line."""
    _require_own_current(purchase, revision, person)
    wants = purchase.draft.wants
    if purchase.state == State.GATHERING or not 0 <= line < len(wants):
        raise Refused(phrase("refused.old_revision"))
    with _revising(desk, transaction, purchase) as draft:
        corrections.remember_for_undo(draft)
        draft.ceiling = None
        if product is None:
            corrections.remove(draft, wants[line])
        else:
            _pick(wants[line], product)


def edit(
    desk: Desk, transaction: Transaction, purchase: Purchase, revision: int, person: str, form: Edit
) -> None:
    _require_own_current(purchase, revision, person)
    if len(form.lines) != max(len(purchase.draft.wants), 1):
        raise Refused(phrase("refused.old_revision"))
    with _revising(desk, transaction, purchase) as draft:
        corrections.remember_for_undo(draft)
        if form.ceiling not in (None, draft.ceiling):
            # A ceiling set by hand is this purchase's own, and no part of a shared budget.
            purchase.family = new_id()
        fill(draft, form, purchase.currency)


def move_home(desk: Desk, transaction: Transaction, person: str, address: Address | None) -> None:
    """Keep or forget a home address. Each open cart that goes there becomes a new revision."""
    if address == places.home(desk, transaction.connection, person):
        return
    places.keep_home(desk, transaction, person, address)
    theirs = purchases.c.requester == person, purchases.c.state.in_([s.value for s in UNSENT])
    found = desk.store.find(transaction.connection, *theirs)
    going_home = [one for one in found if places.is_home(desk, one.draft.office)]
    for purchase in desk.store.lock_all(transaction, going_home):
        if purchase.state in UNSENT:
            endings.revise(desk, transaction, purchase, person)
            desk.store.save(transaction, purchase)


def explain_no_form(purchase: Purchase, revision: int, person: str) -> None:
    """A click on Edit that opened no form ends here, with the reason."""
    _require_own_current(purchase, revision, person)
    raise Refused(phrase("refused.no_form" if purchase.state in UNSENT else "refused.already_sent"))


def fill(draft: Draft, form: Edit, currency: str) -> None:
    wants = draft.wants or [WantedItem(item=Item(query=""))]
    for want, line in zip(wants, form.lines, strict=True):
        if line.query and line.query != want.item.query:
            want.item = Item(query=line.query, allergies=want.item.allergies, unit="pack")
            want.unchoose()
        elif line.product and line.product != want.chosen:
            _pick(want, line.product)
        want.set_count(line.quantity)
    draft.wants = [want for want in wants if want.item.quantity]
    if form.budget_name is not None:
        draft.pay_with(form.budget_name)
    draft.office, draft.category = form.office or draft.office, form.category or draft.category
    draft.purpose = draft.purpose if form.purpose is None else form.purpose or None
    draft.ceiling = form.ceiling
    if form.ceiling:
        draft.budget = SpendLimit(amount=form.ceiling, currency=currency)
    # The form settles the lines, but says nothing about an unclear budget unless it has a ceiling.
    settled = {"item", "quantity", "conflict"}
    settled |= {"budget", "currency", "per", "people"} if form.ceiling else set()
    draft.questions = [question for question in draft.questions if question.topic not in settled]


def _pick(want: WantedItem, product: str) -> None:
    if want.listing(product) is None:
        raise Refused(phrase("refused.old_revision"))
    want.item = want.item.model_copy(update={"url": None})
    want.chosen, want.picked = product, True


def _require_own_current(purchase: Purchase, revision: int, person: str) -> None:
    require_requester(purchase, person)
    require_current(purchase, revision)


def _which_line(draft: Draft, request: Request) -> Ask:
    choices = [
        Choice(label=phrase("choice.text", text=want.name), field="correction", line=line)
        for line, want in enumerate(draft.wants)
    ]
    choices.append(Choice(label=phrase("choice.no_change"), field="nothing"))
    return Ask(question=phrase("ask.which_line"), choices=choices, pending=request)
