"""What was bought before."""

from datetime import timedelta

from sqlalchemy import Connection

from bot.home.settings import Settings
from bot.messages import Phrase, phrase
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import Store
from bot.purchase.tables import purchases
from ledger.values.canonical import now, timestamp

RECENTLY = timedelta(days=5)
BOUGHT = purchases.c.state.in_([State.SUBMITTED.value, State.PLACED.value, State.SETTLED.value])


def recently_bought(
    store: Store, settings: Settings, connection: Connection, purchase: Purchase
) -> list[Phrase]:
    """Warnings for lines that anyone bought for the same office in the last few days."""
    office = settings.office(purchase.draft.office)
    if office is None:
        return []
    recent = purchases.c.created_at >= timestamp(now() - RECENTLY)
    warnings = []
    for want in purchase.draft.wants:
        # The row's text narrows the search; the lines themselves decide.
        mentions = purchases.c.body.contains(f'"chosen":"{want.chosen}"', autoescape=True)
        for other in store.find(connection, recent, BOUGHT, mentions):
            same = any(theirs.chosen == want.chosen for theirs in other.draft.wants)
            if same and settings.office(other.draft.office) == office:
                warnings.append(
                    phrase("remark.bought_recently", query=want.name, at=other.created_at)
                )
                break
    return warnings
