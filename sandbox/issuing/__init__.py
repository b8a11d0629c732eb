"""A stand-in for Stripe Issuing: its API, its webhooks, and the card network behind it."""

from functools import partial

from sandbox.issuing.account import Account
from sandbox.issuing.api import Api
from sandbox.issuing.network import Network
from sandbox.issuing.webhooks import Webhooks
from sandbox.link.wire import Handler, Json, route
from sandbox.world import World

FAULTS = {
    "issuing_down": "Stripe's API answers every call with a 503.",
    "issuing_lost_create_reply": "Once: a card is made, but the reply is lost.",
    "issuing_create_error": "Once: a card is made, but Stripe answers 500, and replays that.",
    "issuing_lost_cancel_reply": "Once: a card is cancelled, but the reply is lost.",
    "issuing_second_cancel_passes": "Cancelling a cancelled card is not an error.",
    "issuing_question_lost": "Stripe's real-time question does not reach the app.",
    "issuing_timeout_approves": "With no answer from the app, Stripe approves the charge.",
    "issuing_missed_events": "Stripe's events do not reach the app.",
    "issuing_repeated_events": "Each of Stripe's events comes twice.",
    "issuing_reordered_events": "Events wait for the next capture or refund, then come reversed.",
    "issuing_unlinked_refunds": "A card refund names no authorization.",
    "issuing_short_pages": "Stripe's lists come one row a page.",
    "issuing_later_pages_fail": "Any page of Stripe's but the first is a 500.",
    "issuing_probes_count": "A charge of a dollar or less uses up a single-use card.",
    "issuing_cards_stay_active": "Stripe does not cancel a single-use card after its payment.",
}


class Issuing:
    def __init__(self, world: World) -> None:
        world.faults.declare(**FAULTS)
        self.api_url = f"{world.url}/stripe"
        self.webhooks = Webhooks(world)
        self.account = Account(world, self.webhooks)
        self.network = Network(world, self.account, self.webhooks)
        self.api_key = self.account.api_key
        self.cardholder: str = self.account.cardholder["id"]
        api = Api(world, self.account, self.webhooks)
        table: list[tuple[str, str, Handler]] = [
            ("POST", "issuing/cards", api.create_card),
            ("GET", "issuing/cards", api.list_cards),
            ("GET", "issuing/cards/{id}", api.read_card),
            ("POST", "issuing/cards/{id}", api.update_card),
            ("GET", "issuing/authorizations", api.list_authorizations),
            ("GET", "issuing/transactions", api.list_transactions),
            ("GET", "issuing/cardholders/{id}", api.read_cardholder),
            ("GET", "balance", api.read_balance),
            ("GET", "webhook_endpoints", api.list_endpoints),
        ]
        self.routes = [
            route(
                method,
                f"/stripe/v1/{path}",
                partial(api.answer, handler),
                lambda _: self.account.up_to_date(),
            )
            for method, path, handler in table
        ]

    def secrets(self) -> list[str]:
        """Security codes are left out: three digits turn up anywhere by chance."""
        signing = [self.webhooks.authorization_secret, self.webhooks.webhook_secret]
        with self.account.up_to_date():
            return [
                self.api_key,
                *signing,
                *(one["number"] for one in self.account.hidden.values()),
            ]

    def report(self) -> Json:
        with self.account.up_to_date():
            return {"cards": [self._summary(card) for card in self.account.cards.values()]}

    def _summary(self, card: Json) -> Json:
        moved = [one for one in self.account.transactions.values() if one["card"] == card["id"]]
        shown = ("id", "approved", "status", "amount")
        return {
            "id": card["id"],
            "status": card["status"],
            "authorizations": [
                {name: one[name] for name in shown} for one in self.account.on(card)
            ],
            "captured": -sum(one["amount"] for one in moved if one["type"] == "capture"),
            "refunded": sum(one["amount"] for one in moved if one["type"] == "refund"),
        }
