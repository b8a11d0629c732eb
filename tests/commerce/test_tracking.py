"""From Zinc's reply to claims, and the claims that must be refused."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from commerce.merchant import MerchantUnavailable
from commerce.merchants.zinc.orders import order_report
from commerce.tracking import claims
from commerce.tracking.claims import Citation, Estimated, OrderIs, Overall, ParcelIs, Scanned
from commerce.tracking.evidence import gather, reported_scans
from commerce.tracking.lateness import lateness
from commerce.tracking.track import Scan

NOW = datetime(2030, 1, 10, 12, tzinfo=UTC)
ORDER, TRACK = Citation("o1", "order"), Citation("o1", "track")
PARCEL = Citation("o1", "track", "1Z1")


def parcel(status="in_transit", message="Out for delivery", **more):
    scan = {"checkpoint_time": "2030-01-10T08:00:00", "status": status, "message": message}
    return {
        "tracking_number": "1Z1",
        "carrier": "ups",
        "status": status,
        "checkpoints": [scan],
    } | more


def evidence(tracking, earlier=(), **more):
    order = {"status": "order_placed", "items": [{"id": "i1"}], "tracking_numbers": tracking}
    report = order_report(order | more)
    return gather("o1", NOW, report, [*earlier, *reported_scans(report)])


@pytest.mark.parametrize(
    "tracking",
    [None, "down", {}, [None], [{}], [parcel(checkpoints="x")], [parcel(None)], [parcel("novel")]],
)
def test_a_missing_or_broken_track_is_unknown_and_the_order_stands(tracking):
    found = evidence(tracking)
    assert (found.progress, found.order.status) == ("unknown", "placed")
    assert lateness(found, NOW - timedelta(days=30)) is None


@pytest.mark.parametrize("order", [{}, {"status": "pending", "items": [3]}])
def test_a_broken_order_is_no_answer(order):
    with pytest.raises(MerchantUnavailable):
        order_report(order)


def test_the_carriers_words_cannot_make_a_delivery():
    assert evidence([parcel(message="Delivered to the depot")]).stages == ["in_transit"]


def test_a_stale_reply_does_not_take_progress_back():
    delivered = [Scan("1Z1", NOW, "delivered")]
    assert evidence([parcel()], delivered).progress == "arrived"
    assert evidence([], delivered).progress == "unknown"


def test_an_item_in_no_parcel_has_not_arrived():
    tracking = [parcel("delivered", order_item_ids=["i1"])]
    for status, progress in (("ordered", "partly"), ("cancelled", "arrived")):
        items = [{"id": "i1"}, {"id": "i2", "status": status}]
        assert evidence(tracking, items=items).progress == progress


def test_an_order_is_not_late_before_the_day_that_was_estimated():
    placed = NOW - timedelta(days=5)
    for day, late in (("2030-01-20", None), ("2030-01-10", "never_shipped")):
        assert lateness(evidence([], job_result={"estimated_delivery": day}), placed) == late
    for day, late in (("2030-01-10", None), ("2030-01-09", "past_estimate")):
        assert lateness(evidence([parcel(estimated_delivery_date=day)]), placed) == late


STRANGER = parcel("delivered", tracking_number="1Z9", order_item_ids=["other"])
ON_THE_VAN = ParcelIs((PARCEL,), "UPS", "1Z1", "out_for_delivery")


def test_every_claim_that_is_built_is_borne_out():
    found = evidence([parcel(estimated_delivery_date="2030-01-10"), STRANGER])
    made = claims.claims(found)
    assert ON_THE_VAN in made and "1Z9" not in str(made)
    for claim in made:
        claims.check(claim, found)


@pytest.mark.parametrize(
    ("claim", "why"),
    [
        (replace(ON_THE_VAN, cites=()), "missing"),
        (replace(ON_THE_VAN, cites=(Citation("o1", "track", "1Z2"),)), "missing"),
        (replace(ON_THE_VAN, cites=(Citation("o2", "track", "1Z1"),)), "foreign"),
        (ParcelIs((Citation("o1", "track", "1Z9"),), "UPS", "1Z9", "delivered"), "foreign"),
        (replace(ON_THE_VAN, stage="delivered"), "contradicting"),
        (replace(ON_THE_VAN, cites=(ORDER,)), "contradicting"),
        (Overall((ORDER, TRACK), "arrived"), "contradicting"),
        (OrderIs((TRACK,), "placed"), "contradicting"),
        (Scanned((PARCEL,), Scan("1Z1", NOW, "delivered")), "contradicting"),
        (Estimated((PARCEL,), date(2030, 1, 10)), "contradicting"),
    ],
)
def test_a_claim_without_its_evidence_is_refused(claim, why):
    with pytest.raises(claims.Unsupported, match=why):
        claims.check(claim, evidence([parcel(), STRANGER]))
