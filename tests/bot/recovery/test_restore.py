"""A backup is made, life goes on, and the backup is restored. Nothing may be paid twice."""

import pytest

from ledger.books import reimbursements
from ledger.purchase import authorization
from tests.bot.recovery.commands import earmark, open_exceptions, reconciled
from tests.support.office import COMPANY_CHAIR, PENS, Crash, words
from tests.support.spending import FINANCE, approved, mark_paid, task


def resume(office):
    earmark(office.home.folder, "resume")
    office.wait(61)


def finance_heard(office):
    return office.said_in(office.company.settings.finance.channel)


def forgotten(office):
    found = open_exceptions(office.home.folder)
    return [one for one in found if one["kind"] == "forgotten_payment"]


def test_a_stored_click_is_not_replayed_and_its_cart_is_not_paid_again(office, backup, restored):
    office.say(PENS)
    card = office.card()
    office.click("approve", run=False)
    file = backup(office)
    office.jobs.run()
    office.wallet()
    office.wait(3, times=2)

    office = restored(office, file)
    resume(office)
    office.click("approve", on=card)
    assert [one.state for one in office.purchases()] == ["cancelled"]
    assert "Already paid" in words(office.card())
    assert len(office.world()["charges"]) == len(office.world()["wallet_requests"]) == 1
    assert [one["evidence"]["amount"] for one in forgotten(office)] == [2218]
    assert "Payments that it forgot: 1" in finance_heard(office)
    assert "did not act on your last" in office.said_in("DUREQUESTER")


def test_finance_books_a_forgotten_wallet_payment_and_its_owner_is_owed(office, backup, restored):
    office.say(PENS)
    file = backup(office)
    office.click("approve")
    office.wallet()
    office.wait(5, times=2)
    office.buy("a stapler, up to $40")

    office = restored(office, file)
    home = office.home.folder
    assert "don't order it again" in office.said_in("DUREQUESTER")
    assert not reconciled(home)["agrees"]
    paid = [one["amount"] - one["refunded"] for one in office.world()["charges"]]
    for one in forgotten(office):
        total = one["evidence"]["amount"] / 100
        resolve = ("exceptions", "resolve", one["id"], "--by", "UFINANCE", "--reason", "it came")
        earmark(home, *resolve, "--total", total)
    with office.store.database.read() as connection:
        [owed] = reimbursements.statements(connection, office.store.journal.keys.trusted)
    assert (len(paid), owed.person, owed.owed) == (2, "UREQUESTER", sum(paid))
    assert reconciled(home)["counts"]["matches"] == 2
    assert "22.18" in earmark(home, "ledger", "report")


def test_company_money_is_booked_once_and_a_second_approver_is_warned(
    postgres_url, office, backup, restored
):
    office.fund(COMPANY_CHAIR)
    file = backup(office)
    office.click("approve", "UAPPROVER")
    office.wait(5, times=2)

    office = restored(office, file, postgres_url)
    resume(office)
    assert [one["evidence"]["amount"] for one in forgotten(office)] == [20512]
    [line] = reconciled(office.home.folder)["lines"]
    assert (line["result"], line["ledger"]["amount"]) == ("matches", 20512)
    assert "205.12" in earmark(office.home.folder, "ledger", "export", "--format", "beancount")
    office.click("quote_again")
    office.click("approve")
    assert "This was paid already" in words(office.direct("UAPPROVER")[-1])
    assert len(office.world()["orders"]) == 1


@pytest.mark.parametrize("was_sent", [True, False])
def test_a_release_that_was_unsent_in_the_backup_is_only_asked_about(
    office, backup, restored, monkeypatch, was_sent
):
    def die(*_):
        raise Crash

    office.fund()
    with monkeypatch.context() as patched, pytest.raises(Crash):
        patched.setattr(authorization, "redeem", die)
        office.wallet()
    assert office.purchase().state == "submitting"
    file = backup(office)
    if was_sent:
        office.wait(5, times=2)

    office = restored(office, file)
    resume(office)
    office.wait(300)
    assert office.purchase().state == ("settled" if was_sent else "failed")
    assert len(office.world()["charges"]) == was_sent
    assert (office.record().spent, forgotten(office)) == (2218 * was_sent, [])


def test_an_unpaid_cart_needs_a_fresh_approval_and_is_then_paid_once(office, backup, restored):
    office.fund()
    office.wallet(run=False)
    old_card = office.card()
    office = restored(office, backup(office))
    office.wait(61)
    resume(office)
    assert [one.state for one in office.purchases()] == ["cancelled", "review"]
    assert "show no payment" in words(office.card())
    office.click("approve", on=old_card)
    assert (office.purchase().state, office.world()["charges"]) == ("review", [])
    office.click("approve")
    office.wallet()
    office.wait(5, times=2)
    assert (office.purchase().state, len(office.world()["charges"])) == ("settled", 1)
    assert reconciled(office.home.folder)["agrees"]


def test_an_unread_provider_warns_and_its_late_word_stops_the_new_cart(office, backup, restored):
    office.fund()
    file = backup(office)
    office.wallet()
    office.wait(5, times=2)
    office.fault("link_down")

    office = restored(office, file)
    assert "could not read 1: the Link wallet of UREQUESTER" in finance_heard(office)
    assert [one.state for one in office.purchases()] == ["cancelled"]
    office.click("quote_again")
    assert "may have been paid already" in words(office.card())
    office.fault("link_down", on=False)
    office.wait(61)
    assert [one.state for one in office.purchases()] == ["cancelled", "cancelled"]
    assert "Already paid" in words(office.card())


def test_a_standing_order_skips_the_turn_that_fell_after_the_backup(office, backup, restored):
    office.say("every monday at 9am a box of blue ballpoint pens")
    file = backup(office)
    office.wait(7 * 86400)
    assert [one.state for one in office.purchases()] == ["review"]

    office = restored(office, file)
    assert office.purchases() == []
    assert "skipped your standing order" in office.said_in("DUREQUESTER")
    office.wait(7 * 86400)
    assert [one.state for one in office.purchases()] == ["review"]


def test_a_task_that_was_taken_is_unknown_and_says_to_pay_nothing(office, backup, restored):
    approved(office)
    mark_paid(office, FINANCE, amount="100", part="deposit")
    file = backup(office)
    mark_paid(office, FINANCE)

    office = restored(office, file)
    assert office.exceptions() == ["task_unanswered"]
    assert "Was Pipe Works paid" in words(task(office, FINANCE))
