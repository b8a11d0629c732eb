"""`earmark doctor`: runs every check, and tries each outside service without spending a cent."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import TypeVar

import httpx
import typer
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from bot.cli.options import DEFAULT_HOME, HomeOption, home_at
from bot.home import checks
from bot.home.checks import Diagnosis
from bot.home.folder import Home, HomeError, variable
from bot.home.settings import TOKENS, Secrets, Settings
from bot.logs import where
from bot.slack.scopes import OPTIONAL, SCOPES
from commerce.merchant import MerchantRefused, MerchantUnavailable
from commerce.merchants.zinc.api import ZincApi, as_code
from ledger.journal.keys import KeysError, load_keys
from ledger.values.canonical import Json
from ledger.values.money import show
from payments.rail import RailUnavailable
from payments.rails.link.login import LoginClient, LoginRefused

Loaded = TypeVar("Loaded")
Check = Callable[[], Iterator[Diagnosis]]

TIMEOUT_SECONDS = 10
LOW_BALANCE_CENTS = 100
COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red", "skip": None}
MODES = {
    "sandbox": "sandbox mode: Link and Zinc are stand-ins",
    "test": "test mode: no order is sent",
    "live": "live mode: orders spend real money",
}
WHERE_TO_FIND = {
    "slack_bot_token": "the Slack app's Install App page",
    "slack_app_token": "the Slack app's Basic Information page (scope connections:write)",
    "slack_signing_secret": "the Slack app's Basic Information page",
    "zinc_api_key": "your Zinc account",
}


def doctor(home: HomeOption = DEFAULT_HOME) -> None:
    """Check every setting and connection, and say how to fix what is wrong."""
    place = home_at(home)
    if not place.folder.is_dir():
        raise HomeError(f"there is no {place.folder}. Run `earmark init`, or give --home.")
    counts: Counter[str] = Counter()
    for finding in _examine(place):
        counts[finding.status] += 1
        status = typer.style(f"{finding.status:<5}", fg=COLOURS[finding.status], bold=True)
        text = "\n".join(filter(None, (finding.text, finding.fix))).replace("\n", "\n" + " " * 23)
        typer.echo(f"{status}{finding.subject:<18}{text}")
    typer.echo(f"\nFailures: {counts['FAIL']}. Warnings: {counts['warn']}.")
    if counts["FAIL"]:
        raise typer.Exit(1)


def _examine(home: Home) -> Iterator[Diagnosis]:
    settings, problems = _load("Settings", home.settings)
    yield from problems
    if settings:
        yield Diagnosis("ok", "Settings", MODES[settings.mode])
        yield from checks.policy(settings)
    yield from _guarded("File modes", partial(checks.file_modes, home))
    yield from _guarded("Shops", partial(checks.shops, home))
    keys, problems = _load(
        "Keys", partial(load_keys, home.keys_folder), "Restore it from a backup."
    )
    yield from problems or [Diagnosis("ok", "Keys", "the signing key is trusted")]
    secrets, problems = _load("Secrets", home.secrets)
    yield from problems
    if secrets is None:
        yield Diagnosis("skip", "Connections", "not checked until the secrets can be read")
        return
    yield from _guarded("Secrets", partial(checks.secret_names, home))
    yield from _guarded("Database", partial(checks.ledger, home, secrets, settings, keys))
    if settings is None:
        yield Diagnosis("skip", "Connections", "not checked until the settings can be read")
        return
    for subject, check in CONNECTIONS.items():
        yield from _guarded(subject, partial(check, settings, secrets))


def _load(
    subject: str, read: Callable[[], Loaded], fix: str = ""
) -> tuple[Loaded | None, list[Diagnosis]]:
    try:
        return read(), []
    except (HomeError, KeysError) as error:
        return None, [Diagnosis("FAIL", subject, str(error), fix)]


def _guarded(subject: str, check: Check) -> Iterator[Diagnosis]:
    """One check's crash must not cost the others."""
    try:
        yield from check()
    except Exception as error:
        yield Diagnosis("FAIL", subject, f"the check itself failed: {where(error)}")


def _set_again(name: str) -> str:
    return (
        f"Set {variable(name)} in .env, from {WHERE_TO_FIND[name]}. The environment overrides it."
    )


def _unusable(subject: str, secrets: Secrets, name: str) -> Diagnosis | None:
    """A token of the wrong kind may be another service's, so it is not sent."""
    secret = getattr(secrets, name).get_secret_value()
    if secret and secret.startswith(TOKENS[name]):
        return None
    text = f"should start with {TOKENS[name]}" if secret else "not set"
    return Diagnosis("FAIL", subject, text, _set_again(name))


def _slack(settings: Settings, token: str) -> WebClient:
    retries = [RateLimitErrorRetryHandler(max_retry_count=2)]
    return WebClient(token, settings.slack.api_url, TIMEOUT_SECONDS, retry_handlers=[*retries])


