"""The four shops behind one counter: where each is, a card for it, and what it has recorded."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.shops.hosting import hosted
from commerce.address import Address
from commerce.merchants.browser.facts import Recipient, Site
from ledger.values.instruments import Card
from sandbox.server import Sandbox

NAMES = ("oscar", "cartridge", "market", "store")
TEST_CARD = Card("4242424242424242", 12, 2031, "123")
RECIPIENT = Recipient(
    Address(
        label="Office",
        first_name="Front",
        last_name="Desk",
        line1="4180 Sandbox Terrace",
        city="San Francisco",
        state="CA",
        postal_code="94103",
        phone="4156203918",
    ),
    "front.desk@example.com",
)


@dataclass(frozen=True)
class Counter:
    site: Site
    orders: Callable[[], list[dict]]
    # None where the shop is paid by link.
    card: Callable[[], Card] | None
    set_faults: Callable[[Sequence[str]], None] = lambda _: None


@contextmanager
def counter(name: str) -> Iterator[Counter]:
    with tempfile.TemporaryDirectory() as folder:
        opening = _in_sandbox if name in ("market", "store") else _open_source
        yield from opening(name, Path(folder, "login.json"))


def _open_source(name: str, login: Path) -> Iterator[Counter]:
    with hosted(name) as shop:
        login.write_text(json.dumps(shop.storage_state()))
        site = Site(name, shop.url, (shop.host,), login=login)
        yield Counter(site, shop.orders, lambda: TEST_CARD)


def _in_sandbox(name: str, login: Path) -> Iterator[Counter]:
    sandbox = Sandbox()
    shop, faults, by_card = getattr(sandbox, name), sandbox.world.faults, name == "store"
    login.write_text(json.dumps(shop.storage_state()))

    def orders() -> list[dict]:
        return [
            each.summary() | {"street": each.address["line1"] if by_card else each.address.street}
            for each in shop.orders
        ]

    def set_faults(names: Sequence[str]) -> None:
        faults.active.clear()
        # No app is there to answer for an Issuing card, so Stripe's own default decides.
        faults.switch("issuing_question_lost")
        faults.switch("issuing_timeout_approves")
        for each in names:
            faults.switch(f"{name}_{each}")

    def issue_card() -> Card:
        issuing = sandbox.issuing
        terms = {"currency": "usd", "type": "virtual", "status": "active"}
        card = httpx.post(
            f"{issuing.api_url}/v1/issuing/cards",
            headers={"Authorization": f"Bearer {issuing.api_key}"},
            data=terms | {"cardholder": issuing.cardholder},
        ).json()
        hidden = issuing.account.hidden[card["id"]]
        return Card(hidden["number"], card["exp_month"], card["exp_year"], hidden["cvc"])

    payment_hosts = (shop.payment_host,) if by_card else ()
    site = Site(name, shop.url, (shop.host,), payment_hosts, login=login)
    sandbox.start()
    try:
        yield Counter(site, orders, issue_card if by_card else None, set_faults)
    finally:
        sandbox.stop()
