"""Where is my package? Each answer says what was just read, and no more."""

import hmac
import json

import httpx
import pytest

from bot.messages import catalogue
from tests.support.office import CHAIR, buttons, words

HOUR, DAY = 3600, 86_400
WHERE = "where is my package?"


def ask(office, thread, text=WHERE, user="UREQUESTER"):
    """Everything that Earmark says in reply to this."""
    before = len(office.messages())
    office.reply(thread, text, user)
    replies = [one for one in office.messages()[before + 1 :] if one["channel"] != "CFINANCE"]
    assert replies and {one["thread_ts"] for one in replies} == {thread}
    return "\n".join(map(words, replies))


def order_reads(office):
    return sum(call[0] == "GET" and "/orders/" in call[1] for call in office.sandbox.zinc.calls)


def test_an_order_is_followed_to_the_door_and_each_step_is_told_once(database_url, open_office):
    office = open_office(database_url)
    thread = office.buy()
    entries = office.entry_types()
    assert "Not shipped yet" in ask(office, thread)

    office.wait(DAY)
    answer = ask(office, thread)
    assert "in transit, Reno, NV" in answer and "The carrier's estimate" in answer
    assert "<!date^" in answer and "Read from Zinc" in answer

    office.wait(DAY + 19 * HOUR)
    answer = ask(office, thread)
    assert "out for delivery" in answer
    assert "delivered" not in office.said_in("CGENERAL").lower() and "today" not in answer

    office.wait(3 * HOUR, times=4)
    assert "Delivered, says the carrier" in ask(office, thread)
    said = office.said_in("CGENERAL")
    assert said.count("has shipped") == said.count("Is everything there?") == 1
    assert office.entry_types() == entries
    assert office.report()["purchases"][0]["state"] == "settled"


def test_an_unreadable_order_gets_only_dated_facts(office):
    thread = office.buy()
    office.fault("order_unreadable")
    office.wait(3 * DAY + HOUR)
    answer = ask(office, thread)
    assert "could not read the order" in answer and "Last known, as of <!date^" in answer
    assert "delivered" not in answer.lower()
    assert office.exceptions() == ["order_unreadable"]
    office.fault("order_unreadable", on=False)
    office.wait(2)
    assert office.exceptions() == []


@pytest.mark.parametrize("after_seconds", [0, DAY, 4 * DAY])
def test_without_the_track_the_location_is_unknown(office, after_seconds):
    thread = office.buy()
    office.fault("carrier_timeout")
    office.wait(after_seconds)
    answer = ask(office, thread).lower()
    assert "location is unknown" in answer and "as placed" in answer
    assert not any(claim in answer for claim in ("no tracking", "not shipped", "delivered"))


def test_a_late_scan_takes_its_place_and_undoes_nothing(office):
    thread = office.buy()
    office.wait(3 * DAY)
    office.fault("late_scan")
    answer = ask(office, thread)
    assert "Delivered, says the carrier" in answer
    assert answer.index("a late record") < answer.index("Sacramento")


def test_cancelled_yet_delivered_gets_both_facts_and_a_person(office):
    thread = office.buy()
    office.fault("cancelled_but_delivered")
    answer = ask(office, thread)
    assert "as cancelled" in answer and "carrier says delivered" in answer
    office.wait(3, times=3)
    assert office.exceptions() == ["cancelled_but_delivered"]
    assert office.said_in("CFINANCE").count("needs a person") == 1
    assert "carrier says delivered" in words(office.card())


def test_another_orders_track_is_not_joined(office):
    thread = office.buy()
    office.fault("foreign_tracking")
    answer = ask(office, thread)
    assert "does not belong to this order" in answer
    assert not any(fact in answer.lower() for fact in ("tampa", "1zf0re", "delivered"))
    assert office.exceptions() == ["tracking_mismatch"]


def test_several_parcels_have_arrived_only_when_all_have(office):
    office.fault("several_parcels")
    thread = office.buy()
    office.wait(3 * DAY)
    answer = ask(office, thread)
    assert "Only part" in answer and answer.count("📦") == 2
    assert "Is everything there?" not in office.said_in("CGENERAL")
    office.wait(DAY)
    assert "Delivered, says the carrier" in ask(office, thread)


