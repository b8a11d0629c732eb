"""From what a message asks to the commands that do it. Pure."""

from bot.assistant.scope import lines_named
from bot.purchase.cart.commands import (
    ATTRIBUTES,
    AddLine,
    Command,
    FindCheaper,
    RefineItem,
    RemoveLine,
    ReplaceItem,
    SetQuantity,
    SetTerms,
    Undo,
    apply,
)
from bot.purchase.cart.draft import Draft, Meal, WantedItem
from bot.purchase.cart.request import Change, Request

# A smaller number is taken to count what the card shows, even if a pack holds as few.
MANY = 6


class WhichLine(Exception):
    """The correction could be for more than one line."""


def new_draft(request: Request) -> Draft:
    draft = Draft(wants=[WantedItem(item=item) for item in request.items])
    if request.meal or request.cuisine or request.nearby or request.within_metres:
        draft.meal = Meal(cuisine=request.cuisine, within_metres=request.within_metres)
    apply(draft, [_terms(draft, request)])
    return draft


def commands_for(draft: Draft, request: Request, line: int | None = None) -> list[Command]:
    """`line` settles which line is meant where the words do not."""
    draft, made = draft.model_copy(deep=True), list[Command]()

    def do(*commands: Command) -> None:
        """On a copy, since each change is about the cart as the one before it left it."""
        apply(draft, commands)
        made.extend(commands)

    changes = tuple(change for change in request.changes if change.kind != "undo")
    if changes != request.changes:
        do(Undo())
        if not changes:
            terms = _terms(draft, request)
            return [*made, terms] if terms.model_fields_set else made
    asked = draft.ask.expects if draft.ask else None
    do(SetTerms(ceiling=None, questions=[one for one in draft.questions if one != asked]))
    line = asked.item if asked and line is None else line
    if not changes:
        changes = tuple(
            Change(kind="add", item=one) for one in request.items if one.query or one.url
        )
        if changes and asked and asked.topic == "item" and draft.wants:
            first = changes[0].model_copy(update={"kind": "replace"})
            changes, line = (first, *changes[1:]), line or 0
    for change in _paired(changes):
        do(*_commands(draft, change, line))
    questions = tuple(
        one.model_copy(update={"item": _target(draft, Change(kind="quantity"), line)})
        if one.topic == "quantity" and one.item is None
        else one
        for one in request.questions
    )
    return [*made, _terms(draft, request.model_copy(update={"questions": questions}))]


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


def _terms(draft: Draft, request: Request) -> SetTerms:
    stated = {name: getattr(request, name, None) for name in SetTerms.model_fields}
    stated["merchant"] = request.merchant and request.merchant.casefold().removesuffix(".com")
    stated["questions"] = request.questions and [*draft.questions, *request.questions]
    for name in ("currency", "per", "people"):
        if (value := getattr(request, name)) and (budget := stated["budget"] or draft.budget):
            stated["budget"] = budget.completed(name, str(value))
    return SetTerms.model_validate({name: value for name, value in stated.items() if value})


def _commands(draft: Draft, change: Change, line: int | None) -> list[Command]:
    if change.kind == "add" or not draft.wants:
        return [AddLine(change.item)] if change.item else []
    if change.kind == "cheaper" and not change.target and line is None:
        return [FindCheaper(each) for each in range(len(draft.wants))]
    line = _target(draft, change, line)
    want, quantity = draft.wants[line], change.quantity or 0
    match change.kind:
        case "quantity":
            return [
                SetQuantity(line, quantity, "singles" if _means_singles(want, change) else "shown")
            ]
        case "more":
            return [
                SetQuantity(line, quantity + (want.count if want.chosen else want.item.quantity))
            ]
        case "remove":
            return [RemoveLine(line)]
        case "cheaper":
            return [FindCheaper(line)]
        case "refine" if change.item:
            return [RefineItem(line, change.item)]
    return [ReplaceItem(line, change.item)] if change.item else []


def _means_singles(want: WantedItem, change: Change) -> bool:
    """Where it is unclear, "make it 36 pens" buys three boxes of 12, and not 36 boxes."""
    pack = want.pack_size or 1
    spoke_of_singles = want.counts_singles and (want.count != want.item.quantity or change.target)
    named = bool(change.target) and want.item.pack_size is None
    return (
        pack > 1 and (change.quantity or 0) >= max(pack, MANY) and bool(spoke_of_singles or named)
    )


def _target(draft: Draft, change: Change, line: int | None) -> int:
    meant = _meant(draft, change, line)
    return next(index for index, want in enumerate(draft.wants) if want is meant)


def _meant(draft: Draft, change: Change, line: int | None) -> WantedItem:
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
