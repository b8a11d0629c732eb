"""One snapshot of an order and its track: two pieces of evidence, joined only where they agree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from commerce.merchant import OrderReport
from commerce.tracking.track import Parcel, Scan, Stage, standing, timeline

Progress = Literal[
    "pending", "failed", "cancelled", "conflict",
    "unknown", "not_shipped", "on_its_way", "partly", "undeliverable", "arrived",
]  # fmt: skip


@dataclass(frozen=True)
class Evidence:
    order_id: str
    read_at: datetime
    order: OrderReport
    # The order's own parcels, each with its whole timeline. None if the track could not be read.
    parcels: tuple[Parcel, ...] | None
    # Parcels shown with the order that name items which it does not have.
    foreign: tuple[Parcel, ...] = ()

    @property
    def stages(self) -> list[Stage | None]:
        return [stage(parcel) for parcel in self.parcels or ()]

    @property
    def all_delivered(self) -> bool:
        """Every parcel, and no item that is known to be in none of them."""
        parcels = self.parcels or ()
        carried = {item for parcel in parcels for item in parcel.item_ids}
        expected = {item.id for item in self.order.items if item.expected}
        left_behind = all(parcel.item_ids for parcel in parcels) and expected - carried
        return set(self.stages) == {"delivered"} and not left_behind

    @property
    def progress(self) -> Progress:
        stages, status = self.stages, self.order.status
        if status in ("cancelled", "failed") and "delivered" in stages:
            return "conflict"
        if status != "placed":
            return status
        if self.parcels is None or None in stages or (self.foreign and not stages):
            return "unknown"
        if self.all_delivered:
            return "arrived"
        if "undeliverable" in stages:
            return "undeliverable"
        if "delivered" in stages:
            return "partly"
        return "not_shipped" if set(stages) <= {"label"} else "on_its_way"


def stage(parcel: Parcel) -> Stage | None:
    if parcel.scans is None:
        return None
    latest = standing(parcel.scans)
    return latest.stage if latest else "label"


def is_own(order: OrderReport, parcel: Parcel) -> bool:
    return parcel.item_ids <= {item.id for item in order.items}


def reported_scans(order: OrderReport) -> list[Scan]:
    own = (parcel for parcel in order.parcels or () if is_own(order, parcel))
    return [scan for parcel in own for scan in parcel.scans or ()]


def gather(order_id: str, read_at: datetime, order: OrderReport, known: Iterable[Scan]) -> Evidence:
    """`known` holds every scan so far, this reply's too, so that a stale reply loses nothing."""
    scans, facts = timeline(known), replace(order, parcels=None)
    if order.parcels is None or (scans and not order.parcels):
        return Evidence(order_id, read_at, facts, None)
    own = tuple(
        parcel
        if parcel.scans is None
        else replace(parcel, scans=tuple(scan for scan in scans if scan.parcel == parcel.id))
        for parcel in order.parcels
        if is_own(order, parcel)
    )
    foreign = tuple(parcel for parcel in order.parcels if not is_own(order, parcel))
    return Evidence(order_id, read_at, facts, own, foreign)
