"""What may be said about an order. Each claim cites the snapshot, and is checked before use."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from commerce.tracking.evidence import Evidence, Progress, stage
from commerce.tracking.track import Parcel, Scan, Stage


class Unsupported(Exception):
    """A claim's citation is missing, foreign or contradicts it. It must not be shown."""


@dataclass(frozen=True)
class Citation:
    order_id: str
    source: Literal["order", "track"]
    parcel: str | None = None


@dataclass(frozen=True)
class Overall:
    cites: tuple[Citation, ...]
    progress: Progress


@dataclass(frozen=True)
class OrderIs:
    cites: tuple[Citation, ...]
    status: str


@dataclass(frozen=True)
class ParcelIs:
    cites: tuple[Citation, ...]
    carrier: str
    number: str
    # None: its location is unknown.
    stage: Stage | None


@dataclass(frozen=True)
class Scanned:
    cites: tuple[Citation, ...]
    scan: Scan


@dataclass(frozen=True)
class Estimated:
    """The carrier's estimate if it cites a parcel, and the retailer's if it cites the order."""

    cites: tuple[Citation, ...]
    day: date


@dataclass(frozen=True)
class NotJoined:
    cites: tuple[Citation, ...]


Claim = Overall | OrderIs | ParcelIs | Scanned | Estimated | NotJoined
SCANS_SHOWN = 5
MOVING = ("label", "in_transit", "out_for_delivery")


def claims(evidence: Evidence) -> list[Claim]:
    order, progress = Citation(evidence.order_id, "order"), evidence.progress
    track = Citation(evidence.order_id, "track")
    made: list[Claim] = [
        Overall((order, track), progress),
        OrderIs((order,), evidence.order.status),
    ]
    if progress == "not_shipped" and evidence.order.estimate:
        made.append(Estimated((order,), evidence.order.estimate))
    for parcel in evidence.parcels or ():
        cites, scans = (Citation(evidence.order_id, "track", parcel.id),), parcel.scans or ()
        made.append(ParcelIs(cites, parcel.carrier, parcel.number, stage(parcel)))
        made += [Scanned(cites, s) for s in scans if s.late or s in scans[-SCANS_SHOWN:]]
        if parcel.estimate and stage(parcel) in MOVING:
            made.append(Estimated(cites, parcel.estimate))
    if evidence.foreign:
        made.append(NotJoined((order, track)))
    return made


def check(claim: Claim, evidence: Evidence) -> None:
    if not claim.cites:
        raise Unsupported("missing citation")
    parcels = {parcel.id: parcel for parcel in evidence.parcels or ()}
    for cited in claim.cites:
        if cited.order_id != evidence.order_id or cited.parcel in {p.id for p in evidence.foreign}:
            raise Unsupported("foreign citation")
        if cited.parcel is not None and cited.parcel not in parcels:
            raise Unsupported("missing citation")
    if not _borne_out(claim, evidence, parcels.get(claim.cites[0].parcel or "")):
        raise Unsupported("contradicting citation")


def _borne_out(claim: Claim, evidence: Evidence, parcel: Parcel | None) -> bool:
    sources = {cited.source for cited in claim.cites}
    match claim:
        case Overall():
            return sources == {"order", "track"} and claim.progress == evidence.progress
        case NotJoined():
            return sources == {"order", "track"} and bool(evidence.foreign)
        case OrderIs():
            return sources == {"order"} and claim.status == evidence.order.status
        case ParcelIs() if parcel:
            stated = claim.carrier, claim.number, claim.stage
            return stated == (parcel.carrier, parcel.number, stage(parcel))
        case Scanned() if parcel:
            return claim.scan in (parcel.scans or ())
        case Estimated() if parcel:
            return claim.day == parcel.estimate and stage(parcel) in MOVING
        case Estimated():
            return sources == {"order"} and claim.day == evidence.order.estimate
    return False
