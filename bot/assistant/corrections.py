"""Applying a correction to a draft. Pure: the caller makes it a new revision."""

import re

from bot.assistant.scope import lines_named
from bot.messages import phrase
from bot.purchase.cart.draft import Draft, Meal, WantedItem, Wishes
from bot.purchase.cart.questions import complete_budget
from bot.purchase.cart.request import LARGEST_QUANTITY, MOST_ITEMS, Change, Item, Request
from bot.purchase.notices import Refused

UNDO_DEPTH = 5
# A smaller number is taken to count what the card shows, even if a pack holds as few.
MANY = 6
ATTRIBUTES = ("colour", "brand", "size")


class WhichLine(Exception):
    """The correction could be for more than one line."""


def new_draft(request: Request) -> Draft:
    draft = Draft(wants=[WantedItem(item=item) for item in request.items])
    if request.meal or request.cuisine or request.nearby or request.within_metres:
        draft.meal = Meal(cuisine=request.cuisine, within_metres=request.within_metres)
    _set_terms(draft, request)
    return draft


def remember_for_undo(draft: Draft) -> None:
    wishes = Wishes.model_validate(draft.model_dump(include=set(Wishes.model_fields)))
    draft.earlier = [*draft.earlier, wishes][-UNDO_DEPTH:]
    draft.remarks = [remark for remark in draft.remarks if remark.key != "remark.nothing_cheaper"]


def correct(draft: Draft, request: Request, line: int | None = None) -> None:
    """`line` settles which line is meant where the words do not."""
    if any(change.kind == "undo" for change in request.changes):
        _undo(draft)
        request = request.model_copy(
            update={"changes": tuple(c for c in request.changes if c.kind != "undo")}
        )
        if not request.changes:
            _set_terms(draft, request)
            return
    remember_for_undo(draft)
    asked = draft.ask.expects if draft.ask else None
    if asked:
        draft.questions = [question for question in draft.questions if question != asked]
        line = asked.item if line is None else line
    changes = request.changes or tuple(
        Change(kind="add", item=item) for item in request.items if item.query or item.url
    )
    if asked and asked.topic == "item" and draft.wants and not request.changes and request.items:
        changes, line = (changes[0].model_copy(update={"kind": "replace"}), *changes[1:]), line or 0
    for change in _paired(changes):
        _apply(draft, change, line)
    questions = []
    for question in request.questions:
        if question.topic == "quantity" and question.item is None:
            meant = _target(draft, Change(kind="quantity"), line)
            question = question.model_copy(update={"item": draft.wants.index(meant)})
        questions.append(question)
    request = request.model_copy(update={"questions": tuple(questions)})
    if len(draft.wants) > MOST_ITEMS:
        raise Refused(phrase("refused.too_many_lines", most=MOST_ITEMS))
    draft.ceiling = None
    _set_terms(draft, request)


def _paired(changes: tuple[Change, ...]) -> list[Change]:
    """In "no tape, get masking tape instead", the new thing takes the place of the removed one."""
    paired: list[Change] = []
    for change in changes:
        if (
            paired
            and paired[-1].kind == "remove"
            and change.kind == "replace"
            and not change.target
        ):
            change = change.model_copy(update={"target": paired.pop().target})
        paired.append(change)
    return paired


def _undo(draft: Draft) -> None:
    if not draft.earlier:
        raise Refused(phrase("refused.nothing_to_undo"))
    for name, value in draft.earlier.pop():
        setattr(draft, name, value)
    draft.questions = []


def _set_terms(draft: Draft, request: Request) -> None:
    draft.questions += request.questions
    for name in (
        "budget",
        "deadline",
        "sort",
        "merchant",
        "purpose",
        "office",
        "pay_from",
        "budget_name",
    ):
        setattr(draft, name, getattr(request, name) or getattr(draft, name))
    for name in ("currency", "per", "people"):
        if value := getattr(request, name):
            complete_budget(draft, name, str(value))
    draft.merchant = draft.merchant and draft.merchant.casefold().removesuffix(".com")
    if request.sort or request.merchant:
        for want in draft.wants:
            want.unchoose()


