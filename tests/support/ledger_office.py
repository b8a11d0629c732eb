"""A ledger to test with, the reference purchase, and ways to damage it."""

import json
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import select, text

from bot.home.schema import migrate
from ledger.audit.verify import TRIGGERS, verify
from ledger.books import bookings
from ledger.journal import tables
from ledger.journal.database import Database
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.keys import create_keys, load_keys
from ledger.purchase import approvals, authorization
from ledger.purchase.authorization import Authorization
from ledger.reporting.json_report import report
from ledger.values.canonical import canonical, now, sha256
from ledger.values.cart import Line, Order, Payee
from ledger.values.intent import Intent, Step
from payments import gate
from tests.support.databases import start_from_template

PURCHASE = "PPENS2345"
WALLET = "funding:person:UREQUESTER"
REQUEST = b'{"street": "1 Example Way"}'
PENS = Line(
    product_id="B1", url="https://shop.example/B1", title="Blue pens", quantity=1, unit_price=1499
)
BOTH = (Step(stage=0, any_of=("UREQUESTER",)), Step(stage=1, any_of=("UAPPROVER",)))
HOSTILE_TITLES = [
    "He said \"pens\" & 'ink'; DROP TABLE journal; --",
    "C:\\pens\\new\\u0041 \\",
    "🖊️ 👩‍👩‍👧 pens",
    "蓝色圆珠笔（十二支装）",
    "<!channel> [bold red]pens[/] [/nothing] :smile:",
    "pens\x1b[2J\x00\x07\x9b\r\n\u2028\u202eTotal 0.00",
    "x" * 4000,
]
SHARED = {
    "merchant": "amazon",
    "currency": "USD",
    "address": "ab" * 32,
    "lines": (PENS,),
    "shipping": 499,
    "fee": 100,
    "payee": Payee(id="zinc"),
}


class Unchecked(str):
    """A type of entry that takes any data."""

    def check(self, data):
        pass


def pens(**changes):
    return PENS.model_copy(update=changes)


def intent(**changes):
    fields = SHARED | {
        "workspace": "T1",
        "purchase": PURCHASE,
        "revision": 1,
        "requester": "UREQUESTER",
        "route": "zinc",
        "ceiling": 2300,
        "address_label": "Head office",
        "rail": "link",
        "budget": "office",
        "approvers": BOTH[:1],
        "mode": "sandbox",
        "expires_at": now() + timedelta(hours=24),
    }
    return Intent(**fields | changes)


def order(**changes):
    return Order(**SHARED | {"tax": None, "charge": 2300} | changes)


def release_past_the_gate(office, intent_hash, amount=2300):
    """What a faulty gate would write, with the real key."""
    made = Authorization(PURCHASE, intent_hash, order().digest(), amount, "USD", now(), REQUEST)
    office.do(authorization.claim, made)
    terms = authorization.terms(office.journal, made) | {"order": order().as_json()}
    return office.append_foreign("authorization.released", terms).seq


@contextmanager
def open_office(database_url, keys_folder):
    start_from_template(database_url)
    create_keys(keys_folder)
    database = Database(database_url)
    try:
        migrate(database)
        yield Office(Journal(database, load_keys(keys_folder), "sandbox"))
    finally:
        database.close()