def test_an_order_that_changes_under_an_answer_is_read_again(office, monkeypatch):
    thread = office.buy()
    ask(office, thread)
    earlier, merchant = office.messages()[-1]["ts"], office.zinc
    report = merchant.report

    def moves_on(order):
        monkeypatch.undo()
        stale = report(order)
        office.post("clock", advance_seconds=DAY, run=False)
        return stale

    monkeypatch.setattr(merchant, "report", moves_on)
    office.reply(thread, WHERE, run=False)
    office.jobs.run(only="inbox")
    office.jobs.run(only="answer")
    office.jobs.run()
    answers = [one for one in office.messages() if "Read from Zinc" in words(one)]
    assert [one["ts"] == earlier for one in answers] == [True, False]
    assert ["*Outdated.*" in words(one) for one in answers] == [True, False]
    assert "in transit" in words(answers[1]) and "earlier answer is outdated" in words(answers[1])


def test_a_question_in_chinese_is_answered_in_chinese(office):
    thread = office.buy()
    office.wait(DAY)
    answer = ask(office, thread, "我的快递到哪了？")
    assert "运输中" in answer and "已送达" not in answer
    office.command("订单")
    assert "运输中" in office.told()


@pytest.mark.parametrize("stranger", ["UBYSTANDER", "UAPPROVER"])
def test_a_stranger_learns_nothing(office, stranger):
    thread = office.buy()
    office.wait(DAY)
    before = len(office.messages())
    office.reply(thread, WHERE, stranger)
    for action in ("track", "received", "start_return", "report_problem"):
        office.click(action, stranger)
    replies = office.messages()[before + 1 :]
    assert [one["ephemeral_to"] for one in replies] == [stranger] * 5
    assert {words(one) for one in replies} == {catalogue("en")["after_refused.not_yours"]}
    office.command("orders", stranger)
    assert office.told(stranger) == "You have no open orders."


def test_several_orders_are_listed_privately_for_those_who_may_see_them(office):
    office.buy()
    office.fund(CHAIR)
    office.click("approve", "UAPPROVER")
    office.click("pay")
    office.wallet()
    office.wait(3, times=3)
    pens, chair = (purchase.id for purchase in office.purchases())
    for person, seen in (("UFINANCE", [True, True]), ("UAPPROVER", [False, True])):
        office.command("orders", person)
        assert [one in office.told(person) for one in (pens, chair)] == seen
    for place in ({"dm": True}, {}):
        office.say(WHERE, **place)
        listed = office.messages()[-1]
        assert listed["ephemeral_to"] or listed["channel"] == "DUREQUESTER"
        assert pens in words(listed) and chair in words(listed) and "track" in buttons(listed)
    office.click("track", on=listed)
    assert "Not shipped yet" in office.told()


def test_polling_backs_off_and_stops_when_the_purchase_is_closed(open_office):
    office = open_office(jobs={"longest_poll_seconds": 6 * HOUR})
    thread = office.buy()
    office.wait(3 * DAY)
    before = order_reads(office)
    office.wait(HOUR, times=13)
    assert order_reads(office) - before == 2

    office.wait(31 * DAY)
    before = order_reads(office)
    office.wait(DAY, times=2)
    office.command("orders")
    assert order_reads(office) == before and "no open orders" in office.told()
    assert "Delivered" in ask(office, thread)


def test_a_webhook_is_verified_and_only_prompts_a_read(open_office, monkeypatch):
    monkeypatch.setenv("EARMARK_ZINC_WEBHOOK_SECRET", "zn_whsec_test")
    office = open_office(jobs={"longest_poll_seconds": 6 * HOUR})
    office.buy()
    office.wait(HOUR)
    url = office.events_url.replace("slack/events", "zinc/webhook")
    event = json.dumps({"event": "order.cancelled", "order_id": office.purchase().order_id})

    def send(body, secret):
        signature = hmac.new(secret, body.encode(), "sha256").hexdigest()
        before = order_reads(office)
        reply = httpx.post(url, content=body, headers={"X-Webhook-Signature": signature})
        office.jobs.run()
        return reply.status_code, order_reads(office) - before

    assert send(event, b"another") == (401, 0)
    assert send("[]", b"zn_whsec_test") == (400, 0)
    assert send('{"order_id": "other"}', b"zn_whsec_test") == (204, 0)
    assert send(event, b"zn_whsec_test") == (204, 1)
    assert office.purchase().state == "settled"


def test_with_no_secret_there_is_no_webhook_route(office):
    assert httpx.post(office.events_url.replace("slack/events", "zinc/webhook")).status_code == 404
