"""The forms, and reading what people put in them."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from bot.messages import Phrase, cash, phrase
from bot.purchase.cart.draft import Draft, WantedItem
from bot.purchase.cart.edits import Edit, LineEdit
from bot.purchase.cart.request import LARGEST_QUANTITY
from bot.purchase.cart.search import ranked
from bot.slack.views import blocks
from bot.slack.views.renderer import Renderer
from ledger.books.budgets import GENERAL
from ledger.values.canonical import Json
from ledger.values.money import MoneyError, to_major, to_minor

LONGEST_ANSWER = 200
LARGEST_CEILING = Decimal(1_000_000)
PRODUCTS_OFFERED = 15
MOST_OPTIONS = 100
# No budget can have this name.
OWN_WALLET = GENERAL


@dataclass(frozen=True)
class FormChoices:
    """What this person can choose among, and where the cart stands now."""

    currency: str
    own_money: bool
    budgets: list[str]
    places: list[str]
    categories: list[str]
    budget: str | None
    place: str | None
    ceiling: int | None


class Invalid(Exception):
    """What is wrong with each field. The form stays open, with everything that was typed."""

    def __init__(self, problems: dict[str, Phrase]) -> None:
        super().__init__(", ".join(problems))
        self.problems = problems


def modal(render: Renderer, name: str, fields: list[Json]) -> Json:
    """`name` is the form's action, and the catalogue's section for its title and buttons."""
    return {
        "type": "modal",
        "callback_id": name,
        **{
            part: blocks.plain(render.plain(f"{name}.{part}"), 24)
            for part in ("title", "submit", "close")
        },
        "blocks": fields,
    }


def field(
    render: Renderer,
    name: str,
    label: Phrase,
    element: Json,
    optional: bool = False,
    hint: Phrase | None = None,
) -> Json:
    block = {
        "type": "input",
        "block_id": name,
        "optional": optional,
        "label": blocks.plain(render.plain(label), 200),
        "element": element | {"action_id": name},
    }
    return block | ({"hint": blocks.plain(render.plain(hint), 500)} if hint else {})


def text_input(initial: str = "") -> Json:
    element = {"type": "plain_text_input", "max_length": LONGEST_ANSWER}
    return element | ({"initial_value": initial[:LONGEST_ANSWER]} if initial else {})


def denial_form(render: Renderer) -> Json:
    reason = field(render, "reason", phrase("denial_form.reason"), text_input(), optional=True)
    return modal(render, "denial_form", [reason])


def changes_form(render: Renderer) -> Json:
    return modal(
        render, "changes_form", [field(render, "note", phrase("changes_form.note"), text_input())]
    )


def menu(options: list[Json], chosen: str | None) -> Json:
    initial = next((option for option in options if option["value"] == chosen), None)
    element = {"type": "static_select", "options": options[:MOST_OPTIONS]}
    return element | ({"initial_option": initial} if initial in options[:MOST_OPTIONS] else {})


def edit_form(render: Renderer, name: str, draft: Draft, offer: FormChoices) -> Json:
    """Edit, or a new request when the draft is empty."""
    fields: list[Json] = []
    currency, ceiling = offer.currency, offer.ceiling
    for index, want in enumerate(draft.wants or [None]):
        suffix = f"_{index + 1}" if index else ""
        if want and (products := _products(render, draft, want)):
            label = phrase("form.product", query=want.name)
            fields.append(
                field(render, "product" + suffix, label, products, optional=not want.chosen)
            )
        if not (want and want.chosen):
            words = text_input(want.item.query if want else "")
            fields.append(field(render, "query" + suffix, phrase("form.query"), words))
        count = (want.count if want.chosen else want.item.quantity) if want else 1
        number = {"type": "number_input", "is_decimal_allowed": False, "initial_value": str(count)}
        hint = phrase("form.zero_removes") if len(draft.wants) > 1 else None
        fields.append(
            field(render, "quantity" + suffix, phrase("form.quantity"), number, hint=hint)
        )
    amount: Json = {"type": "number_input", "is_decimal_allowed": True}
    if draft.ceiling:
        amount["initial_value"] = str(to_major(draft.ceiling, currency))
    hint = (
        phrase("form.ceiling_now", ceiling=cash(ceiling, currency))
        if ceiling
        else phrase("form.ceiling_hint")
    )
    fields.append(
        field(render, "ceiling", phrase("form.ceiling", currency=currency), amount, True, hint)
    )
    return modal(render, name, fields + _terms(render, draft, offer))


def _terms(render: Renderer, draft: Draft, offer: FormChoices) -> list[Json]:
    fields = []
    if offer.budgets:
        own = blocks.option(render.plain("choice.own_wallet"), OWN_WALLET)
        options = [own] if offer.own_money else []
        options += [
            blocks.option(render.plain(phrase("choice.budget", name=n)), n) for n in offer.budgets
        ]
        choice = menu(options, offer.budget or OWN_WALLET)
        fields.append(field(render, "budget", phrase("form.paid_by"), choice, optional=True))
    if len(offer.places) > 1:
        choice = menu([blocks.option(label, label) for label in offer.places], offer.place)
        fields.append(field(render, "office", phrase("form.office"), choice, optional=True))
    fields.append(
        field(render, "purpose", phrase("form.purpose"), text_input(draft.purpose or ""), True)
    )
    if offer.categories:
        choice = menu([blocks.option(name, name) for name in offer.categories], draft.category)
        hint = phrase("form.category_hint")
        fields.append(field(render, "category", phrase("form.category"), choice, True, hint))
    return fields


def read_edit(answers: dict[str, str], currency: str) -> Edit:
    problems: dict[str, Phrase] = {}
    lines = []
    count = sum(name.startswith("quantity") for name in answers)
    least = 0 if count > 1 else 1
    for suffix in ["", *(f"_{number}" for number in range(2, count + 1))]:
        quantity = answers.get("quantity" + suffix, "").strip()
        product, query = answers.get("product" + suffix), answers.get("query" + suffix)
        if (
            not quantity.isdecimal()
            or len(quantity) > 9
            or not least <= int(quantity) <= LARGEST_QUANTITY
        ):
            problems["quantity" + suffix] = phrase(
                "form.bad_quantity", least=least, most=LARGEST_QUANTITY
            )
        elif query is not None and not query.strip():
            problems["query" + suffix] = phrase("form.bad_query")
        else:
            lines.append(
                LineEdit(
                    quantity=int(quantity), product=product or None, query=query and query.strip()
                )
            )
    ceiling = None
    if typed := answers.get("ceiling", "").strip():
        try:
            if not 0 < Decimal(typed) <= LARGEST_CEILING:
                raise MoneyError(typed)
            ceiling = to_minor(Decimal(typed), currency)
        except (MoneyError, InvalidOperation):
            largest = cash(to_minor(LARGEST_CEILING, currency), currency)
            problems["ceiling"] = phrase("form.bad_ceiling", most=largest)
    if problems:
        raise Invalid(problems)
    budget = answers.get("budget") or None
    return Edit(
        lines=tuple(lines),
        ceiling=ceiling,
        budget_name="" if budget == OWN_WALLET else budget,
        office=answers.get("office"),
        purpose=answers.get("purpose"),
        category=answers.get("category"),
    )


def _products(render: Renderer, draft: Draft, want: WantedItem) -> Json | None:
    offered = {
        match.listing.product_id: match.exact for match in ranked(draft, want)[:PRODUCTS_OFFERED]
    }
    if want.chosen:
        offered = {want.chosen: offered.get(want.chosen, True)} | offered
    options = [
        blocks.option(
            render.plain(
                phrase(
                    "choice.product" if exact else "choice.near_miss",
                    price=cash(listing.price, listing.currency),
                    title=listing.title,
                )
            ),
            product_id,
        )
        for product_id, exact in offered.items()
        if (listing := want.listing(product_id))
    ]
    return menu(options, want.chosen) if options else None
