"""What Earmark remembers: preferences as rows, and what was bought before."""

from sqlalchemy import Connection, select

from bot.assistant import corrections, scope
from bot.assistant.turn import Turn
from bot.home.settings import Settings
from bot.messages import Phrase, phrase
from bot.purchase.cart import places
from bot.purchase.cart.draft import Draft, WantedItem
from bot.purchase.cart.history import BOUGHT
from bot.purchase.cart.request import Preference
from bot.purchase.notices import Refused
from bot.purchase.store import Store
from bot.purchase.tables import preferences, purchases
from commerce.listing import Wish
from commerce.matching import search_terms
from ledger.journal.database import Transaction

MOST_PREFERENCES = 40


def describe(preference: Preference) -> Phrase:
    key = f"preference.{preference.kind}{'_for' if preference.subject else ''}"
    return phrase(key, value=preference.value, subject=preference.subject or "")


def listed(connection: Connection, person: str) -> dict[int, Preference]:
    rows = connection.execute(
        select(preferences).where(preferences.c.person == person).order_by(preferences.c.id)
    )
    return {r.id: Preference(kind=r.kind, value=r.value, subject=r.subject or None) for r in rows}


def remember(store: Store, settings: Settings, transaction: Transaction, turn: Turn) -> None:
    for preference in turn.request.preferences:
        if preference.kind == "office" and not places.find(
            store, settings, turn.person, preference.value
        ):
            labels = ", ".join(office.label for office in settings.offices)
            raise Refused(phrase("refused.no_such_office", offices=labels))
        key = {"person": turn.person, "kind": preference.kind, "subject": preference.subject or ""}
        if preference.kind in ("brand", "office"):
            transaction.connection.execute(preferences.delete().filter_by(**key))
        transaction.insert_new(preferences, **key, value=preference.value)
    if len(listed(transaction.connection, turn.person)) > MOST_PREFERENCES:
        raise Refused(phrase("refused.too_many_preferences", most=MOST_PREFERENCES))
    lines = [phrase("preference.saved", what=describe(one)) for one in turn.request.preferences]
    store.notices.tell(transaction, turn.audience.privately(), *lines, phrase("preference.see_all"))


def forget(transaction: Transaction, person: str, preference_id: int) -> None:
    mine = preferences.delete().filter_by(person=person, id=preference_id)
    transaction.connection.execute(mine)


def apply(transaction: Transaction, person: str, draft: Draft) -> None:
    """Fill in what the message left open, and say so on the card. The message always wins."""
    for preference in listed(transaction.connection, person).values():
        if preference.kind == "office":
            used = draft.office is None
            draft.office = draft.office or preference.value
        else:
            used = sum(_apply_to(want, preference) for want in draft.wants) > 0
        remark = phrase("remark.preference", what=describe(preference))
        if used and remark not in draft.remarks:
            draft.remarks.append(remark)


def _apply_to(want: WantedItem, preference: Preference) -> bool:
    item, value = want.item, preference.value
    subject = preference.subject
    if item.url or (subject and scope.closeness(want, subject) < scope.SAME_THING):
        return False
    if preference.kind == "brand":
        free = not (item.brand or want.preferred_brand or value in item.exclude)
        want.preferred_brand = value if free else want.preferred_brand
        return free
    asked_for = search_terms(Wish(**item.model_dump(include={"query", "brand", "colour"})))
    if search_terms(Wish(query=value)).casefold().removesuffix("s") in asked_for.casefold():
        return False
    fields = ("exclude", "allergies") if preference.kind == "allergy" else ("exclude",)
    added = {name: tuple(dict.fromkeys((*getattr(item, name), value))) for name in fields}
    want.item = item.model_copy(update=added)
    return True


def last_time(store: Store, transaction: Transaction, turn: Turn) -> Draft:
    """The person's last order, or their last of the things that they name, to be quoted afresh."""
    request = turn.request
    bought = store.find(transaction.connection, purchases.c.requester == turn.person, BOUGHT)
    bought = [one for one in bought if one.draft.wants]
    if not bought:
        raise Refused(phrase("refused.no_last_time"))
    family = [one for one in bought if one.family == bought[0].family]
    wants = [want for purchase in reversed(family) for want in purchase.draft.wants]
    earlier = [want for purchase in bought for want in purchase.draft.wants]
    named = [
        next((w for w in earlier if scope.closeness(w, item.query) >= scope.SAME_THING), None)
        for item in request.items
    ]
    if named and all(named):
        wants = [want for want in named if want]
    for item, same in zip(request.items, named, strict=True):
        if same and item.quantity_stated:
            same.set_count(item.quantity)
        if not any(same is want for want in wants):
            # "but black pens" takes the place of the blue ones; "plus tape" is one more line.
            alike = scope.lines_named(wants, item.query)[:1]
            wants = [want for want in wants if not any(want is one for one in alike)]
            wants.append(same or WantedItem(item=item))
    for change in request.changes:
        if change.kind == "remove" and change.target:
            unwanted = scope.lines_named(wants, change.target)
            wants = [want for want in wants if not any(want is one for one in unwanted)]
    for want in wants:
        want.read_at, want.searched, want.picked = {}, [], want.chosen is not None
    draft = corrections.new_draft(request)
    draft.wants, draft.office = wants, draft.office or bought[0].draft.office
    source = next((one for one in bought if any(w in one.draft.wants for w in wants)), bought[0])
    draft.shop, draft.meal = source.draft.shop, source.draft.meal
    if draft.pay_from is None:
        draft.pay_from, draft.budget_name = bought[0].draft.pay_from, bought[0].draft.budget_name
    draft.remarks.append(phrase("remark.same_as_last_time"))
    return draft