def _apply(draft: Draft, change: Change, line: int | None) -> None:
    if change.kind == "add" or not draft.wants:
        if change.item:
            draft.wants.append(WantedItem(item=change.item))
        return
    if change.kind == "cheaper" and not change.target and line is None:
        for want in draft.wants:
            _cheaper(want)
        return
    want = _target(draft, change, line)
    shown = want.count if want.chosen else want.item.quantity
    match change.kind:
        case "quantity" | "more":
            count = (change.quantity or 0) + (shown if change.kind == "more" else 0)
            if count > LARGEST_QUANTITY:
                raise Refused(phrase("refused.quantity", most=LARGEST_QUANTITY))
            if count <= 0:
                remove(draft, want)
            elif change.kind == "quantity" and _means_singles(want, change):
                singles = {"quantity": count, "quantity_stated": True, "unit": None}
                want.item = want.item.model_copy(update=singles)
            else:
                want.set_count(count)
        case "remove":
            remove(draft, want)
        case "cheaper":
            _cheaper(want)
        case "refine" if change.item:
            want.item = _refined(want.item, change.item)
            want.picked = False
        case "replace" if change.item:
            want.item = _replaced(want.item, change.item)
            want.unchoose()


def _means_singles(want: WantedItem, change: Change) -> bool:
    """Where it is unclear, "make it 36 pens" buys three boxes of 12, and not 36 boxes."""
    pack = want.pack_size or 1
    spoke_of_singles = want.counts_singles and (want.count != want.item.quantity or change.target)
    named = bool(change.target) and want.item.pack_size is None
    return (
        pack > 1 and (change.quantity or 0) >= max(pack, MANY) and bool(spoke_of_singles or named)
    )


def remove(draft: Draft, want: WantedItem) -> None:
    draft.wants = [other for other in draft.wants if other is not want]
    draft.questions = [question for question in draft.questions if question.item is None]


def _cheaper(want: WantedItem) -> None:
    want.cheaper_than = want.listing(want.chosen)
    want.unchoose()


def _target(draft: Draft, change: Change, line: int | None) -> WantedItem:
    wants = draft.wants
    words = change.target or (change.item.query if change.item and len(wants) > 1 else "")
    if len(best := lines_named(wants, words)) == 1:
        return best[0]
    if line is not None and line < len(wants):
        return wants[line]
    if len(wants) == 1 and not (change.target and change.kind != "replace"):
        return wants[0]
    if change.kind == "quantity" and not change.target:
        # "make it three" is about the one line that was given a number.
        counted = [want for want in wants if want.item.quantity_stated]
        if len(counted) == 1:
            return counted[0]
    if change.item and not change.target:
        # "blue instead" is about the one line that has a colour.
        named = [name for name in ATTRIBUTES if getattr(change.item, name)]
        having = [want for want in wants if any(getattr(want.item, name) for name in named)]
        if len(having) == 1:
            return having[0]
    raise WhichLine


def _refined(item: Item, overlay: Item) -> Item:
    query = item.query
    update: dict[str, object] = {}
    for name in ATTRIBUTES:
        before, after = getattr(item, name), getattr(overlay, name)
        if after:
            update[name] = after
            query = re.sub(re.escape(before), after, query, flags=re.I) if before else query
    for name in ("pack_size", "note", "spice"):
        update[name] = getattr(overlay, name) or getattr(item, name)
    for name in ("exclude", "allergies"):
        update[name] = tuple(dict.fromkeys(getattr(item, name) + getattr(overlay, name)))
    if overlay.quantity_stated:
        update |= {"quantity": overlay.quantity, "quantity_stated": True}
    return item.model_copy(update=update | {"query": query})


def _replaced(item: Item, new: Item) -> Item:
    """An allergy outlives the product, and so does a quantity that was not restated."""
    kept = {"allergies": tuple(dict.fromkeys(item.allergies + new.allergies))}
    count = item.model_dump(include={"quantity", "quantity_stated", "unit"})
    return new.model_copy(update=kept | ({} if new.quantity_stated else count))
