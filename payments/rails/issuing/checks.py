"""What `earmark doctor` says about the Stripe account that the cards depend on."""

from collections.abc import Iterator
from typing import NamedTuple

from ledger.values.money import show
from payments.rail import RailUnavailable
from payments.rails.issuing.client import API_VERSION, IssuingClient, StripeRefused
from payments.rails.issuing.rail import EVENTS
from payments.rails.issuing.settings import IssuingSettings


class AccountCheck(NamedTuple):
    # None: Stripe's API cannot show it, so a person has to look.
    ok: bool | None
    finding: str
    fix: str = ""


def account(
    client: IssuingClient, settings: IssuingSettings, events_path: str
) -> Iterator[AccountCheck]:
    try:
        yield _cardholder(client, settings)
        yield _balance(client, settings)
        yield _endpoint(client, events_path)
    except StripeRefused as refusal:
        yield _refused(refusal.status, settings)
    except RailUnavailable as error:
        yield AccountCheck(False, f"{error}.", "Check the network, and api_url under [stripe].")


def dashboard(decision_path: str) -> Iterator[AccountCheck]:
    where = "In the Issuing settings of Stripe's Dashboard,"
    yield AccountCheck(
        None,
        "Without a real-time authorization endpoint, Stripe approves charges by itself.",
        f"{where} set that endpoint to this server's {decision_path}.",
    )
    yield AccountCheck(
        None,
        "If Earmark does not answer within 2 seconds, Stripe's time-out setting decides.",
        f"{where} choose to decline on time-out, and switch Autopilot off.",
    )
    yield AccountCheck(
        None,
        "Stripe asks Earmark about every card of the account, and it declines all but its own.",
        "Give Earmark a Stripe account that issues no other cards.",
    )


def _cardholder(client: IssuingClient, settings: IssuingSettings) -> AccountCheck:
    holder = client.cardholder(settings.cardholder)
    needs = holder.get("requirements") or {}
    if holder.get("status") == "active" and not needs.get("disabled_reason"):
        return AccountCheck(True, f"The cardholder {settings.cardholder} is active.")
    missing = ", ".join(needs.get("past_due") or ())
    return AccountCheck(
        False,
        f"Stripe declines every charge of the cardholder {settings.cardholder}.",
        f"In Stripe's Dashboard, supply: {missing}." if missing else "Activate it at Stripe.",
    )


def _balance(client: IssuingClient, settings: IssuingSettings) -> AccountCheck:
    available = client.available(settings.currency)
    finding = f"The Issuing balance is {show(available, settings.currency)}."
    if available > 0:
        return AccountCheck(True, finding)
    return AccountCheck(
        False, finding, "Add funds to it at Stripe, or correct currency under [stripe]."
    )


def _endpoint(client: IssuingClient, path: str) -> AccountCheck:
    enabled = (one for one in client.endpoints() if one["status"] == "enabled")
    ours = [one for one in enabled if one["url"].endswith(path)]
    sent = {event for one in ours for event in one["enabled_events"]}
    missing = [] if "*" in sent else [event for event in EVENTS if event not in sent]
    if not missing:
        return AccountCheck(True, f"Stripe sends holds, captures and refunds to {path}.")
    return AccountCheck(
        False,
        f"Stripe does not send {', '.join(missing)} to {path}, so they wait for the re-read.",
        f"Add a webhook endpoint for these events, with API version {API_VERSION}.",
    )


def _refused(status: int, settings: IssuingSettings) -> AccountCheck:
    if status == 401:
        return AccountCheck(
            False, "Stripe does not know the API key.", "Copy it again from Stripe."
        )
    if status == 403:
        return AccountCheck(
            False,
            "The Stripe API key lacks a permission.",
            "Let it write Issuing cards, and read the rest of Issuing, balance and webhooks.",
        )
    if status == 404:
        return AccountCheck(
            False,
            f"Stripe has no cardholder {settings.cardholder} under this key.",
            "Test and live mode have separate cardholders. Correct cardholder under [stripe].",
        )
    return AccountCheck(
        False, f"Stripe answered {status}.", "Check that Issuing is on, and try again."
    )
