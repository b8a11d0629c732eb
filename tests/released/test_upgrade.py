"""Today's code takes over the released home, or its backup, and finishes what was open."""

import json
import re
from collections import Counter

import httpx
import pytest

from tests.released.people import APPROVER, BYSTANDER, FINANCE, buttons, tag
from tests.released.support import (
    CONTENTS,
    OUTSIDE,
    PORT,
    PURCHASES,
    RELEASED,
    WRITTEN_AT,
    Home,
    eventually,
    released_database,
    saved,
    stand_ins,
)

# A test may have to wait for the other to give up the port.
pytestmark = pytest.mark.timeout(900)

REPORT = ["ledger", "report", "--format", "json"]
VERIFY = ["ledger", "verify", "--checkpoint", RELEASED / "home" / "checkpoints.txt"]
# What each purchase costs in the end, by where it is ordered.
AT_ZINC = {
    **dict.fromkeys(("delivered", "refund_due", "placed", "submitted", "unknown", "sent"), 2218),
    **dict.fromkeys(("released", "funding", "review", "gathering", "in_the_inbox"), 2218),
    "approved": 7075,
    "wrong_goods": 2218,
    "from_balance": 20512,
    "with_approver": 20512,
}
AT_SHOPS = {"shop_card": 1573, "shop_review": 1573, "meal": 3700}
# DBOS keeps these beside Earmark's. A restore queues the jobs anew.
QUEUE_TABLES = re.compile(
    r"workflow_\w+|dbos_migrations|application_versions|durable_object_state|external_objects"
    r"|notifications|operation_outputs|queues|streams"
)


@pytest.fixture
def sandbox(clock):
    """On the port at which the released home knows its web shops."""
    with stand_ins(PORT) as sandbox:
        clock.move_to(WRITTEN_AT)
        yield sandbox


def test_the_home_verifies_with_the_same_figures(home):
    verdict, report = home.unpack().run(VERIFY, REPORT)
    assert "no findings" in verdict
    home.assert_nothing_signed_has_changed()
    assert figures(json.loads(report)) == figures(saved("report.json"))


def test_the_home_goes_on_where_it_stopped(home, sandbox, people, clock):
    home.unpack().connect(sandbox)
    costs = AT_ZINC | AT_SHOPS
    people.do("pay_link")
    [login] = OUTSIDE["link"]["devices"].values()
    assert sandbox.link.confirm_login(BYSTANDER, login["user_code"])
    with home.serving(clock) as server:
        sandbox.slack.deliver_to(f"{server.url}/slack/events")
        people.click_old("approve", "review")
        people.click_old("approve", "shop_review")
        people.click_old("approve", "with_approver", APPROVER)
        people.click_old("pay", "approved")
        people.click_old("deny", "to_deny")
        people.click_old("cancel", "to_cancel")
        people.click_old("quote_again", "expired")
        people.click_old("received", "from_balance")
        finish(home, server, people, costs)
        eventually(lambda: len(people.purchases_in(PURCHASES["expired"]["thread"])) == 2)
        eventually(lambda: len(home.entries("order.received")) == 2)
        assert_what_was_kept_is_there(people)
        assert_the_receipt_is_there(people)

        # Past the last timer that was queued: the digest's, on the first of the next month.
        server.rest()
        server.move_clock(22 * 86400)
        server.rest()
        eventually(lambda: not unfinished_jobs(home))
        eventually(lambda: len(standing_cards(people)) == 1)

    report = audit(home, people, costs)
    for before in saved("report.json")["purchases"]:
        assert report[before["id"]]["intent_hash"] == before["intent_hash"]
    states = [report[PURCHASES[name]["id"]]["state"] for name in ("to_deny", "to_cancel")]
    assert states == ["denied", "cancelled"]
    assert (BYSTANDER,) in home.query("SELECT person FROM wallets")


def test_the_backup_restores_and_goes_on(home, sandbox, people, clock):
    # Long enough for a release that was never sent to be known as such.
    clock.shift(6 * 60)
    keys = RELEASED / "home" / "keys"
    home.run(["restore", RELEASED / "earmark.backup", "--keys", keys], VERIFY)
    home.assert_nothing_signed_has_changed()
    home.connect(sandbox)
    # A restore drops a stored message. It also cancels each unpaid cart and quotes it again, and
    # the web shop's new cart is left unapproved, since the home's test has driven that checkout.
    unbought = ("in_the_inbox", "shop_review")
    costs = {name: cost for name, cost in (AT_ZINC | AT_SHOPS).items() if name not in unbought}
    people.do("pay_link")
    with home.serving(clock) as server:
        sandbox.slack.deliver_to(f"{server.url}/slack/events")
        eventually(lambda: home.entries("restore.checked"))
        people.do("command", FINANCE, text="resume")
        people.click_old("approve", "review")
        unsent = PURCHASES["released"]["id"]
        card = server.until(lambda: "quote_again" in str(card := people.cards()[unsent]) and card)
        people.do("click", ts=card["ts"], action_id="quote_again")
        finish(home, server, people, costs)
        assert_what_was_kept_is_there(people)

    report = audit(home, people, costs)
    for name in ("review", "shop_review"):
        assert report[PURCHASES[name]["id"]]["state"] == "cancelled"
    assert people.purchases_in(PURCHASES["in_the_inbox"]["thread"]) == []


