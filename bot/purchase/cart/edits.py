"""The requester changes their cart. Each change is a new revision, and may raise Refused."""

from collections.abc import Sequence

from bot.home.settings import Settings
from bot.messages import people, phrase
from bot.purchase import endings
from bot.purchase.approval.decisions import require_current, require_requester
from bot.purchase.cart import places
from bot.purchase.cart.commands import (
    AddLine,
    Command,
    PickOffer,
    RemoveLine,
    ReplaceItem,
    SetQuantity,
    SetTerms,
    apply,
    pay_with,
)
from bot.purchase.cart.draft import Draft
from bot.purchase.cart.request import Item, SpendLimit
from bot.purchase.notices import Refused
from bot.purchase.purchase import Purchase, new_id
from bot.purchase.states import UNSENT, State
from bot.purchase.store import Store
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


def change(
    store: Store,
    transaction: Transaction,
    purchase: Purchase,
    commands: Sequence[Command],
    undoable: bool = True,
) -> None:
    """Apply the commands, and have the cart quoted again."""
    renewal = purchases.c.origin == purchase.successor_origin
    if purchase.draft.spend and (later := store.find(transaction.connection, renewal)):
        # A changed term would run on into the next one.
        raise Refused(phrase("subscription.renewed", id=later[0].id))
    had_lines = bool(purchase.draft.wants)
    endings.take_back(store, transaction, purchase)
    apply(purchase.draft, commands, undoable)
    if had_lines and not (purchase.draft.wants or purchase.draft.spend):
        why = phrase("ending.cancelled", person=people(purchase.requester))
        endings.end(store, transaction, purchase, State.CANCELLED, why, purchase.requester)
    else:
        endings.revise(store, transaction, purchase, purchase.requester)


def swap(
    store: Store,
    transaction: Transaction,
    purchase: Purchase,
    revision: int,
    person: str,
    line: int,
    product: str | None,
) -> None:
    """Put another of the results on a line. With no product, remove the line."""
    require_own_current(purchase, revision, person)
    if purchase.state == State.GATHERING:
        raise Refused(phrase("refused.old_revision"))
    command = RemoveLine(line) if product is None else PickOffer(line, product)
    change(store, transaction, purchase, [SetTerms(ceiling=None), command])


def edit(
    store: Store,
    transaction: Transaction,
    purchase: Purchase,
    revision: int,
    person: str,
    form: Edit,
) -> None:
    require_own_current(purchase, revision, person)
    if len(form.lines) != max(len(purchase.draft.wants), 1):
        raise Refused(phrase("refused.old_revision"))
    if form.ceiling not in (None, purchase.draft.ceiling):
        # A ceiling set by hand is this purchase's own, and no part of a shared budget.
        purchase.family = new_id()
    change(store, transaction, purchase, commands_for(purchase.draft, form, purchase.currency))


def move_home(
    store: Store, settings: Settings, transaction: Transaction, person: str, address: Address | None
) -> None:
    """Keep or forget a home address. Each open cart that goes there becomes a new revision."""
    if address == places.home(store, transaction.connection, person):
        return
    places.keep_home(store, transaction, person, address)
    theirs = purchases.c.requester == person, purchases.c.state.in_([s.value for s in UNSENT])
    found = store.find(transaction.connection, *theirs)
    going_home = [one for one in found if places.is_home(settings, one.draft.office)]
    for purchase in store.lock_all(transaction, going_home):
        if purchase.state in UNSENT:
            endings.revise(store, transaction, purchase, person)
            store.save(transaction, purchase)


def explain_no_form(purchase: Purchase, revision: int, person: str) -> None:
    """A click on Edit that opened no form ends here, with the reason."""
    require_own_current(purchase, revision, person)
    raise Refused(phrase("refused.no_form" if purchase.state in UNSENT else "refused.already_sent"))


def commands_for(draft: Draft, form: Edit, currency: str) -> list[Command]:
    # The form settles the lines, but says nothing about an unclear budget unless it has a ceiling.
    settled = {"item", "quantity", "conflict"}
    settled |= {"budget", "currency", "per", "people"} if form.ceiling else set()
    terms = SetTerms(
        office=form.office or draft.office,
        category=form.category or draft.category,
        purpose=draft.purpose if form.purpose is None else form.purpose or None,
        ceiling=form.ceiling,
        budget=SpendLimit(amount=form.ceiling, currency=currency) if form.ceiling else draft.budget,
        questions=[question for question in draft.questions if question.topic not in settled],
    )
    made: list[Command] = (
        [terms] if form.budget_name is None else [terms, pay_with(form.budget_name)]
    )
    # From the last line up, so that removing one does not renumber those to come.
    for index, line in reversed(list(enumerate(form.lines))):
        typed = Item(query=line.query or "", unit="pack", quantity_stated=True)
        if not draft.wants:
            made.append(AddLine(typed))
        elif line.query and line.query != draft.wants[index].item.query:
            made.append(ReplaceItem(index, typed))
        elif line.product and line.product != draft.wants[index].chosen:
            made.append(PickOffer(index, line.product))
        made.append(SetQuantity(index, line.quantity))
    return made


def require_own_current(purchase: Purchase, revision: int, person: str) -> None:
    require_requester(purchase, person)
    require_current(purchase, revision)
