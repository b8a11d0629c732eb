"""What a carrier says about parcels, and the timeline that its scans make in any order."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Literal, get_args

Stage = Literal["label", "in_transit", "out_for_delivery", "pickup", "undeliverable", "delivered"]
STAGES: tuple[Stage, ...] = get_args(Stage)
_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Scan:
    """One event. When it reached Earmark is no part of its identity."""

    parcel: str
    # None where the carrier gives a status with no scan to date it.
    at: datetime | None
    stage: Stage
    place: str = ""
    source: str = field(default="", compare=False)
    received_at: datetime | None = field(default=None, compare=False)
    # It was reported after something that happened later.
    late: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Parcel:
    id: str
    carrier: str
    number: str
    # In the order reported, oldest first. None if this parcel's track could not be read.
    scans: tuple[Scan, ...] | None
    # The order's items in it. Empty where the merchant does not know.
    item_ids: frozenset[str] = frozenset()
    estimate: date | None = None


def news(known: Iterable[Scan], reported: Iterable[Scan], received_at: datetime) -> list[Scan]:
    """The scans not seen before, each marked if a later one of its parcel came first."""
    seen, found = set(known), []
    for scan in reported:
        if scan not in seen:
            times = (other.at for other in seen if other.parcel == scan.parcel and other.at)
            late = scan.at is not None and scan.at < max(times, default=_FIRST)
            found.append(replace(scan, received_at=received_at, late=late))
            seen.add(scan)
    return found


def timeline(scans: Iterable[Scan]) -> tuple[Scan, ...]:
    """By when things happened. An undated status gives way to a scan that says the same."""
    unique = set(scans)
    dated = {(scan.parcel, scan.stage) for scan in unique if scan.at}
    kept = (scan for scan in unique if scan.at or (scan.parcel, scan.stage) not in dated)
    return tuple(sorted(kept, key=_position))


def standing(scans: Iterable[Scan]) -> Scan | None:
    """The scan that says where one parcel is. No scan undoes a delivery, nor a label a move."""
    return max(
        scans,
        key=lambda scan: (scan.stage == "delivered", scan.stage != "label", _position(scan)),
        default=None,
    )


def _position(scan: Scan) -> tuple[datetime, int, str, str]:
    undated = _FIRST if scan.stage in ("label", "in_transit") else _LAST
    return scan.at or undated, STAGES.index(scan.stage), scan.parcel, scan.place
