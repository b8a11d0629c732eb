"""Spend at any vendor, a subscription's term and periods, and each way to overstep them."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import time_machine

from ledger.books import accounts, bookings, budgets
from ledger.journal.entry import SYSTEM
from ledger.purchase import approvals, authorization
from ledger.purchase.authorization import Authorization
from ledger.values.canonical import now
from ledger.values.cart import Order, Payee
from ledger.values.intent import Step
from ledger.values.terms import Citation, Term
from payments import gate
from tests.support.ledger_office import BOTH, REQUEST, intent, pens

START = datetime(2030, 1, 31, tzinfo=UTC)
# The second period runs from 28 February to 31 March.
TODAY = datetime(2030, 3, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
INVOICE = "cd" * 32
BY_EARMARK = (Step(stage=1, any_of=(SYSTEM,)),)
VENDOR = {
    "merchant": "Figma",
    "payee": Payee(id="figma"),
    "route": "vendor",
    "rail": "buyer",
    "basis": "described",
    "lines": (pens(title="A seat", unit_price=1500),),
    "budget": "general",
    "approvers": BOTH,
    **{"address": "", "address_label": "", "shipping": 0, "fee": 0, "ceiling": 1500},
}


def at(moment=TODAY):
    return time_machine.travel(moment, tick=False)


def monthly(**changes):
    terms = {"every": "month", "periods": 12, "amount": 1500, "starts": START, "automatic": False}
    return Term(**terms | changes)


def approved(office, purchase, steps=None, **changes):
    """An intent with its first `steps` steps filled, or all of them."""
    made = intent(**VENDOR | {"purchase": purchase} | changes)
    office.do(approvals.propose, made)
    for step in made.approvers[:steps]:
        office.approve(made.digest(), step.any_of[0], purchase)
    return made


def subscription(office, purchase, **changes):
    return approved(office, purchase, **{"term": monthly(), "ceiling": 18000} | changes)


def period(office, term, /, number=1, cited=(), **changes):
    named = {"purchase": term.purchase, "intent_hash": term.digest(), "period": number}
    cites = Citation(**named | dict(cited))
    own = {"purchase": cites.citing_purchase, "cites": cites, "approvers": BY_EARMARK}
    return approved(office, **own | changes)


def instruction(made, **changes):
    same = ("merchant", "payee", "lines", "currency", "address", "shipping", "fee", "document")
    fields = {name: getattr(made, name) for name in same}
    return Order(**fields | {"tax": None, "charge": made.ceiling} | changes)


def release(office, made, **changes):
    return office.do(
        gate.release, made.purchase, made.digest(), instruction(made, **changes), REQUEST
    )


def forge(office, made, send_by=None, **changes):
    """The release that a faulty gate would sign. Returns its number."""
    order, send_by = instruction(made, **changes), send_by or made.expires_at
    terms = (order.digest(), order.charge, order.currency, send_by, REQUEST)
    forged = Authorization(made.purchase, made.digest(), *terms)
    office.do(authorization.claim, forged)
    data = authorization.terms(office.journal, forged) | {"order": order.as_json()}
    return office.append("authorization.released", data, purchase=made.purchase).seq


def pay(office, made, amount=1500, actor="UBUYER", source=accounts.BY_HAND, taker=None):
    """From the release to the settlement, on a person's word."""
    assert office.redeem(release(office, made))
    name = made.purchase
    office.append("task.taken", {"intent_hash": made.digest()}, (), name, actor=taker or actor)
    stated = {"paid_on": str(now().date()), "paid_to": made.merchant}
    paid = {"amount": amount, "currency": made.currency, "source": source, "reference": "wire 7"}
    office.do(bookings.charge, name, **paid, actor=actor, stated=stated)
    office.do(bookings.settle, name, total=amount, fee=0, parts={})


@dataclass
class Overstep:
    """`make` takes an office and an unused id, and gives the intent that must not be released."""

    make: object
    # Part of what the audit says.
    finding: str
    reasons: tuple[str, ...] = ("outside_term",)
    order: dict = field(default_factory=dict)


def _period(of=(), **changes):
    def make(office, name):
        return period(office, subscription(office, name, **dict(of)), **changes)

    return make


