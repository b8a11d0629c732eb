"""Closing the month from Slack."""

import base64
import json
from datetime import UTC, datetime, timedelta

import pytest

from bot.runtime.jobs import Job
from bot.slack.scopes import OPTIONAL, SCOPES
from ledger.books import budgets
from ledger.values.canonical import now
from tests.bot.finance.closing.books import LUNCH, by_hand
from tests.support.ledger_office import Office as Books
from tests.support.office import PENS, buttons

FINANCE = "UFINANCE"
SCAN = {"name": "scan.pdf", "content_base64": base64.b64encode(b"%PDF-1.7").decode()}


@pytest.fixture
def books(office):
    return Books(office.store.journal)


def files(office, user):
    return [file for message in office.direct(user) for file in message["files"]]


def download(office, user):
    return office.http.get(files(office, user)[-1]["url"]).content


def ask(office, text, user=FINANCE):
    office.command(text, user)
    return office.told(user)


def reported(office, user, words=""):
    office.command(f"report json {words}", user)
    return {row["id"] for row in json.loads(download(office, user))["purchases"]}


def test_each_person_gets_a_report_of_what_is_theirs_to_see(office, books):
    owned = {"currency": "USD", "period": "year", "time_zone": "UTC", "owner": "UBYSTANDER"}
    books.do(budgets.set_budget, budgets.Budget(name="Events", amount=10**5, **owned), FINANCE)
    books.buy("POWN")
    books.buy("PEVENT", budget="Events", period=str(now().year))
    by_hand(books, requester="UAPPROVER", paid_by=None)
    assert reported(office, FINANCE, "by person") == {"POWN", "PEVENT", LUNCH}
    assert "$84.36 spent" in office.told(FINANCE) and "<@UAPPROVER>: $40.00" in office.told(FINANCE)
    assert reported(office, FINANCE, "<@UAPPROVER>") == {LUNCH}
    assert reported(office, "UBYSTANDER") == {"PEVENT"}
    assert reported(office, "UREQUESTER") == {"POWN", "PEVENT"}
    assert reported(office, "UREQUESTER", "person <@UAPPROVER>") == set()
    assert not any(m["channel"] == "CGENERAL" and not m["ephemeral_to"] for m in office.messages())

    assert "could not read that as a report" in ask(office, "report 2030-13")
    assert "全部期间" in ask(office, "报表")
    assert files(office, FINANCE)[-1]["name"].endswith(".html")
    assert "Only people on finance's list" in ask(office, "report xero", "UREQUESTER")
    office.command("export", FINANCE)
    office.click("export_jsonl", FINANCE)
    assert json.loads(download(office, FINANCE).splitlines()[-1])["entry"]["purchase"] == LUNCH
    office.command("export beancount", FINANCE)
    assert b"PEVENT" in download(office, FINANCE)
    office.command("report covers, 10")
    assert office.purchase().draft.wants[0].name == "report covers"


def test_without_the_file_scopes_the_figures_come_with_what_to_do(office, books):
    office.sandbox.slack.scopes = SCOPES.keys() - set(OPTIONAL)
    by_hand(books)
    told = ask(office, "report")
    assert "$40.00 spent" in told and "reinstall the app" in told
    office.say(f"receipt {LUNCH}", dm=True, files=[SCAN])
    assert "reinstall the app" in office.told()
    office.say(PENS)
    assert "approve" in buttons(office.card())


