"""What a service that is off has left unfinished."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from bot.integrations.integration import Integration
from bot.purchase.order.tables import orders
from bot.purchase.states import ENDS, State
from bot.purchase.tables import purchases
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.tables import journal as entries

MOST_NAMED = 10
OVER = [state.value for state in (*ENDS, State.SETTLED)]


def stranded(
    journal: Journal, connection: Connection, integrations: Iterable[Integration]
) -> dict[str, str]:
    """By service: its purchases that are open, have a live card, or have a refund due."""
    off = [one for one in integrations if one.serves and not one.on]
    found = {one.name: set(one.open_instruments(connection)) for one in off}
    watched = purchases.c.id.in_(select(orders.c.purchase).where(~orders.c.closed))
    unfinished = purchases.c.state.not_in([*OVER, State.GATHERING.value]) | watched
    proposals = select(entries.c.purchase, entries.c.entry).where(
        entries.c.type == EntryType.INTENT_PROPOSED,
        entries.c.purchase.in_(select(purchases.c.id).where(unfinished)),
    )
    for name, entry in connection.execute(proposals).all() if off else ():
        # The entry's text narrows the search, and the checked record decides.
        for one in (
            one for one in off if any(f'"{word}"'.encode() in entry for word in one.serves)
        ):
            record = journal.record(connection, name)
            uses_it = {record.intent.route, record.intent.rail} & set(one.serves)
            if uses_it and (record.state not in OVER or record.refund_due):
                found[one.name].add(name)
    return {service: _listed(sorted(names)) for service, names in found.items() if names}


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
