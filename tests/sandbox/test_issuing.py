"""The Issuing stand-in, as Stripe's own SDK and a merchant see it."""

import json

import httpx
import pytest
import stripe
from starlette.responses import JSONResponse
from starlette.routing import Route

from bot.slack.transport import HttpReceiver
from sandbox.server import Sandbox

DAY = 86_400


@pytest.fixture
def sandbox():
    running = Sandbox()
    running.start()
    yield running
    running.stop()


@pytest.fixture
def sdk(sandbox):
    addresses = {"api": sandbox.issuing.api_url}
    return stripe.StripeClient(sandbox.issuing.api_key, base_addresses=addresses).v1.issuing


@pytest.fixture
def make(sandbox, sdk):
    def make_card(key=None, **changes):
        terms = {"cardholder": sandbox.issuing.cardholder, "currency": "usd", "type": "virtual"}
        options = {"idempotency_key": key} if key else {}
        return sdk.cards.create(terms | {"status": "active"} | changes, options)

    return make_card


@pytest.fixture
def receiver(sandbox):
    """Keeps what it is sent, and answers with whatever `answer` holds."""
    received, answer = [], {"content": {}}

    async def receive(request):
        received.append((await request.body(), request.headers["stripe-signature"]))
        return JSONResponse(**answer)

    server = HttpReceiver([Route("/", receive, methods=["POST"])], "127.0.0.1", 0)
    server.start()
    sandbox.issuing.webhooks.answer_within_seconds = 60
    yield f"http://127.0.0.1:{server.port}/", received, answer
    sandbox.issuing.webhooks.flush()
    server.stop()


def reason(authorization):
    return authorization["request_history"][-1]["reason"]


def test_the_number_comes_only_from_an_expanded_read(sandbox, sdk, make):
    card = make()
    assert not any(
        "number" in one for one in (card, sdk.cards.retrieve(card.id), *sdk.cards.list())
    )
    shown = sdk.cards.retrieve(card.id, {"expand": ["number", "cvc"]})
    assert shown.number.endswith(card.last4)
    assert shown.number in sandbox.issuing.secrets()


@pytest.mark.parametrize(
    "wrong",
    [
        {"expand": ["number"]},
        {"colour": "blue"},
        {"currency": "USD"},
        {"cardholder": "ich_nobody"},
        {"spending_controls": {"spending_limits": [{"amount": 1, "interval": "once"}]}},
    ],
)
def test_a_wrong_parameter_is_refused_and_does_not_spend_the_key(sdk, make, wrong):
    with pytest.raises(stripe.InvalidRequestError):
        make("key", **wrong)
    assert make("key").id == sdk.cards.list().data[0].id


def test_a_wrong_key_is_refused(sandbox):
    stranger = stripe.StripeClient("sk_test_no", base_addresses={"api": sandbox.issuing.api_url})
    with pytest.raises(stripe.AuthenticationError):
        stranger.v1.issuing.cards.list()


def test_a_key_replays_its_first_answer_for_a_day_even_an_error(sandbox, sdk, make):
    first = make("one")
    assert make("one").id == first.id
    with pytest.raises(stripe.IdempotencyError):
        make("one", status="inactive")
    sandbox.world.faults.switch("issuing_create_error")
    for _ in range(2):
        with pytest.raises(stripe.APIError):
            make("two")
    assert len(sdk.cards.list().data) == 2
    sandbox.world.clock.advance(DAY)
    assert make("one").id != first.id


def test_lists_are_newest_first_in_pages(sdk, make):
    made = [make().id for _ in range(5)]
    page = sdk.cards.list({"limit": 2})
    assert page.has_more
    assert [card.id for card in page.auto_paging_iter()] == made[::-1]
    with pytest.raises(stripe.InvalidRequestError):
        sdk.cards.list({"limit": 101})


def test_stripe_declines_without_asking_and_its_totals_lag(sandbox, make):
    charge = sandbox.issuing.network.charge
    limits = {"spending_limits": [{"amount": 1000, "interval": "all_time"}]}
    card = make(spending_controls=limits).id
    assert reason(charge(make(status="inactive").id, 1)) == "card_inactive"
    assert reason(charge(make().id, 50_001)) == "spending_controls"
    assert [charge(card, 1000)["approved"] for _ in range(2)] == [True, True]
    sandbox.world.clock.advance(30)
    assert reason(charge(card, 1)) == "spending_controls"
    sandbox.issuing.account.funds = 2000
    assert reason(charge(make().id, 1)) == "insufficient_funds"