def test_reimbursements_are_approved_by_another_and_marked_paid_once(office, books):
    for purchase in ("PONE", "PTWO", "PTHREE"):
        books.buy(purchase)
    by_hand(books, requester=FINANCE, paid_by=FINANCE)
    assert "$66.54 needs another person's approval" in ask(office, "owed", "UREQUESTER")
    assert "owes you nothing" in ask(office, "reimbursements", "UBYSTANDER")
    assert LUNCH not in ask(office, "reimbursements")
    office.click("approve_claim", "UREQUESTER")
    assert "Only finance and the policy's approvers" in office.told()
    listing = office.with_button("approve_claims")
    office.click("approve_claim", FINANCE, on=listing)
    office.click("approve_claims", FINANCE, on=listing)
    assert "approved already or have changed: 1" in office.told(FINANCE)

    office.click("list_reimbursements", FINANCE)
    stale = office.with_button("mark_paid")
    books.refund(18, "goodwill", "PONE")
    office.click("mark_paid", FINANCE, on=stale)
    office.submit(FINANCE)
    assert "amounts have changed" in office.told(FINANCE)
    assert "$66.36 payable" in ask(office, "reimbursements <@UREQUESTER>")
    office.click("mark_paid", "UAPPROVER")
    assert "Only people on finance's list" in office.told("UAPPROVER")
    for _ in range(2):
        office.click("mark_paid", FINANCE, run=False)
        office.submit(FINANCE, run=False, reference="January payroll")
    office.jobs.run()
    assert [one.data["amount"] for one in books.record("PONE").all("reimbursement.paid")] == [2200]
    assert "paid already" in office.told(FINANCE)
    assert "marked $66.36 as paid back to you" in office.told()


def test_a_meal_is_recorded_by_hand_recoded_and_given_its_receipt(office):
    thread = office.say("order me a pizza for lunch from a restaurant nearby")
    meal = office.purchase().id
    assert meal in ask(office, "handed over")
    office.click("bought_by_hand", FINANCE)
    typed = {"merchant": "Slice, 4180 Sandbox Terrace", "paid_by": "requester"}
    errors = office.submit(FINANCE, total="1.200", bought_on="03/04/2026", **typed)["errors"]
    assert set(errors) == {"total", "bought_on"}
    office.submit(FINANCE, total=" $ 24,50", **typed)
    assert "Not gated" in office.told(FINANCE) and office.record().spent == 2450
    assert "No purchase that was handed over" in ask(office, "handed over")

    assert "no purchase" in ask(office, f"show {meal}", "UBYSTANDER")
    office.command(f"recode {meal.lower()}", FINANCE)
    office.click("recode", FINANCE)
    office.submit(FINANCE, budget="Office", purpose="<!channel> team lunch", reason="wrong budget")
    assert "budget: Office" in office.told(FINANCE) and "<!channel>" not in office.told(FINANCE)
    assert office.record().coding.period is not None

    assert meal in ask(office, "missing receipts") and meal in ask(office, "receipts", "UREQUESTER")
    assert meal not in ask(office, "receipts", "UBYSTANDER")
    office.reply(thread, "receipt", "UBYSTANDER", files=[SCAN])
    assert "Only the requester and finance" in office.told("UBYSTANDER")
    office.reply(thread, "here's the receipt", files=[SCAN], deliveries=2)
    assert "No receipt is missing" in ask(office, "receipts")
    office.command(f"show {meal}", FINANCE)
    office.click("get_receipts", FINANCE)
    assert download(office, FINANCE) == b"%PDF-1.7"
    office.click("get_evidence", FINANCE)
    assert b"Not gated" in download(office, FINANCE)
    kinds = ["purchase.bought_by_hand", "purchase.recoded", "receipt.attached"]
    assert office.entry_types() == kinds


def test_the_digest_comes_on_the_first_and_only_once(office, books):
    assert "digest" not in {job.kind for job in office.jobs.history}
    by_hand(books)
    zone = office.company.settings.time_zone
    month = now().astimezone(zone).strftime("%Y-%m")
    office.open(finance={"monthly_digest": True}).open()
    ((due, job),) = (one for one in office.jobs.waiting if one[1].kind == "digest")
    local = (datetime.fromtimestamp(due, UTC) + timedelta(minutes=1)).astimezone(zone)
    assert (local.day, local.hour) == (1, 8)
    office.post("clock", run=False, advance_seconds=due - now().timestamp() + 60)
    # As if a second replica had asked for it after the queue had forgotten the first.
    office.jobs.waiting.append((0, Job("digest", "", job.token)))
    for kind in ("digest", "finance", "notice"):
        office.jobs.run(only=kind)
    assert [file["name"] for file in files(office, FINANCE)] == [f"earmark-report-{month}.html"]
    assert f"Report for {month}" in office.told(FINANCE) and "$40.00" in office.told(FINANCE)
    assert sum(job.kind == "digest" for _, job in office.jobs.waiting) == 1
