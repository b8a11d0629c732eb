"""The providers' side: all that Stripe Issuing, Link and Zinc's account show, page by page."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Literal, cast

from sqlalchemy import select

from bot.finance.reconciliation.lines import Movement
from bot.purchase.desk import Desk
from commerce.merchant import MerchantRefused, MerchantUnavailable
from commerce.merchants.zinc.account import ZincAccount
from commerce.merchants.zinc.orders import order_report
from ledger.books import accounts, zinc_balance
from ledger.values.canonical import Json
from payments.rail import RailUnavailable
from payments.rails.issuing import objects
from payments.rails.issuing.bookings import FUNDING as ISSUING_BALANCE
from payments.rails.issuing.tables import cards
from payments.rails.link.client import LinkClient, SpendRequest
from payments.rails.link.rail import RECEIVED
from payments.rails.link.tables import wallet_requests, wallets

if TYPE_CHECKING:
    from payments.rails.issuing.rail import IssuingRail

Provider = Literal["stripe", "link", "zinc"]
PROVIDERS: tuple[Provider, ...] = ("stripe", "link", "zinc")
REFUND = ":refund"
WALLETS_AT_ONCE = 4
# In any other state, a spend request without an outcome may have been used a moment ago.
UNUSED = ("created", "pending_approval", "denied", "expired", "canceled", "failed")


@dataclass(frozen=True)
class Shown:
    movement: Movement
    intent_hash: str | None = None
    # Money may have moved, and the provider cannot yet say how much.
    under_way: bool = False
    # An order's amount lacks Zinc's fee, which the order does not state.
    lacks_fee: bool = False


@dataclass
class ProviderAccount:
    """One funding account, as its provider has it."""

    provider: Provider
    account: str
    shown: list[Shown] = field(default_factory=list)
    # Why it could not be read to the end. Nothing in it is then relied on.
    problem: str | None = None
    # Zinc's fee today.
    fee: int = 0

    @property
    def person(self) -> str | None:
        return self.account.rpartition(":")[2] if self.provider == "link" else None

    @property
    def name(self) -> str:
        names = {"stripe": "Stripe Issuing", "zinc": "Zinc's account"}
        return names.get(self.provider, f"the Link wallet of {self.person}")


def read_providers(desk: Desk, wanted: Collection[Provider] = PROVIDERS) -> list[ProviderAccount]:
    """One reading for each account that is set up, or was ever used."""
    with desk.database.read() as connection:
        people = connection.scalars(
            select(wallets.c.person).union(select(wallet_requests.c.person))
        ).all()
        cardholders = set(connection.scalars(select(cards.c.cardholder).distinct()))
    if desk.settings.stripe.configured:
        cardholders.add(desk.settings.stripe.cardholder)
    readings = [ProviderAccount("stripe", ISSUING_BALANCE)] if cardholders else []
    readings += [ProviderAccount("link", accounts.own_money(person)) for person in sorted(people)]
    readings += [ProviderAccount("zinc", accounts.ZINC_BALANCE)]
    readings = [one for one in readings if one.provider in wanted]
    link = LinkClient(desk.wallets, desk.settings.link.api_url, desk.settings.jobs.timeout_seconds)

    def fill(reading: ProviderAccount) -> None:
        try:
            if reading.provider == "stripe":
                reading.shown = list(_issuing(desk, cardholders))
            elif reading.provider == "link":
                reading.shown = list(_wallet(desk, link, str(reading.person)))
            else:
                account = cast(ZincAccount, desk.routes[zinc_balance.RAIL])
                reading.fee = account.wallet()[2]
                reading.shown = [_order(desk, order) for order in account.orders()]
        except (RailUnavailable, MerchantUnavailable) as error:
            reading.problem = str(error)
        except MerchantRefused as refusal:
            reading.problem = f"Zinc refused ({refusal.code})"

    with closing(link), ThreadPoolExecutor(WALLETS_AT_ONCE) as pool:
        list(pool.map(fill, readings))
    return readings


def _issuing(desk: Desk, cardholders: Collection[str]) -> Iterator[Shown]:
    if "issuing" not in desk.rails:
        raise RailUnavailable("cards were issued, and [stripe] is no longer set up")
    client = cast("IssuingRail", desk.rails["issuing"]).client
    for cardholder in sorted(cardholders):
        # The cards last, so that each movement's card is among them.
        holds = [hold for hold in client.pending_holds(cardholder) if hold.granted]
        movements = client.movements_since(cardholder, 0)
        made_for = {card.id: card.metadata for card in client.cards_of(cardholder)}
        listed: list[objects.CardTransaction | objects.Hold] = [*movements, *holds]
        for one in listed:
            metadata, is_hold = made_for.get(one.card, {}), isinstance(one, objects.Hold)
            movement = Movement(
                one.id,
                _day(desk, one.created),
                one.amount if is_hold else -one.amount,
                one.currency,
                metadata.get("purchase"),
                f"card {one.card}",
            )
            yield Shown(movement, metadata.get("intent_hash"), under_way=is_hold)


def _wallet(desk: Desk, link: LinkClient, person: str) -> Iterator[Shown]:
    """Only Earmark's requests: what else is in a wallet is its owner's business."""
    requests = {one.id: one for one in link.history(person)}
    with desk.database.read() as connection:
        opened = connection.scalars(select(wallet_requests.c.link_id).filter_by(person=person))
        # Link does not say how far back its list goes.
        unlisted = [one for one in opened if one and one not in requests]
    for request in (*requests.values(), *(link.read(person, one) for one in unlisted)):
        if {"purchase", "intent_hash"} <= (request.metadata or {}).keys():
            yield from _spent(desk, request)


def _spent(desk: Desk, request: SpendRequest) -> Iterator[Shown]:
    metadata, outcome = request.metadata or {}, request.payment_status_details

    def shown(suffix: str, at: object, amount: int, currency: str, sure: bool = True) -> Shown:
        day = _day(desk, at or request.created_at)
        movement = Movement(
            request.id + suffix, day, amount, currency.upper(), metadata["purchase"]
        )
        return Shown(movement, metadata["intent_hash"], under_way=not sure)

    if outcome is None and request.status not in UNUSED:
        yield shown("", None, request.amount or 0, request.currency or "USD", sure=False)
    elif outcome and outcome.outcome == "success":
        yield shown("", outcome.created, outcome.amount, outcome.currency)
        if back := outcome.refund_details:
            yield shown(REFUND, back.created, -back.amount, back.currency, back.state in RECEIVED)


def _order(desk: Desk, order: Json) -> Shown:
    """What it has cost the balance in the end, since Zinc keeps no record of single refunds."""
    report, metadata = order_report(order), order.get("metadata") or {}
    ended = report.status in ("failed", "cancelled")
    priced = report.status == "placed" and report.total is not None
    credited = sum(one.credited or 0 for one in report.returns if one.status == "credited")
    limit = order["max_price"] if type(order.get("max_price")) is int else 0
    amount = 0 if ended else (report.total or 0) - credited if priced else limit
    purchase, intent_hash = (
        value if isinstance(value := metadata.get(name), str) else None
        for name in ("purchase", "intent_hash")
    )
    day = _day(desk, order.get("created_at"))
    movement = Movement(order["id"], day, amount, zinc_balance.CURRENCY, purchase, report.status)
    return Shown(movement, intent_hash, under_way=not ended and not priced, lacks_fee=not ended)


def _day(desk: Desk, at: object) -> date | None:
    zone = desk.settings.time_zone
    try:
        if isinstance(at, int):
            return datetime.fromtimestamp(at, zone).date()
        moment = datetime.fromisoformat(str(at))
        # Zinc leaves the zone off some times, which are UTC.
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(zone).date()
    except (ValueError, OverflowError, OSError):
        return None
