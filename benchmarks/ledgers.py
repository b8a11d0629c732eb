"""Made-up homes with long ledgers that verify, for the other benchmarks.

    python -m benchmarks.ledgers --entries 100000

The entries cover 2024 and 2025. They are written straight to the tables, since the real appends
would take far longer. A home is built once and kept in the temporary folder.
"""

import argparse
import heapq
import random
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import msgspec
from filelock import FileLock
from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

from bot.home.folder import Home
from bot.home.schema import migrate
from ledger.journal import tables
from ledger.journal.database import Database
from ledger.journal.entry import NO_HASH
from ledger.journal.journal import Journal
from ledger.journal.keys import load_keys
from ledger.values.canonical import sha256

CACHE = Path(tempfile.gettempdir()) / "earmark-ledgers-1"
START = datetime(2024, 1, 1, 12, tzinfo=UTC).timestamp()
MINUTE, HOUR, DAY = 60, 3600, 86400
ENTRIES_A_PURCHASE = 7.1
BATCH = 5000
ZONE = "America/New_York"
OFFICE = {"label": "Head office", "first_name": "Front", "last_name": "Desk", "state": "CA"}
OFFICE |= {"line1": "1 Example Way", "city": "Oakland", "postal_code": "94607"}
# Nothing is called: these only let the settings load.
NOWHERE = "http://127.0.0.1:9"
SETTINGS = {
    "mode": "sandbox",
    "time_zone": ZONE,
    "offices": [OFFICE | {"phone": "4156203918"}],
    "link": {"api_url": NOWHERE, "login_url": NOWHERE},
    "zinc": {"url": NOWHERE},
}
TEAMS = ["design", "events", "facilities", "it", "lab", "marketing", "people", "sales", "support"]
BUDGETS = {
    f"{team}-{site}": currency
    for site, currency in (("austin", "USD"), ("boston", "USD"), ("berlin", "EUR"))
    for team in TEAMS
}
OWNERS = {name: f"UOWNER{number:02}" for number, name in enumerate(BUDGETS)}
SHOPS = [f"shop{number}.example" for number in range(30)]
GOODS = [
    ("Blue ballpoint pens, box of 12", 1499, "office"),
    ("Printer paper, 500 sheets", 899, "office"),
    ("Café crème beans, 1 kg", 2150, "food"),
    ("USB-C dock with two displays", 12900, "equipment"),
    ("Mesh office chair", 18900, "furniture"),
    ("白板笔（四色）", 640, "office"),
]
# The RFC 8785 form, for values with ASCII keys and small integers.
encode = msgspec.json.Encoder(order="sorted").encode


def home(entries: int) -> Home:
    """The shared home of this size. Copy it before appending to it."""
    CACHE.mkdir(exist_ok=True)
    folder = CACHE / str(entries)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            build(partial, entries)
            partial.rename(folder)
    with closing(Database(Home(folder).database_url())) as database:
        migrate(database)
    return Home(folder)


def build(folder: Path, entries: int) -> Home:
    made = Home(folder)
    made.write(SETTINGS, {})
    with closing(Database(made.database_url())) as database:
        migrate(database)
        fill(Journal(database, load_keys(made.keys_folder), "sandbox"), entries)
    return made


def fill(journal: Journal, entries: int) -> None:
    """Write exactly this many entries to an empty journal, on either database."""
    public, secret = crypto_sign_seed_keypair(journal.keys.signing.private_bytes_raw())
    key, sealed = public.hex(), journal.keys.seal(b"{}")
    events, balances = islice(_events(entries), entries), Counter()
    seq, previous = 0, NO_HASH

    def signed(rows):
        return [(*row, crypto_sign(bytes.fromhex(row[-1]), secret)[:64].hex()) for row in rows]

    with journal.database.write() as transaction, ThreadPoolExecutor(2) as signers:
        connection, waiting = transaction.connection, []
        marks = ", ".join(["?" if journal.database.is_sqlite else "%s"] * 7)
        insert = (
            "INSERT INTO journal (seq, at, type, purchase, entry, hash, signature) "
            f"VALUES ({marks})"
        )
        while batch := list(islice(events, BATCH)):
            rows, releases = [], []
            for moment, kind, purchase, actor, data, currency, amounts in batch:
                seq, at, postings = seq + 1, _stamp(moment), []
                for account, amount in amounts.items():
                    if amount:
                        balances[account, currency] += amount
                        postings.append(
                            {"account": account, "amount": amount, "currency": currency}
                        )
                entry = {"seq": seq, "prev": previous, "at": at, "type": kind, "key": key}
                entry |= {"purchase": purchase, "actor": actor, "data": data, "postings": postings}
                body = encode(entry)
                previous = sha256(body)
                rows.append((seq, at, kind, purchase, body, previous))
                if kind == "authorization.released":
                    row = {"purchase": purchase, "live_purchase": purchase, "sent_at": at}
                    terms = ("intent_hash", "order_hash", "amount", "currency", "send_by")
                    releases.append(row | {"request": sealed} | {n: data[n] for n in terms})
            waiting.append(signers.submit(signed, rows))
            if len(waiting) > 2:
                connection.exec_driver_sql(insert, waiting.pop(0).result())
            if releases:
                connection.execute(tables.authorizations.insert(), releases)
        for signing in waiting:
            connection.exec_driver_sql(insert, signing.result())
        connection.execute(tables.head.update(), {"seq": seq, "hash": previous})
        if balances:
            sums = [{"account": a, "currency": c, "amount": n} for (a, c), n in balances.items()]
            connection.execute(tables.balances.insert(), sums)