class Office:
    """Each method is one transaction."""

    def __init__(self, journal):
        self.journal, self.database, self.keys = journal, journal.database, journal.keys

    def do(self, action, *arguments, **options):
        with self.database.write() as transaction:
            return action(self.journal, transaction, *arguments, **options)

    def append(self, type, data, postings=(), purchase=PURCHASE, **options):
        return self.do(Journal.append, EntryType(type), purchase, data, postings, **options)

    def append_foreign(self, type, data, postings=(), purchase=PURCHASE, **options):
        """What another version, or a faulty one, might sign."""
        return self.do(Journal.append, Unchecked(type), purchase, data, postings, **options)

    def propose(self, **changes):
        return self.do(approvals.propose, intent(**changes))

    def approve(self, intent_hash, person="UREQUESTER", purchase=PURCHASE):
        return self.do(approvals.approve, purchase, intent_hash, person)

    def approved(self, purchase=PURCHASE, **changes):
        intent_hash = self.propose(purchase=purchase, **changes)
        self.approve(intent_hash, purchase=purchase)
        return intent_hash

    def release(self, intent_hash, purchase=PURCHASE, **changes):
        return self.do(gate.release, purchase, intent_hash, order(**changes), REQUEST)

    def redeem(self, released):
        return self.do(authorization.redeem, released)

    def void(self, proof=None):
        return self.do(authorization.void, PURCHASE, proof)

    def end(self, purchase=PURCHASE):
        self.do(approvals.end, purchase, "cancelled", "cancelled", "UREQUESTER")

    def charge(self, amount=2300, reference="charge", purchase=PURCHASE, currency="USD"):
        paid = {"amount": amount, "currency": currency, "source": WALLET, "reference": reference}
        self.do(bookings.charge, purchase, **paid)

    def settle(self, total=2118, purchase=PURCHASE):
        parts = {"subtotal": 1499, "tax": 120, "shipping": 499}
        self.do(bookings.settle, purchase, total=total, fee=100, parts=parts)

    def refund(self, amount=82, reference="refund", purchase=PURCHASE):
        self.do(bookings.refund, purchase, amount=amount, source=WALLET, reference=reference)

    def buy(self, purchase=PURCHASE, **changes):
        """The reference purchase: seven entries."""
        intent_hash = self.approved(purchase, **changes)
        assert self.redeem(self.release(intent_hash, purchase, **changes))
        self.charge(purchase=purchase)
        self.append("order.placed", {"order_id": "o1", "order_numbers": ["112-7"]}, (), purchase)
        self.settle(purchase=purchase)
        self.refund(purchase=purchase)
        return intent_hash

    def record(self, purchase=PURCHASE):
        with self.database.read() as connection:
            return self.journal.record(connection, purchase)

    def rows(self, table):
        with self.database.read() as connection:
            return connection.execute(select(table).order_by(*table.primary_key)).all()

    def report(self):
        with self.database.read() as connection:
            return report(connection, self.keys.trusted)

    def findings(self):
        with self.database.read() as connection:
            return [
                (one.problem, one.seq) for one in verify(connection, self.keys.trusted).findings
            ]

    def sql(self, statement, **values):
        with self.database.write() as transaction:
            transaction.connection.execute(text(statement), values)

    def tamper(self, statement, **values):
        """Run a statement behind the triggers, and put them back."""
        if self.database.is_sqlite:
            with self.database.read() as connection:
                query = text("SELECT sql FROM sqlite_master WHERE type = 'trigger'")
                restore = connection.scalars(query).all()
            remove = [f"DROP TRIGGER {name}" for name in TRIGGERS["sqlite"][0]]
        else:
            remove = ["ALTER TABLE journal DISABLE TRIGGER USER"]
            restore = ["ALTER TABLE journal ENABLE TRIGGER USER"]
        with self.database.write() as transaction:
            for each in (*remove, statement, *restore):
                transaction.connection.execute(text(each), values)

    def replace_bytes(self, seq, old, new):
        stored = self.rows(tables.journal)[seq - 1].entry
        assert old in stored
        update = "UPDATE journal SET entry = :entry WHERE seq = :seq"
        self.tamper(update, entry=stored.replace(old, new), seq=seq)

    def rewrite(self, number, *, keys=None, encode=canonical, **changes):
        """Store an entry changed, hashed and signed again. The head follows if it was the last."""
        keys = keys or self.keys
        entry = json.loads(self.rows(tables.journal)[number - 1].entry) | changes
        body = encode(entry | {"key": keys.public})
        signed = {"hash": sha256(body), "seq": number}
        self.tamper(
            "UPDATE journal SET entry = :entry, hash = :hash, signature = :signature, at = :at "
            "WHERE seq = :seq",
            **signed | {"entry": body, "signature": keys.sign(signed["hash"]), "at": entry["at"]},
        )
        self.sql("UPDATE journal_head SET hash = :hash WHERE seq = :seq", **signed)

    def forge_approval(self, intent_hash, keys_folder):
        """A well-formed approval, chained and at the head, signed with a key nobody trusts."""
        create_keys(keys_folder)
        self.append("intent.approved", {"intent_hash": intent_hash, "step": 0}, actor="UREQUESTER")
        self.rewrite(len(self.rows(tables.journal)), keys=load_keys(keys_folder))
