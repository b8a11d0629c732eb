"""The part of Stripe's API that a card program needs. Any other parameter is refused."""

from collections.abc import Iterable
from dataclasses import dataclass

from starlette.responses import JSONResponse, Response

from sandbox.issuing.account import Account
from sandbox.issuing.webhooks import Webhooks
from sandbox.issuing.wire import (
    VERSION,
    ActivityPage,
    AuthorizationsPage,
    CardChange,
    CardsPage,
    Expansion,
    NewCard,
    Page,
    Strict,
    error,
    listed,
    lookup,
    parse,
)
from sandbox.link.wire import DAY, Call, Handler, Json, bad_gateway
from sandbox.world import World

LONGEST_KEY = 255


@dataclass(frozen=True)
class Replay:
    request: tuple[str, list[tuple[str, str]]]
    response: Response
    at: int


class Api:
    def __init__(self, world: World, account: Account, webhooks: Webhooks) -> None:
        self._faults, self._account, self._webhooks = world.faults, account, webhooks
        self._replays: dict[str, Replay] = {}

    def answer(self, handler: Handler, call: Call) -> Response:
        """The reply is rendered here, while the account is held still."""
        if "issuing_down" in self._faults:
            raise error(503, "Stripe is unavailable.", "api_error")
        if call.bearer != self._account.api_key:
            raise error(401, "Invalid API Key provided.")
        if call.headers.get("stripe-version", VERSION) != VERSION:
            raise error(400, f"Invalid Stripe API version. This account speaks {VERSION}.")
        key = call.headers.get("idempotency-key", "") if call.method == "POST" else ""
        if len(key) > LONGEST_KEY:
            raise error(400, f"An idempotency key has at most {LONGEST_KEY} characters.")
        request = (call.path, sorted(call.form.multi_items()))
        if (earlier := self._replays.get(key)) and self._account.now() < earlier.at + DAY:
            if earlier.request != request:
                raise error(400, "This key was used with other parameters.", "idempotency_error")
            first, headers = earlier.response, {"Idempotent-Replayed": "true"}
            return Response(first.body, first.status_code, headers, first.media_type)
        result = handler(call)
        response = result if isinstance(result, Response) else JSONResponse(result)
        if key:
            self._replays[key] = Replay(request, response, self._account.now())
        lost = "issuing_lost_cancel_reply" if call.parts else "issuing_lost_create_reply"
        if call.method == "POST" and self._faults.take(lost):
            raise bad_gateway()
        return response

    def create_card(self, call: Call) -> Json | Response:
        card = self._account.issue(parse(NewCard, call.form))
        if self._faults.take("issuing_create_error"):
            return error(500, "An unknown error occurred.", "api_error").response
        return card

    def read_card(self, call: Call) -> Json:
        card = lookup(self._account.cards, "issuing card", call.parts["id"])
        hidden = self._account.hidden[card["id"]]
        return card | {name: hidden[name] for name in parse(Expansion, call.query).expand}

    def update_card(self, call: Call) -> Json:
        card = lookup(self._account.cards, "issuing card", call.parts["id"])
        status = parse(CardChange, call.form).status
        repeatable = status == "canceled" and "issuing_second_cancel_passes" in self._faults
        if card["status"] == "canceled" and not repeatable:
            raise error(400, "A canceled card cannot be updated.", param="status")
        self._account.set_status(card, status)
        return card

    def list_cards(self, call: Call) -> Json:
        return self._filtered(self._account.cards.values(), parse(CardsPage, call.query), call)

    def list_authorizations(self, call: Call) -> Json:
        return self._filtered(
            self._account.authorizations.values(), parse(AuthorizationsPage, call.query), call
        )

    def list_transactions(self, call: Call) -> Json:
        return self._filtered(
            self._account.transactions.values(), parse(ActivityPage, call.query), call
        )

    def read_cardholder(self, call: Call) -> Json:
        parse(Strict, call.query)
        holder = self._account.cardholder
        return lookup({holder["id"]: holder}, "cardholder", call.parts["id"])

    def read_balance(self, call: Call) -> Json:
        parse(Strict, call.query)
        nothing = [{"amount": 0, "currency": "usd"}]
        return {
            "object": "balance",
            "available": nothing,
            "pending": nothing,
            "issuing": {"available": [{"amount": self._account.available, "currency": "usd"}]},
            "livemode": False,
        }

    def list_endpoints(self, call: Call) -> Json:
        endpoint = {
            "id": "we_sandbox",
            "object": "webhook_endpoint",
            "url": self._webhooks.events_url,
            "status": "enabled",
            "enabled_events": ["*"],
            "api_version": VERSION,
            "created": self._account.cardholder["created"],
            "livemode": False,
            "metadata": {},
        }
        return listed([endpoint] if endpoint["url"] else [], parse(Page, call.query), _url(call))

    def _filtered(self, rows: Iterable[Json], page: CardsPage, call: Call) -> Json:
        def matches(row: Json) -> bool:
            for name, wanted in page.model_dump(include={"card", "cardholder", "status"}).items():
                value = row[name]["id"] if isinstance(row[name], dict) else row[name]
                if wanted and wanted != value:
                    return False
            return bool(row["created"] >= page.created.gte)

        if page.starting_after and "issuing_later_pages_fail" in self._faults:
            raise error(500, "An unknown error occurred.", "api_error")
        if "issuing_short_pages" in self._faults:
            page = page.model_copy(update={"limit": 1})
        return listed(filter(matches, rows), page, _url(call))


def _url(call: Call) -> str:
    return call.path.removeprefix("/stripe")
