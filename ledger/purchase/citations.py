"""A term that is edited and approved again gives each of its periods a new purchase id."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from ledger.values.canonical import Json
from ledger.values.intent import Intent
from ledger.values.terms import Citation


def purchases_starting(start: datetime, proposals: Iterable[Json]) -> Iterator[str]:
    """The id that each revision of a term gives to its period from `start`, if it has one.

    `proposals` is the data of the term's `intent.proposed` entries.
    """
    for proposal in proposals:
        intent = Intent.model_validate(proposal["intent"])
        if intent.term is None:
            continue
        for period in range(intent.term.periods):
            if intent.term.start_of(period) > start:
                break
            if intent.term.start_of(period) == start:
                cited = {"purchase": intent.purchase, "intent_hash": proposal["intent_hash"]}
                yield Citation(**cited, period=period).citing_purchase
