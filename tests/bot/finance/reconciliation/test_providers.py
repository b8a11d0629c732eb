"""`earmark ledger reconcile` against the stand-ins, whose lists come one row a page."""

from types import SimpleNamespace

import httpx
import pytest

from bot.home.folder import Home
from ledger.books import bookings
from ledger.values.canonical import now
from payments.rail import RailUnavailable
from payments.rails.link.client import LinkClient
from sandbox.issuing.wire import NewCard
from tests.bot.recovery.commands import (
    earmark,
    open_exceptions,
    reconciled,
    refusal,
    run,
    small_home,
)
from tests.support.issuing_office import checked_card_office
from tests.support.office import COMPANY_CHAIR


def summary(found):
    def amount(side):
        return side and side["amount"]

    lines = found["lines"]
    return [(one["result"], amount(one["ledger"]), amount(one["theirs"])) for one in lines]


def test_wallet_and_balance_are_compared_and_nothing_changes(office, tmp_path):
    home = office.home.folder
    office.buy()
    pens = office.purchase().id
    office.fault("stays_pending")
    for _ in range(2):
        office.fund(COMPANY_CHAIR)
        office.click("approve", "UAPPROVER")
    assert reconciled(home, "--provider", "zinc")["counts"]["under_way"] == 2
    office.fault("stays_pending", on=False)
    office.wait(5, times=2)
    office.fault("zinc_short_pages")
    before = run(home, "ledger", "export").stdout
    found = reconciled(home)
    assert summary(found) == [("matches", n, n) for n in (2300, -82, 20512, 20512)]
    assert reconciled(home, "--period", "2020-01")["lines"] == []

    file = tmp_path / "bank.csv"
    file.write_text(
        f"Date,Memo,Amount\n{now():%F},LINK* ZINC,-23\n{now():%F},[b]\x1b[2JCAFE,0.82\n"
    )
    from_bank = reconciled(home, "--statement", file, "--account", "<@UREQUESTER>")
    assert ("matches", 2300, 2300) in summary(from_bank)
    assert ("only_theirs", None, -82) in summary(from_bank)
    table = run(home, "ledger", "reconcile", "--statement", file).stdout
    assert "[b] [2JCAFE" in table and max(map(len, table.splitlines())) <= 80
    elsewhere = run(home, "ledger", "reconcile", "--statement", file, "--to", "2020").stdout
    assert f"runs from {now():%F}" in elsewhere and "nothing to compare" in elsewhere
    assert run(home, "ledger", "export").stdout == before

    office.fault("zinc_later_pages_fail")
    office.fault("link_down")
    found = reconciled(home)
    assert (found["agrees"], found["lines"], len(found["unread"])) == (False, [], 2)
    assert "Could not read Zinc's account" in run(home, "ledger", "reconcile").stdout

    office.fault("link_down", on=False)
    with office.store.database.write() as transaction:
        where, source = (office.store.journal, transaction, pens), "funding:person:UREQUESTER"
        bookings.refund(*where, amount=100, source=source, reference="by mistake")
    differs, _ = summary(reconciled(home, "--provider", "link"))
    assert differs == ("differs", -182, -82)


def test_cards_are_compared_and_unassigned_money_is_resolved(tmp_path):
    home = Home(tmp_path)
    with checked_card_office(home.database_url(), tmp_path) as cards:
        stripe, folder = cards.stripe, home.folder
        secrets = {
            "stripe_api_key": stripe.api_key,
            "stripe_authorization_secret": stripe.webhooks.authorization_secret,
            "stripe_webhook_secret": stripe.webhooks.webhook_secret,
        }
        issuing = {"cardholder": stripe.cardholder, "api_url": stripe.api_url}
        small_home(folder, secrets, stripe=issuing)
        number = cards.card()
        hold = cards.charge(number)
        cards.fault("issuing_short_pages", True)
        assert summary(reconciled(folder, "--provider", "stripe")) == [("under_way", None, 2118)]
        cards.merchant.capture(hold)
        cards.merchant.refund(number, 300)
        cards.delivered()
        cards.fault("issuing_missed_events", True)
        terms = NewCard(cardholder=stripe.cardholder, currency="usd", type="virtual")
        cards.merchant.force_capture(stripe.account.issue(terms)["id"], 700)
        matching = [("matches", 2118, 2118), ("matches", -300, -300)]
        found = summary(reconciled(folder, "--provider", "stripe"))
        assert found == [("only_theirs", None, 700), *matching]

        cards.rail.reread()
        assert reconciled(folder, "--provider", "stripe")["counts"]["matches"] == 3
        [raised] = [one for one in open_exceptions(folder) if one["purchase"] is None]
        resolve = (
            "exceptions",
            "resolve",
            raised["id"],
            "--by",
            "ufinance",
            "--reason",
            "a test card",
        )
        assert "total" in refusal(folder, *resolve, "--total", "7")
        assert earmark(folder, *resolve) == f"Resolved exception {raised['id']}."
        assert raised not in open_exceptions(folder)

        cards.office.approved("PCASHIER1", rail="pay_link")
        paid = {"amount": 900, "currency": "USD", "source": "funding:person:U1", "reference": "r"}
        cards.office.do(bookings.charge, "PCASHIER1", **paid)
        found = reconciled(folder, "--provider", "link")
        assert (found["lines"], [one["amount"] for one in found["not_checked"]]) == ([], [900])

        cards.fault("issuing_later_pages_fail", True)
        found = reconciled(folder, "--provider", "stripe")
        assert (found["lines"], found["unread"][0]["source"]) == ([], "Stripe Issuing")


@pytest.mark.parametrize("takes_a_cursor", [True, False])
def test_a_paged_history_is_followed_or_said_to_be_incomplete(takes_a_cursor):
    ids = ["lsrq_a", "lsrq_b", "lsrq_c"]

    def answer(request):
        cursor = request.url.params.get("starting_after") if takes_a_cursor else None
        at = ids.index(cursor) + 1 if cursor else 0
        row = {"id": ids[at], "status": "denied", "created_at": "", "updated_at": ""}
        return httpx.Response(200, json={"data": [row], "has_more": at < 2})

    client = LinkClient(SimpleNamespace(access_token=lambda *_: "token"), "http://127.0.0.1", 1)
    client._http._transport, client._http._mounts = httpx.MockTransport(answer), {}
    if takes_a_cursor:
        assert [one.id for one in client.history("U1")] == ids
    else:
        with pytest.raises(RailUnavailable, match="more spend requests"):
            client.history("U1")