def _after(change):
    def make(office, name):
        made = period(office, subscription(office, name))
        change(office, name)
        return made

    return make


def _paid_under_an_earlier_revision(office, name):
    assert release(office, period(office, subscription(office, name))).amount == 1500
    later = monthly(starts=datetime(2030, 2, 28, tzinfo=UTC), amount=1800)
    return period(office, subscription(office, name, revision=2, term=later), 0)


def _limited(office, name):
    limit = {"amount": 100, "currency": "USD", "period": "month", "owner": "UOWNER"}
    office.do(budgets.set_budget, budgets.Budget(name=name, time_zone="UTC", **limit), "UFINANCE")
    return period(office, subscription(office, name, budget=name, period="2030-03"), budget=name)


def _edited(nonce):
    """Between them, the new revision's hash is once above and once below the cited one."""

    def make(office, name):
        fields = VENDOR | {"purchase": name, "term": monthly(), "ceiling": 18000}
        ranked = sorted("abc", key=lambda one: intent(**fields, nonce=one).digest())
        made = period(office, subscription(office, name, nonce=ranked[1]))
        subscription(office, name, nonce=ranked[nonce])
        return made

    return make


OTHER, GONE, UNAPPROVED = "another payee, currency", "not in force", "had not fully approved"
OVERSTEPS = {
    "payee": Overstep(_period(payee=Payee(id="other")), OTHER),
    "payee's account": Overstep(_period(payee=Payee(id="figma", account="2")), OTHER),
    "merchant": Overstep(_period(merchant="Other"), OTHER),
    "currency": Overstep(_period(currency="EUR"), OTHER),
    "budget": Overstep(_period(budget="other"), OTHER),
    "requester": Overstep(_period(requester="UOTHER"), OTHER),
    "rail": Overstep(_period(rail="own_money"), OTHER),
    "route": Overstep(_period(route="zinc"), OTHER),
    "route, the other way": Overstep(_period(route="shop"), OTHER),
    "address": Overstep(_period(address="ab"), OTHER),
    "workspace": Overstep(_period(workspace="T2"), OTHER),
    "no limit": Overstep(_limited, "outside its budget's limit"),
    "amount": Overstep(_period(ceiling=1501), "more than its term allows"),
    "period over": Overstep(_period(number=0), "not under way"),
    "period to come": Overstep(_period(number=2), "not under way"),
    "term over": Overstep(_period({"term": monthly(periods=1)}), "after the end"),
    "another id": Overstep(_period(purchase="PSECOND"), "may pay"),
    "paid under an earlier revision": Overstep(_paid_under_an_earlier_revision, "was released for"),
    "term cancelled": Overstep(_after(lambda office, name: office.end(name)), GONE),
    "term withdrawn": Overstep(
        _after(lambda office, name: office.do(approvals.supersede, name, "UREQUESTER")), GONE
    ),
    "term edited": Overstep(_edited(0), GONE),
    "term edited, the other way": Overstep(_edited(2), GONE),
    "unknown term": Overstep(_period(cited={"purchase": "PNOWHERE"}), GONE),
    "not a term": Overstep(_period({"term": None}), GONE),
    "term half approved": Overstep(_period({"steps": 1}), UNAPPROVED),
    "term approved by Earmark": Overstep(_period({"approvers": BY_EARMARK}), UNAPPROVED),
    "term itself": Overstep(subscription, "it is a term"),
    "period with a term of its own": Overstep(_period(term=monthly()), "it is a term"),
    "no citation": Overstep(
        lambda office, name: approved(office, name, approvers=BY_EARMARK), "citing no term"
    ),
    **{
        f"document {had and had[0]} to {has and has[0]}": Overstep(
            lambda office, name, basis=basis, had=had: approved(
                office, name, basis=basis, document=had
            ),
            "without the document",
            ("document_changed",),
            {"document": has},
        )
        for basis, had, has in (
            ("document", INVOICE, "ab" * 32),
            ("document", INVOICE, "ef" * 32),
            ("document", INVOICE, None),
            ("document", None, None),
            ("described", None, INVOICE),
        )
    },
    "instruction's payee": Overstep(
        approved, "another payee than", ("payee_changed",), {"payee": Payee(id="other")}
    ),
}
