"""Claims, requests and lists in words. A claim is checked against its evidence on the way."""

from collections.abc import Sequence
from functools import reduce

from bot.logs import log
from bot.messages import Said, said
from bot.purchase.decisions import reference
from bot.purchase.notices import Button
from bot.purchase.purchase import Purchase
from commerce.tracking import claims
from commerce.tracking.evidence import Evidence
from commerce.tracking.lateness import PATIENCE_DAYS, Lateness
from commerce.tracking.track import Scan
from ledger.intent import Intent

MOST_LINES = 12
PRIMARY = ("received", "send_claim", "claim_problem")


def button(purchase: Purchase, action: str, *more: object) -> Button:
    return Button(
        label=said(f"after_button.{action}"),
        action=action,
        value=reference(purchase, *more),
        primary=action in PRIMARY,
    )


def stacked(lines: Sequence[Said]) -> Said:
    """Several lines as one paragraph."""
    return reduce(lambda above, below: said("after.stack", above=above, below=below), lines)


def naming(intent: Intent) -> Said:
    more = len(intent.lines) - 1
    key = "after.names" if more else "after.name"
    return said(key, id=intent.purchase, title=intent.lines[0].title, more=more)


def why_late(late: Lateness) -> Said:
    return said(f"late.{late}", days=PATIENCE_DAYS)


def answer(made: Sequence[claims.Claim], evidence: Evidence) -> list[Said]:
    """A paragraph for the order, and one for each parcel."""
    paragraphs: list[list[Said]] = [[]]
    for claim in made:
        try:
            claims.check(claim, evidence)
        except claims.Unsupported as why:
            log.error("claim.refused", claim=type(claim).__name__, why=str(why))
            continue
        if isinstance(claim, claims.ParcelIs | claims.NotJoined):
            paragraphs.append([])
        paragraphs[-1].append(_sentence(claim))
    return [stacked(lines[:MOST_LINES]) for lines in paragraphs if lines]


def _sentence(claim: claims.Claim) -> Said:
    match claim:
        case claims.Overall():
            return said("after.headline", progress=said(f"progress.{claim.progress}"))
        case claims.OrderIs():
            return said(f"order_is.{claim.status}")
        case claims.ParcelIs():
            where = said(f"stage.{claim.stage or 'unknown'}")
            key = "after.parcel" if claim.stage else "after.parcel_unread"
            return said(key, carrier=claim.carrier, number=claim.number, stage=where)
        case claims.Scanned():
            return _scan(claim.scan)
        case claims.Estimated():
            whose = "carrier" if claim.cites[0].parcel else "retailer"
            return said(f"after.{whose}_estimate", day=claim.day.isoformat())
        case claims.NotJoined():
            return said("after.not_joined")


def _scan(scan: Scan) -> Said:
    what = said(f"stage.{scan.stage}")
    if scan.place:
        what = said("after.at_place", stage=what, place=scan.place)
    if scan.at is None:
        return said("after.undated_scan", what=what)
    if scan.late and scan.received_at:
        return said("after.late_scan", at=scan.at, what=what, received=scan.received_at)
    return said("after.scan", at=scan.at, what=what)
