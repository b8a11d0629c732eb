"""Preferences, reorders, standing orders, the decision log and erasure."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from bot.assistant.standing_orders import next_time
from bot.cli import app
from bot.purchase.cart.request import Schedule
from sandbox.zinc.catalogue import REFERENCE_PENS
from tests.support.office import PENS, PENS_TITLE, words

DAY = 86400
NEW_YORK = ZoneInfo("America/New_York")


def earmark(office, *arguments):
    result = CliRunner().invoke(app, [*arguments, "--home", str(office.home.folder)])
    assert result.exit_code == 0, result.output
    return result.output


def test_a_preference_is_used_named_overridden_and_forgotten(office):
    office.say("remember: no blue")
    office.say("ballpoint pens")
    assert "Black" in office.record().intent.lines[0].title
    assert "saved preference was used: no blue" in words(office.card())

    office.say("blue ballpoint pens")
    assert office.record().intent.lines[0].title == PENS_TITLE
    assert "saved preference" not in words(office.card())

    office.command("prefs", "UBYSTANDER")
    assert "remember nothing" in office.told("UBYSTANDER")
    office.command("prefs")
    office.click("forget_preference")
    assert "remember nothing" in office.told()


def test_the_usual_office_is_remembered(office):
    main = office.settings["offices"][0]
    office.open(offices=[main, main | {"label": "Annex", "line1": "12 Annex Row"}])
    office.say("remember my office is Annex")
    office.say(PENS)
    assert office.record().intent.address_label == "Annex"


def test_same_as_last_time_is_a_fresh_quote_with_a_warning(office):
    office.say("same as last time")
    assert "no earlier order" in office.told()
    office.buy("two boxes of blue ballpoint pens")
    office.sandbox.zinc.set_price(REFERENCE_PENS, 1599)
    office.say("same as last time")
    (line,) = office.record().intent.lines
    assert (line.product_id, line.quantity, line.unit_price) == (REFERENCE_PENS, 2, 1599)
    assert "already bought for this office" in words(office.card())

    office.wait(6 * DAY)
    office.say(PENS, "UBYSTANDER")
    assert "already bought" not in words(office.card())


def test_a_standing_order_posts_one_card_a_turn_and_can_be_paused_and_ended(office):
    office.say("every Monday at 10, a box of blue ballpoint pens under $25")
    assert office.purchases() == []
    office.open()
    office.wait(7 * DAY)
    office.open()
    office.wait(1)
    assert [purchase.state for purchase in office.purchases()] == ["review"]
    assert office.world()["wallet_requests"] == []

    office.wait(21 * DAY)
    assert len(office.purchases()) == 2

    office.command("standing")
    office.click("pause_standing")
    office.wait(7 * DAY)
    office.click("resume_standing")
    assert len(office.purchases()) == 2
    office.wait(7 * DAY)
    assert len(office.purchases()) == 3
    office.click("end_standing")
    office.wait(7 * DAY)
    assert len(office.purchases()) == 3


@pytest.mark.parametrize(("start", "hour"), [("2027-03-12", 2), ("2027-11-05", 1)])
def test_a_change_of_clocks_neither_skips_nor_doubles_a_day(start, hour):
    moment, days = datetime.fromisoformat(start).replace(tzinfo=UTC), []
    for _ in range(5):
        moment = next_time(Schedule(hour=hour, minute=30), NEW_YORK, moment)
        days.append(moment.astimezone(NEW_YORK).date())
    assert days == [days[0] + timedelta(days=n) for n in range(5)]


def test_the_31st_falls_on_the_last_day_of_a_short_month():
    after = datetime(2027, 2, 1, tzinfo=NEW_YORK)
    moment = next_time(Schedule(day_of_month=31, hour=9), NEW_YORK, after)
    assert moment == datetime(2027, 2, 28, 9, tzinfo=NEW_YORK)


def test_the_trace_tells_each_step(office):
    office.say(PENS)
    trace = earmark(office, "purchase", "trace", office.purchase().id.lower())
    steps = [line.split()[1] for line in trace.splitlines() if line[:2] == "20"]
    assert steps == ["understand", "search", "read", "choose", "quote", "policy", "propose"]
    assert all(part in trace for part in ("built-in reader", PENS_TITLE, " ms", "tokens"))


@pytest.mark.parametrize("by", ["retention", "command"])
def test_conversation_is_erased_and_the_ledger_stays(office, by):
    office.command("a box of blue ballpoint pens, no glitter")
    office.click("cancel")
    if by == "retention":
        office.wait(91 * DAY)
    else:
        earmark(office, "purchase", "erase", "--person", "UREQUESTER")
    office.close()
    stored = b"".join(file.read_bytes() for file in office.home.folder.glob("earmark.db*"))
    assert b"glitter" not in stored
    office.open()
    assert office.entry_types() == ["intent.proposed", "purchase.ended"]


def test_understand_prints_one_object_a_line(office):
    arguments = ["understand", "-", "--home", str(office.home.folder)]
    printed = CliRunner().invoke(app, arguments, input=f"{PENS}\n\n算了\n").output.splitlines()
    assert [line.split(",")[0] for line in printed] == [
        f'{{"act":"{act}"' for act in ("buy", "other", "cancel")
    ]
    assert '"budget":{"amount":2500,"currency":"USD","per":"total"' in printed[0]
