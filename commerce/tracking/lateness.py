"""Whether an order is late, by fixed rules. What cannot be read is never called late."""

from datetime import datetime, timedelta
from typing import Literal

from commerce.tracking.claims import MOVING
from commerce.tracking.evidence import Evidence, stage
from commerce.tracking.track import Parcel

PATIENCE_DAYS = 3
PATIENCE = timedelta(days=PATIENCE_DAYS)
# An estimate is a date with no zone. By then, that day is over in every US zone.
DAY_IS_OVER = timedelta(hours=36)

Lateness = Literal["never_shipped", "stalled", "past_estimate", "undeliverable"]


def lateness(evidence: Evidence, placed_at: datetime) -> Lateness | None:
    moment, progress, promised = evidence.read_at, evidence.progress, evidence.order.estimate
    if progress == "undeliverable":
        return "undeliverable"
    if progress == "not_shipped":
        still_in_time = promised is not None and moment.date() < promised
        return "never_shipped" if moment - placed_at >= PATIENCE and not still_in_time else None
    if progress not in ("on_its_way", "partly"):
        return None
    moving = [parcel for parcel in evidence.parcels or () if stage(parcel) in MOVING]
    if any(moment - _last_heard(parcel, placed_at) >= PATIENCE for parcel in moving):
        return "stalled"
    estimates = [parcel.estimate or promised for parcel in moving]
    over = (moment - DAY_IS_OVER).date()
    return "past_estimate" if any(day and day <= over for day in estimates) else None


def _last_heard(parcel: Parcel, placed_at: datetime) -> datetime:
    times = (scan.at or scan.received_at or placed_at for scan in parcel.scans or ())
    return max(times, default=placed_at)