@pytest.mark.parametrize(("counted", "status"), [(False, "active"), (True, "canceled")])
def test_a_probe_uses_up_a_single_use_card_only_under_its_fault(
    sandbox, sdk, make, counted, status
):
    sandbox.world.faults.switch("issuing_probes_count", counted)
    card = make(lifecycle_controls={"cancel_after": {"payment_count": 1}})
    sandbox.issuing.network.charge(card.id, 100)
    assert sdk.cards.retrieve(card.id).status == status


def test_an_answer_counts_only_in_stripes_form(sandbox, make, receiver):
    url, received, answer = receiver
    hooks, card = sandbox.issuing.webhooks, make().id
    hooks.deliver_to(url, None)
    answer["content"] = {"approved": True}
    assert reason(sandbox.issuing.network.charge(card, 500)) == "webhook_error"
    answer["headers"] = {"Stripe-Version": stripe.api_version}
    assert reason(sandbox.issuing.network.charge(card, 500)) == "webhook_approved"
    asked = stripe.Webhook.construct_event(*received[-1], hooks.authorization_secret).data.object
    assert (asked.amount, asked.approved, asked.pending_request.amount) == (0, False, 500)


def test_events_are_signed_and_can_be_reordered_repeated_or_missed(sandbox, make, receiver):
    url, received, _ = receiver
    hooks, network, card = sandbox.issuing.webhooks, sandbox.issuing.network, make().id
    hooks.flush()
    hooks.deliver_to(None, url)

    def events(fault):
        received.clear()
        sandbox.world.faults.active = {fault}
        network.capture(network.charge(card, 500)["id"])
        hooks.flush()
        signed = (stripe.Webhook.construct_event(*one, hooks.webhook_secret) for one in received)
        return [event.type.removeprefix("issuing_") for event in signed]

    held, captured, closed = "authorization.created", "transaction.created", "authorization.updated"
    assert events("none") == [held, captured, closed]
    assert events("issuing_reordered_events") == [captured, held, closed]
    assert events("issuing_repeated_events") == [held, held, captured, captured, closed, closed]
    assert events("issuing_missed_events") == []


def test_webhooks_cannot_be_pointed_off_this_machine(sandbox):
    with pytest.raises(ValueError, match="only to this machine"):
        sandbox.issuing.webhooks.deliver_to(None, "https://elsewhere.example/")
    assert sandbox.issuing.webhooks.events_url is None


def test_a_merchant_works_a_card_through_the_control_api(sandbox, sdk, make):
    card = make().id
    with httpx.Client(base_url=f"{sandbox.url}/sandbox/") as http:

        def post(name, **body):
            return http.post(f"card/{name}", json=body)

        hold = post("charge", card=card, amount=2000).json()["id"]
        assert post("reverse", authorization=hold, amount=500).json()["amount"] == 1500
        assert post("capture", authorization=hold).json()["amount"] == -1500
        assert post("capture", authorization=hold).status_code == 409
        sdk.cards.update(card, {"status": "canceled"})
        assert post("force_capture", card=card, amount=100).json()["authorization"] is None
        assert post("refund", card=card, amount=300).json()["amount"] == 300
        assert post("charge", card="4242", amount=1).status_code == 409
        assert post("charge", card=card, amount=-1).status_code == 400
        world = http.get("world").json()
    assert [(one["captured"], one["refunded"]) for one in world["cards"]] == [(1600, 300)]
    assert not any(secret in json.dumps(world) for secret in sandbox.issuing.secrets())


def test_a_fault_does_not_apply_to_time_that_has_passed(sandbox):
    seen = []
    sandbox.link.merchants.append(lambda: seen.append("refund_missing" in sandbox.world.faults))
    httpx.post(f"{sandbox.url}/sandbox/fault", json={"name": "refund_missing"})
    assert seen == [False]
