from tests.support.office import REQUESTER, standing, words
from tests.support.spending import (
    APPROVER,
    BUYER,
    DAY,
    FIGMA,
    FINANCE,
    approve,
    approved,
    mark_paid,
    offered,
    press,
    shown,
    task,
)

MONTH = 31 * DAY


def periods(office):
    return [one for one in office.purchases() if one.draft.spend.cites]


def test_one_approval_of_the_terms_total_covers_each_period_once(office):
    office.say(FIGMA)
    term = office.purchase()
    assert "$180.00 a year" in shown(office)
    office.click("approve")
    assert office.purchase().state == "review", "the term's total is above self-approval"
    office.click("approve", APPROVER, on=office.card())

    assert office.record().intent.cites.intent_hash == office.store.record(term.id).intent_hash
    assert standing(office).held == 1_500
    press(office, "take_task")
    assert "Sign up with Figma" in words(task(office))
    mark_paid(office)

    office.wait(MONTH)
    office.open()
    office.wait(1)
    assert len(periods(office)) == 2 and standing(office).held == 1_500
    assert "Send no money" in words(task(office)) and "take_task" not in offered(task(office))
    mark_paid(office)
    assert [one.state for one in periods(office)] == ["settled", "settled"]

    for person, listed in ((REQUESTER, True), (FINANCE, True), (BUYER, False)):
        office.command("subscriptions", person)
        assert (term.id in office.told(person)) == listed


def test_a_higher_price_needs_a_new_approval_and_repeats_no_period(office):
    thread = approved(office, FIGMA)
    term = office.purchases()[0].id
    mark_paid(office)
    office.reply(thread, "make it $20 a month")
    assert office.store.get(term).state == "review"
    card = office.cards()[0]
    for person in (REQUESTER, APPROVER):
        office.click("approve", person, on=card)
    assert len(periods(office)) == 1
    office.wait(MONTH)
    assert [office.store.record(one.id).intent.ceiling for one in periods(office)] == [1500, 2000]


def test_the_owner_is_asked_before_it_renews_and_a_new_term_is_approved_anew(office):
    approved(office, FIGMA + " for 1 month")
    mark_paid(office)
    office.wait(13 * DAY)
    assert "renews" not in office.said_in(f"D{REQUESTER}")
    office.wait(5 * DAY)
    office.click("keep_subscription")
    assert office.purchase().state == "review"
    approve(office)
    office.click("edit", on=office.cards()[0])
    office.submit(amount="20")
    assert "change that one" in office.told() and len(periods(office)) == 1
    office.wait(14 * DAY)
    assert office.purchases()[0].state == "expired" and len(periods(office)) == 2


def test_ending_it_withdraws_an_untaken_period_and_opens_no_more(office):
    approved(office, FIGMA)
    office.click("end_subscription", BUYER)
    assert standing(office).held == 1_500
    office.click("end_subscription")
    assert standing(office).held == 0 and offered(task(office)) == []
    office.wait(MONTH)
    assert [one.state for one in office.purchases()] == ["cancelled", "cancelled"]
    assert office.said_in("CFINANCE").count("Cancel it at the vendor") == 1