def _slack_failure(subject: str, error: SlackApiError | OSError, fix: str) -> Diagnosis:
    if isinstance(error, OSError) or error.response.status_code != 200:
        return Diagnosis(
            "FAIL", subject, "Slack did not answer", _check_network("api_url", "slack")
        )
    return Diagnosis("FAIL", subject, f"Slack answered {as_code(error.response.get('error'))}", fix)


def _check_network(setting: str, section: str) -> str:
    return f"Check the network and {setting} under [{section}], then try again."


def _workspace(settings: Settings, secrets: Secrets) -> Iterator[Diagnosis]:
    client = _slack(settings, secrets.slack_bot_token.get_secret_value())
    problem = _unusable("Slack bot token", secrets, "slack_bot_token")
    if problem is None:
        try:
            identity = client.auth_test()
        except (SlackApiError, OSError) as error:
            problem = _slack_failure("Slack bot token", error, _set_again("slack_bot_token"))
    if problem:
        yield problem
        yield Diagnosis("skip", "Slack workspace", "scopes, people and channel need the bot token")
        return
    team = str(identity["team_id"])
    yield Diagnosis("ok", "Slack bot token", f"installed in workspace {team}")
    headers = {name.lower(): value for name, value in identity.headers.items()}
    yield _scopes(set(re.findall(r"[\w:.]+", headers.get("x-oauth-scopes", ""))))
    for person in settings.policy.approvers:
        yield _member(client, team, "Approver", person)
    for person in settings.finance.members:
        yield _member(client, team, "Finance member", person)
    if settings.finance.channel:
        yield _channel(client, settings.finance.channel)


def _scopes(granted: set[str]) -> Diagnosis:
    fix = "Paste manifest.yml into the Slack app's App Manifest page, and reinstall the app."
    if missing := [
        f"lacks {scope}, to {why}" for scope, why in SCOPES.items() if scope not in granted
    ]:
        usable = SCOPES.keys() - granted <= set(OPTIONAL)
        return Diagnosis("warn" if usable else "FAIL", "Slack scopes", "\n".join(missing), fix)
    if unused := sorted(granted - SCOPES.keys()):
        return Diagnosis(
            "warn", "Slack scopes", f"granted but never used: {', '.join(unused)}", fix
        )
    return Diagnosis("ok", "Slack scopes", "exactly those in use")


def _member(client: WebClient, team: str, role: str, person: str) -> Diagnosis:
    fix = f"Replace {person} in earmark.toml with the id of a full member of this workspace."
    try:
        user: Json = client.users_info(user=person)["user"]
    except SlackApiError as error:
        if error.response.get("error") == "missing_scope":
            return Diagnosis("skip", role, f"{person} is not checked without users:read")
        return _slack_failure(role, error, fix)
    except OSError as error:
        return _slack_failure(role, error, fix)
    faults = {
        "is deactivated": user.get("deleted"),
        "is a bot": user.get("is_bot"),
        "is a guest": user.get("is_restricted") or user.get("is_ultra_restricted"),
        "is from another workspace": user.get("is_stranger") or user.get("team_id") != team,
    }
    if fault := next((text for text, holds in faults.items() if holds), None):
        return Diagnosis("FAIL", role, f"{person} {fault}", fix)
    return Diagnosis("ok", role, f"{person} is an active full member")


def _channel(client: WebClient, channel: str) -> Diagnosis:
    """Only a member can read a channel, and reading needs no scope beyond those in use."""
    try:
        client.conversations_history(channel=channel, limit=1)
    except (SlackApiError, OSError) as error:
        fix = f"Check that {channel} is the channel's id, and type /invite @Earmark in it."
        return _slack_failure("Finance channel", error, fix)
    return Diagnosis("ok", "Finance channel", f"Earmark is in {channel}")


def _delivery(settings: Settings, secrets: Secrets) -> Iterator[Diagnosis]:
    if not settings.slack.socket_mode:
        text = "set; only a request from Slack can prove it right"
        problem = _unusable("Signing secret", secrets, "slack_signing_secret")
        yield problem or Diagnosis("ok", "Signing secret", text)
    elif problem := _unusable("Slack app token", secrets, "slack_app_token"):
        yield problem
    else:
        token = secrets.slack_app_token.get_secret_value()
        try:
            # The socket is never opened: it would take events from a running Earmark.
            _slack(settings, token).apps_connections_open(app_token=token)
        except (SlackApiError, OSError) as error:
            yield _slack_failure("Slack app token", error, _set_again("slack_app_token"))
        else:
            yield Diagnosis("ok", "Slack app token", "can open Socket Mode")


