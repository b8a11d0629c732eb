"""The one question that Earmark asks when a wrong guess would matter, and taking its answer."""

from datetime import datetime

from bot.messages import Phrase, cash, phrase
from bot.purchase.cart.draft import Ask, Choice, Draft, WantedItem
from bot.purchase.cart.request import Question, SpendLimit
from commerce.address import Address
from ledger.values.canonical import now
from ledger.values.money import to_major, whole_unit

MOST_CHOICES = 4


def before_searching(draft: Draft, currency: str) -> Ask | None:
    budget = draft.budget
    if not draft.wants:
        return Ask(question=phrase("ask.item"), expects=Question(topic="item"))
    if draft.questions:
        return _from_reader(draft, draft.questions[0], currency)
    if budget and budget.per == "person" and not budget.people:
        return _from_reader(draft, Question(topic="people", choices=("2", "4", "6")), currency)
    if budget and budget.currency != currency:
        same_number = _same_number(budget, currency)
        label = phrase("choice.amount", amount=cash(same_number, currency))
        return Ask(
            question=phrase(
                "ask.other_currency", budget=cash(budget.amount, budget.currency), currency=currency
            ),
            choices=[
                Choice(label=label, field="currency", value=currency),
                Choice(label=phrase("choice.no_budget"), field="budget"),
            ],
            expects=Question(topic="budget"),
        )
    if draft.deadline and draft.deadline <= now():
        return Ask(question=phrase("ask.deadline_passed"), choices=[_no_deadline()])
    return None


def about_place(why: Phrase, places: list[Address]) -> Ask:
    choices = [
        Choice(label=phrase("choice.text", text=place.label), field="office", value=place.label)
        for place in places[:MOST_CHOICES]
    ]
    return Ask(question=why, choices=choices)


def about_missing(draft: Draft, line: int, late: bool = True) -> Ask:
    """Nothing matches exactly. A near miss is offered as one, and never put in the cart unasked."""
    want = draft.wants[line]
    choices = []
    for alternative in want.alternatives:
        if listing := want.listing(alternative.product_id):
            price = cash(listing.price, listing.currency)
            label = phrase("choice.product", price=price, title=listing.title)
            choices.append(
                Choice(label=label, field="product", value=listing.product_id, line=line)
            )
    key = "ask.near_miss" if choices else "ask.nothing_found"
    if draft.deadline and late:
        key = "ask.nothing_in_time"
        choices.append(_no_deadline())
    if len(draft.wants) > 1:
        choices.append(Choice(label=phrase("choice.leave_out"), field="remove", line=line))
    question = phrase(key, query=want.name)
    return Ask(question=question, choices=choices, expects=Question(topic="item", item=line))


def other_shops(names: list[str]) -> list[Choice]:
    return [
        Choice(label=phrase("choice.shop", shop=name), field="merchant", value=name)
        for name in names[:MOST_CHOICES]
    ]


def about_budget(known: int, budget: int, claimed: int, enough: int, currency: str) -> Ask:
    """`claimed` is what sister purchases have taken; `enough` leaves the allowance for tax."""
    label = phrase("choice.raise_budget", amount=cash(enough, currency))
    amounts = {"known": known, "budget": budget} | ({"claimed": claimed} if claimed else {})
    key = "ask.over_shared_budget" if claimed else "ask.over_budget"
    return Ask(
        question=phrase(key, **{name: cash(amount, currency) for name, amount in amounts.items()}),
        choices=[Choice(label=label, field="budget", value=f"{enough} {currency} total")],
        expects=Question(topic="budget"),
    )


def answer(draft: Draft, choice: Choice) -> None:
    budget, value = draft.budget, choice.value
    want = draft.wants[choice.line] if choice.line < len(draft.wants) else None
    match choice.field:
        case "budget" if value:
            amount, currency, per = value.split()
            people = budget.people if budget else None
            fields = {"amount": amount, "currency": currency, "per": per, "people": people}
            draft.budget, draft.ceiling = SpendLimit.model_validate(fields), None
        case "budget":
            draft.budget, draft.ceiling = None, None
        case "currency" | "per" | "people":
            complete_budget(draft, choice.field, value)
        case "deadline":
            draft.deadline = datetime.fromisoformat(value) if value else None
        case "source":
            draft.pay_with(value)
        case "merchant":
            draft.merchant = value
        case "office":
            draft.office = value
        case "quantity" if want:
            update = {"quantity": int(value), "quantity_stated": True}
            want.item = want.item.model_copy(update=update)
        case "product" if want:
            want.chosen, want.picked = value, True
        case "remove" if want:
            draft.wants.remove(want)
        case "conflict" if want:
            _give_up(want, value)


def complete_budget(draft: Draft, field: str, value: str) -> None:
    """Settle the currency, the per or the people of a budget that was stated earlier."""
    if budget := draft.budget:
        amount = _same_number(budget, value) if field == "currency" else budget.amount
        draft.budget = SpendLimit.model_validate(
            budget.model_dump() | {field: value, "amount": amount}
        )


def _give_up(want: WantedItem, wish: str) -> None:
    """Drop the side of a conflict that the person did not choose."""
    item, word = want.item, wish.casefold()
    kept = tuple(one for one in item.exclude if one.casefold() not in word)
    excludes_it = kept != item.exclude and word not in item.query.casefold()
    negated = any(word != one.casefold() and one.casefold() in word for one in item.exclude)
    if excludes_it or negated:
        allergies = tuple(one for one in item.allergies if one in kept)
        want.item = item.model_copy(update={"exclude": kept, "allergies": allergies})
        return
    fields = {name: getattr(item, name) for name in ("colour", "brand", "size")}
    dropped = {name: None for name, value in fields.items() if value and value.casefold() == word}
    query = " ".join(item.query.casefold().replace(word, " ").split()) or item.query
    want.item = item.model_copy(update=dropped | {"query": query})


def _from_reader(draft: Draft, question: Question, currency: str) -> Ask:
    line = min(question.item or 0, len(draft.wants) - 1)
    budget = draft.budget
    currency = budget.currency if budget else currency
    choices = []
    for text in question.choices[:MOST_CHOICES]:
        label: Phrase = phrase("choice.text", text=text)
        value = text
        match question.topic:
            case "item":
                continue
            case "budget":
                label = phrase("choice.amount", amount=cash(int(text), currency))
                value = f"{text} {currency} {budget.per if budget else 'total'}"
            case "per":
                label = phrase(f"choice.per_{text}")
            case "deadline":
                label = phrase("choice.time", time=datetime.fromisoformat(text))
            case "conflict":
                value = next((other for other in question.choices if other != text), "")
        choices.append(Choice(label=label, field=question.topic, value=value, line=line))
    if question.topic == "deadline":
        choices.append(_no_deadline())
    if question.topic == "budget":
        choices.append(Choice(label=phrase("choice.no_budget"), field="budget"))
    key = "ask.which_item" if question.topic == "item" else f"ask.{question.topic}"
    asked = phrase(key, query=draft.wants[line].name)
    return Ask(question=asked, choices=choices, expects=question)


def _no_deadline() -> Choice:
    return Choice(label=phrase("choice.no_deadline"), field="deadline")


def _same_number(budget: SpendLimit, currency: str) -> int:
    """The figure that was typed, in another currency. Earmark never converts at a rate."""
    return int(to_major(budget.amount, budget.currency) * whole_unit(currency))
