"""Parcels and their scans, as the clock passes."""

from sandbox.link.wire import DAY, HOUR
from sandbox.world import Faults
from sandbox.zinc.records import Order, Parcel, Scan

SCANS_BEFORE_STALL = 2
DESTINATION = "Destination city"


def advance(order: Order, faults: Faults, now: float) -> None:
    if not order.parcels and now >= order.created_at + DAY and "never_ships" not in faults:
        _ship(order, order.created_at + DAY, "several_parcels" in faults)
    for parcel in order.parcels:
        journey = _journey(parcel, "undeliverable" in faults)
        if "stalled_parcel" in faults:
            journey = journey[:SCANS_BEFORE_STALL]
        if parcel.status not in ("delivered", "undeliverable"):
            parcel.scans += [scan for scan in journey[len(parcel.scans) :] if scan.at <= now]
        if "late_scan" in faults and not parcel.late_scan:
            parcel.late_scan = len(parcel.scans), _old_scan(parcel)


def deliver_at_once(order: Order, now: float) -> None:
    if not order.parcels:
        _ship(order, now, several=False)
    for parcel in order.parcels:
        if parcel.status != "delivered":
            parcel.arrives_at = now
            parcel.scans.append(Scan(now, "delivered", "Delivered", DESTINATION))


def _ship(order: Order, at: float, several: bool) -> None:
    shares = [order.items[:1], order.items[1:]] if several else [order.items]
    # When one line is split, Zinc does not know what each parcel holds.
    known = all(shares)
    order.parcels = [
        Parcel(at, at + (2 + index) * DAY, share if known else None)
        for index, share in enumerate(shares)
    ]


def _journey(parcel: Parcel, undeliverable: bool) -> list[Scan]:
    start, end = parcel.shipped_at, parcel.arrives_at
    return [
        Scan(start, "in_transit", "Picked up by the carrier", "Reno, NV"),
        Scan(start + 10 * HOUR, "in_transit", "Arrived at a sorting facility", "Sacramento, CA"),
        Scan(end - 14 * HOUR, "in_transit", "Arrived at the local depot", DESTINATION),
        Scan(end - 6 * HOUR, "in_transit", "Out for delivery", DESTINATION),
        Scan(end, "undeliverable", "Could not be delivered; returning to sender", DESTINATION)
        if undeliverable
        else Scan(end, "delivered", "Delivered", DESTINATION),
    ]


def _old_scan(parcel: Parcel) -> Scan:
    if parcel.scans and parcel.scans[-1].at > parcel.shipped_at + HOUR:
        return Scan(parcel.shipped_at + HOUR, "in_transit", "Left the origin facility", "Reno, NV")
    return Scan(parcel.shipped_at - HOUR, "pending", "Shipping label created", "Reno, NV")