def _link_login(settings: Settings, _: Secrets) -> Iterator[Diagnosis]:
    link = settings.link
    fix = "Set client_id under [link] to the id that Stripe gave you."
    if not link.client_id:
        yield Diagnosis("FAIL", "Link login", "there is no client id", fix)
        return
    try:
        with httpx.Client(timeout=TIMEOUT_SECONDS) as http:
            # Nobody is shown this login's code, so it lapses unused.
            LoginClient(http, link.login_url, link.client_id).start()
    except LoginRefused as refusal:
        yield Diagnosis("FAIL", "Link login", f"Link answered {as_code(refusal.code)}", fix)
    except RailUnavailable as error:
        yield Diagnosis("FAIL", "Link login", str(error), _check_network("login_url", "link"))
    else:
        yield Diagnosis("ok", "Link login", "the client id can start a wallet login")


def _link_api(settings: Settings, _: Secrets) -> Iterator[Diagnosis]:
    try:
        reply = httpx.get(settings.link.api_url.rstrip("/") + "/userinfo", timeout=TIMEOUT_SECONDS)
    except httpx.HTTPError:
        yield Diagnosis(
            "FAIL", "Link API", "Link did not answer", _check_network("api_url", "link")
        )
        return
    if reply.status_code in (401, 403):
        yield Diagnosis("ok", "Link API", "answers, and asks for a wallet's token")
    else:
        text = f"Link answered {reply.status_code}"
        yield Diagnosis("FAIL", "Link API", text, _check_network("api_url", "link"))


def _zinc(settings: Settings, secrets: Secrets) -> Iterator[Diagnosis]:
    if problem := _unusable("Zinc key", secrets, "zinc_api_key"):
        yield problem
        return
    key = secrets.zinc_api_key.get_secret_value()
    try:
        with closing(ZincApi(settings.zinc.url, key, TIMEOUT_SECONDS)) as api:
            wallet = api.get("/wallet/me")
    except MerchantRefused as refusal:
        fix = _set_again("zinc_api_key")
        if refusal.code in ("not_found", "http_404"):
            fix = _check_network("url", "zinc")
        yield Diagnosis("FAIL", "Zinc key", f"Zinc answered {refusal.code}", fix)
        return
    except MerchantUnavailable as error:
        yield Diagnosis("FAIL", "Zinc key", str(error), _check_network("url", "zinc"))
        return
    if not api.is_test:
        yield Diagnosis("ok", "Zinc key", "a live key; each search or product read costs a cent")
        yield _balance(wallet)
    elif settings.mode == "live":
        text = "a test key: in live mode it cannot order from the balance"
        yield Diagnosis("warn", "Zinc key", text, "Use a key that starts with zn_live_.")
    else:
        yield Diagnosis("ok", "Zinc key", "a test key; searches are free")


def _balance(wallet: Json) -> Diagnosis:
    if wallet.get("billed_by_invoice"):
        return Diagnosis("ok", "Zinc balance", "billed by invoice")
    cents = int(wallet["spendable_balance"])
    text = f"{show(cents, 'USD')} left for searches and company orders"
    if cents >= LOW_BALANCE_CENTS:
        return Diagnosis("ok", "Zinc balance", text)
    return Diagnosis("warn" if cents > 0 else "FAIL", "Zinc balance", text, "Add funds at Zinc.")


def _stripe(settings: Settings, secrets: Secrets) -> Iterator[Diagnosis]:
    from bot.integrations import issuing

    given = issuing.secrets_in(secrets)
    for check in issuing.checks(settings.stripe, given, settings.mode, TIMEOUT_SECONDS):
        if check.ok:
            yield Diagnosis("ok", "Stripe Issuing", check.finding)
        else:
            yield Diagnosis(
                "warn" if check.ok is None else "FAIL", "Stripe Issuing", check.finding, check.fix
            )


def _model(settings: Settings, secrets: Secrets) -> Iterator[Diagnosis]:
    # Imported here because loading the SDK would slow the start of every other command.
    from bot.assistant.model.reader import ModelReader

    model, key = settings.model, secrets.openai_api_key.get_secret_value()
    if not model.name and (key or model.base_url):
        text = "no model is named, so the built-in reader is used"
        yield Diagnosis("warn", "Model", text, "To use a model, set name under [model].")
    elif not model.name:
        yield Diagnosis("ok", "Model", "none; the built-in reader is used")
    elif not key and not model.base_url:
        fix = f"Set {variable('openai_api_key')} in .env, or base_url under [model]."
        yield Diagnosis("warn", "Model", "there is no key, so the built-in reader is used", fix)
    elif problem := ModelReader(
        model=model.name,
        # The SDK insists on a key, even for a server that wants none.
        api_key=key or "none",
        base_url=model.base_url,
        timeout_seconds=model.timeout_seconds,
    ).check():
        fix = f"Check {variable('openai_api_key')}, and name and base_url under [model]."
        yield Diagnosis("FAIL", "Model", problem, fix)
    else:
        yield Diagnosis("ok", "Model", f"{model.name} is available")


CONNECTIONS = {
    "Slack bot token": _workspace,
    "Slack app token": _delivery,
    "Link login": _link_login,
    "Link API": _link_api,
    "Zinc key": _zinc,
    "Stripe Issuing": _stripe,
    "Model": _model,
}
