"""Telling a shop's owner that Earmark needs them to sign in."""

from bot.integrations.shops.listing import Shop
from bot.messages import phrase
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from ledger.values.canonical import now


def report_lapse(desk: Desk, shop: Shop) -> None:
    """At most once a day."""
    line, once = phrase("shop.sign_in", shop=shop.name), f"login:{shop.name}:{now().date()}"
    with desk.database.write() as transaction:
        if shop.owner:
            desk.notices.tell(transaction, Audience(person=shop.owner), line, once=once)
        else:
            desk.tell_finance(transaction, once, line)