def test_a_backup_holds_every_table(home, tmp_path):
    """The release's held the tables whose modules `backup` happened to import: no receipts."""
    # This adds the tables of any later migration.
    home.unpack().run(["pause"])
    names = home.query("SELECT name FROM sqlite_master WHERE type = 'table'")
    tables = [name for (name,) in names if not QUEUE_TABLES.fullmatch(name)]
    assert "receipts" in tables
    for table in tables:
        home.put_a_row_in_if_empty(table)
    file, restored = tmp_path / "new.backup", Home(tmp_path / "restored")
    # First in a new process, since any command before it would import more.
    restore = ["restore", file, "--keys", home.folder / "keys", "--home", restored.folder]
    home.run(["backup", file], restore)

    rows = {
        table: [set(one.query(f"SELECT * FROM {table}")) for one in (home, restored)]
        for table in tables
    }
    # The restore is itself an entry, which moves the head.
    assert [table for table, (had, has) in rows.items() if not had <= has] == ["journal_head"]
    assert restored.entries("ledger.restored")[0]["data"]["backup_seq"] == len(home.entries())


def figures(report):
    fields = ("id", "state", "intent_hash", "authorized", "held", "spent", "refund_due", "refunded")
    return [[one[name] for name in fields] for one in report["purchases"]]


def finish(home, server, people, costs):
    threads = {PURCHASES[name]["thread"]: name for name in costs}

    def all_are_settled():
        cards = people.say_yes(threads)
        settled = [cards.get(one["purchase"], {}) for one in home.entries("purchase.settled")]
        assert {threads.get(card.get("thread_ts")) for card in settled} == set(costs)
        return True

    def all_refunds_are_booked():
        postings = (one for entry in home.entries() for one in entry["postings"])
        return not sum(one["amount"] for one in postings if one["account"] == "refund_due")

    server.until(all_are_settled)
    server.until(all_refunds_are_booked)


def assert_what_was_kept_is_there(people):
    def told(text):
        return eventually(lambda: any(text in str(one["blocks"]) for one in people.new_messages()))

    people.do("command", text="prefs")
    told("glitter")
    people.click_old("pause_standing")
    told("resume_standing")
    paused = next(one for one in people.new_messages() if "resume_standing" in str(one["blocks"]))
    people.do("click", ts=paused["ts"], action_id="resume_standing")
    told("pause_standing")


def assert_the_receipt_is_there(people):
    """Only in the home: the release's backup left out the receipts' files."""
    people.click_old("get_receipts", "delivered", FINANCE)
    receipt = eventually(lambda: [one for one in people.files() if one["name"].endswith(".pdf")])
    assert httpx.get(receipt[0]["url"]).content == b"%PDF-1.7 the pens' receipt"


def standing_cards(people):
    threads = {one["thread"] for one in PURCHASES.values()}
    return [card for card in people.cards().values() if card["thread_ts"] not in threads]


def unfinished_jobs(home):
    """Those that were queued in the released home, and any that is being tried again."""
    with released_database() as database:
        released = {
            name for (name,) in database.execute("SELECT workflow_uuid FROM workflow_status")
        }
    waiting = home.query(
        "SELECT workflow_uuid, workflow_input.inputs FROM workflow_status"
        " JOIN workflow_input USING (workflow_uuid) WHERE status != 'SUCCESS'"
    )
    jobs = {name: json.loads(inputs)["positionalArgs"][0] for name, inputs in waiting}
    return [job for name, job in jobs.items() if name in released or job.get("failures")]


def audit(home, people, costs):
    """The books against what the outside saw. Returns the report's purchases, by id."""
    reconcile = ["ledger", "reconcile"]
    verdict, _, report = home.run(VERIFY, reconcile, REPORT)
    assert "no findings" in verdict
    home.assert_nothing_signed_has_changed()
    report = {one["id"]: one for one in json.loads(report)["purchases"]}

    bought = {}
    for name, cost in costs.items():
        tries = (report.get(one) for one in people.purchases_in(PURCHASES[name]["thread"]))
        [bought[name]] = [one for one in tries if one and one["state"] == "settled"]
        assert [bought[name][figure] for figure in ("spent", "held", "refund_due")] == [cost, 0, 0]
    # This one was charged, ordered and refunded before the home was written.
    bought["failed"] = report[PURCHASES["failed"]["id"]]

    sandbox, world = people.sandbox, people.get("world")
    orders = sandbox.zinc._fulfilment.orders.values()
    assert Counter(order.request.metadata["purchase"] for order in orders) == {
        one["id"]: 1 for name, one in bought.items() if name not in AT_SHOPS
    }
    at_shops = [cost for name, cost in costs.items() if name in AT_SHOPS]
    assert sorted(one["paid"] for one in world["shop_orders"]) == sorted(at_shops)
    charged = [one for one in sandbox.link.spending.requests.values() if one.charge]
    assert sorted(
        (one.terms.metadata["purchase"], one.charge.amount - one.charge.refunded) for one in charged
    ) == sorted((one["id"], one["spent"]) for one in bought.values() if one["rail"] == "link")
    assert [card["captured"] for card in world["cards"]] == [AT_SHOPS["shop_card"]]

    posted = Counter(map(tag, people.messages()))
    assert [posted[one] for one in CONTENTS["undelivered_notices"]] == [1, 1, 1]
    # The fourth is an answer to "help", which only the approver sees and which has no tag.
    private = [one for one in people.messages() if one["ephemeral_to"] == APPROVER]
    assert sum("new_request" in buttons(one["blocks"]) for one in private) == 1
    return report