def _events(entries):
    """(moment, type, purchase, actor, data, currency, postings) in time order, without end."""
    for name, currency in BUDGETS.items():
        budget = {"name": name, "amount": 10**7 + entries * 20, "currency": currency}
        budget |= {"period": "month", "time_zone": "UTC", "owner": OWNERS[name], "members": []}
        data = {"budget": budget | {"everyone": True, "account": None}, "from_period": "2024-01"}
        yield START, "budget.set", None, "UFINANCE", data, currency, {}
    chance, due, seq, raised = random.Random(entries), [], len(BUDGETS), {}
    gap_seconds = 725 * DAY * ENTRIES_A_PURCHASE / entries
    people = min(max(entries // 200, 10), 5000)
    for number in range(1, entries):
        moment = START + number * gap_seconds
        while due and due[0][0] <= moment:
            at, _, _, event = heapq.heappop(due)
            seq += 1
            if event[0] == "exception.raised":
                raised[event[1]] = seq
            elif event[0] == "exception.resolved":
                event[3]["exception"] = raised.pop(event[1])
            yield at, *event
        for step, (delay, *event) in enumerate(_purchase(chance, number, moment, people)):
            heapq.heappush(due, (moment + delay, number, step, event))


def _intent(chance, number, moment, people):
    requester = f"UPERSON{chance.randrange(people):04}"
    rail = chance.choice(["link", "link", "zinc_balance", "issuing", "issuing", "pay_link"])
    by_zinc, own = rail in ("link", "zinc_balance"), rail in ("link", "pay_link")
    budget = chance.choice([n for n, c in BUDGETS.items() if c == "USD" or not by_zinc])
    merchant = chance.choice(["amazon", "walmart"] if by_zinc else SHOPS)
    picked = chance.sample(GOODS, chance.choice([1, 1, 1, 2, 3]))
    lines = [
        {"product_id": f"B{price}", "url": f"https://shop.example/B{price}", "title": title}
        | {"variant": None, "condition": "New", "note": None}
        | {"quantity": chance.randint(1, 3), "unit_price": price + chance.randrange(100)}
        for title, price, _ in picked
    ]
    goods = sum(line["quantity"] * line["unit_price"] for line in lines)
    shipping, fee = chance.choice([0, 499, 799]), 100 if by_zinc else 0
    steps = [{"stage": 0, "any_of": [requester]}]
    if goods > 10000:
        steps.append({"stage": 1, "any_of": [OWNERS[budget], "UFINANCE"]})
    return {
        "workspace": "TBENCHMARK",
        "purchase": f"P{number * 2654435761 % 16**8:08X}",
        "revision": 1,
        "requester": requester,
        "merchant": merchant,
        "route": "zinc" if by_zinc else "shop",
        "lines": lines,
        "currency": BUDGETS[budget],
        "shipping": shipping,
        "fee": fee,
        "ceiling": (goods * 11 // 10 + shipping + fee + 199) // 100 * 100,
        "address": "ab" * 32,
        "address_label": "Head office",
        "deliver_by": None,
        "purpose": chance.choice([None, "For the new starters", "Team day"]),
        "rail": rail,
        "payee": {"id": "zinc" if by_zinc else merchant, "account": None},
        "budget": "general" if own else budget,
        "period": None if own else _stamp(moment)[:7],
        "category": picked[0][2],
        "policy": None,
        "approvers": steps,
        "mode": "sandbox",
        "expires_at": _stamp(moment + DAY),
        "nonce": f"{chance.getrandbits(128):032x}",
    }, goods


def _purchase(chance, number, moment, people):
    """One purchase's entries, each with its delay in seconds."""
    intent, goods = _intent(chance, number, moment, people)
    purchase, requester, currency = intent["purchase"], intent["requester"], intent["currency"]
    ceiling, fee, rail = intent["ceiling"], intent["fee"], intent["rail"]
    place = ":".join(filter(None, ("budget", intent["budget"], intent["period"])))
    held, available, spent = f"{place}:held", f"{place}:available", f"{place}:spent"
    source = f"funding:{rail}" if intent["period"] else f"funding:person:{requester}"
    fate = chance.random()

    def entry(delay, kind, data, amounts=None, actor="earmark"):
        return delay, kind, purchase, actor, data, currency, amounts or {}

    def money(amount, what):
        return {"amount": amount, "currency": currency, "reference": f"{what}_{purchase}"}

    def refund(delay, amount, what):
        amounts = {source: amount, "refund_due": -amount}
        return entry(delay, "refund.confirmed", money(amount, what), amounts)

    if chance.random() < 0.08:
        first = {"intent_hash": sha256(encode(intent))}
        yield entry(0, "intent.proposed", first | {"intent": intent}, actor=requester)
        yield entry(20, "intent.superseded", first, actor=requester)
        intent = intent | {"revision": 2}
    named = {"intent_hash": sha256(encode(intent))}
    yield entry(30, "intent.proposed", named | {"intent": intent}, actor=requester)
    if fate < 0.06:
        state = chance.choice(["denied", "cancelled", "expired"])
        yield entry(DAY, "purchase.ended", named | {"state": state, "reason": state})
        return
    for step, approver in enumerate(intent["approvers"]):
        hold = {held: ceiling, available: -ceiling} if approver is intent["approvers"][-1] else {}
        data = named | {"step": step}
        yield entry(MINUTE + step * HOUR, "intent.approved", data, hold, approver["any_of"][0])

    tax = goods * 8 // 100
    total = goods + tax + intent["shipping"]
    cost = total + fee
    charged = ceiling if rail == "link" else cost
    shared = ("merchant", "currency", "address", "lines", "shipping", "fee", "payee")
    order = {name: intent[name] for name in shared}
    order |= {"tax": None, "charge": ceiling, "arrives_by": None}
    terms = {"order": order, "order_hash": sha256(encode(order)), "request_digest": "cd" * 32}
    terms |= {"amount": ceiling, "currency": currency, "send_by": _stamp(moment + 2 * HOUR + 120)}
    yield entry(2 * HOUR, "authorization.released", named | terms)
    paid = {"prepaid": charged, source: -charged}
    yield entry(2 * HOUR + 5, "payment.charged", money(charged, "charge"), paid)
    if fate < 0.08:
        undone = {"refund_due": charged, "prepaid": -charged, held: -ceiling, available: ceiling}
        data = named | {"state": "failed", "reason": "order_failed"}
        yield entry(3 * HOUR, "purchase.ended", data, undone)
        yield refund(3 * DAY, charged, "refund")
        return
    placed = {"order_id": f"order_{purchase}", "order_numbers": [f"112-{number:07}"]}
    yield entry(2 * HOUR + 90, "order.placed", placed)
    parts = {"subtotal": goods, "tax": tax, "shipping": intent["shipping"]}
    settled = {"expense": total, "fees": fee, "refund_due": charged - cost, "prepaid": -charged}
    settled |= {held: -ceiling, spent: cost, available: ceiling - cost}
    data = named | {"total": total, "fee": fee, "parts": parts}
    yield entry(2 * HOUR + 95, "purchase.settled", data, settled)
    if charged > cost and fate < 0.1:
        evidence = {"refund_due": charged - cost, "currency": currency}
        data = {"kind": "refund_overdue", "about": "", "evidence": evidence}
        yield entry(14 * DAY, "exception.raised", data)
        if fate < 0.097:
            yield refund(40 * DAY, charged - cost, "refund")
            yield entry(40 * DAY + 1, "exception.resolved", {"reason": "the refund arrived"})
    elif charged > cost:
        yield refund(chance.choice([3 * HOUR, 2 * DAY, 6 * DAY]), charged - cost, "refund")
    if fate > 0.96:
        back = intent["lines"][0]["unit_price"]
        credit = {"expense": -back, "refund_due": back, spent: -back, available: back}
        yield entry(25 * DAY, "return.credited", money(back, "credit"), credit)
        yield refund(chance.randint(27, 50) * DAY, back, "return")
    elif fate > 0.6:
        yield entry(4 * DAY, "order.received", {"problem": None, "affected": []}, actor=requester)


def _stamp(moment):
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(moment))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=100_000)
    print(home(parser.parse_args().entries).folder)
