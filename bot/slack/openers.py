"""The forms that a click opens at once. Who may submit one is decided later, like any click."""

from dataclasses import replace

from bot.purchase.approval.decisions import reference
from bot.purchase.cart import places, sources
from bot.purchase.cart.draft import Draft
from bot.purchase.desk import Desk
from bot.purchase.purchase import Purchase
from bot.purchase.states import UNSENT
from bot.slack import finance, orders
from bot.slack.incoming import Incoming, Opener
from bot.slack.views import address, forms
from bot.slack.views.renderer import Renderer
from ledger.values.canonical import Json


def renderer_for(incoming: Incoming) -> Renderer:
    """Slack gives no time to ask for the person's language, so the button carries it."""
    return Renderer("zh" if incoming.value.partition("/")[0] == "zh" else "en")


def form_for(desk: Desk, incoming: Incoming) -> Json | None:
    render = renderer_for(incoming)
    if incoming.action == "new_request":
        return forms.edit_form(
            render, "request_form", Draft(), _offer(desk, incoming.person, Draft())
        )
    if incoming.action == "edit_address":
        return address.form(render, places.find(desk, incoming.person, places.HOME))
    if finance.action(incoming.action):
        return finance.form_for(desk, incoming)
    opener = OPENERS.get(incoming.action)
    purchase = desk.store.get(incoming.conversation) if opener else None
    return opener(desk, incoming, purchase) if opener and purchase else None


def _offer(desk: Desk, person: str, draft: Draft, ceiling: int | None = None) -> forms.FormChoices:
    with desk.database.read() as connection:
        budgets = sources.budgets_of(desk, connection, person)
    source, place = sources.choose(desk, person, draft), places.find(desk, person, draft.office)
    return forms.FormChoices(
        currency=desk.merchant.currency,
        budgets=[budget.name for budget in budgets],
        places=[one.label for one in places.all_for(desk, person)],
        categories=list(desk.settings.policy.categories),
        budget=source.name if isinstance(source, sources.Source) else None,
        place=place.label if place else None,
        ceiling=ceiling,
    )


def _is_open(incoming: Incoming, purchase: Purchase) -> bool:
    return incoming.value == reference(purchase) and purchase.state in UNSENT


def _is_named(desk: Desk, incoming: Incoming, purchase: Purchase) -> bool:
    if not purchase.revision or not _is_open(incoming, purchase):
        return False
    return any(incoming.person in step.any_of for step in desk.record(purchase.id).intent.approvers)


def _edit_form(desk: Desk, incoming: Incoming, purchase: Purchase) -> Json | None:
    if incoming.person != purchase.requester or not _is_open(incoming, purchase):
        return None
    offer = _offer(desk, incoming.person, purchase.draft, purchase.claim)
    offer = replace(offer, currency=purchase.currency)
    return forms.edit_form(Renderer(purchase.language), "edit_form", purchase.draft, offer)


def _denial_form(desk: Desk, incoming: Incoming, purchase: Purchase) -> Json | None:
    named = _is_named(desk, incoming, purchase)
    return forms.denial_form(Renderer(purchase.language)) if named else None


def _changes_form(desk: Desk, incoming: Incoming, purchase: Purchase) -> Json | None:
    named = _is_named(desk, incoming, purchase)
    return forms.changes_form(Renderer(purchase.language)) if named else None


OPENERS: dict[str, Opener] = {
    "edit": _edit_form,
    "deny": _denial_form,
    "ask_changes": _changes_form,
    **orders.OPENERS,
}
