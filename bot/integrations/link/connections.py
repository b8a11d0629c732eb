"""Connecting a person's wallet, and carrying on with whatever waited for it."""

from bot.messages import phrase
from bot.purchase.approval import decisions
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience, Button
from bot.purchase.states import State
from bot.purchase.tables import purchases
from bot.runtime.jobs import Job
from ledger.journal.database import Transaction
from payments.rail import RailUnavailable
from payments.rails.link.login import LoginRefused

WALLET = "wallet"
LOGIN = "wallet_login"


def request(desk: Desk, transaction: Transaction, audience: Audience, action: str) -> None:
    """Queue `show`, `connect` or `disconnect`: each may have to wait for Link."""
    token = f"{action} {audience.privately().model_dump_json()}"
    desk.jobs.enqueue(transaction, Job(WALLET, audience.person, token))


def attend(desk: Desk, job: Job) -> None:
    action, _, place = job.token.partition(" ")
    person, audience = job.subject, Audience.model_validate_json(place)
    buttons: tuple[Button, ...] = ()
    login = None
    try:
        if action == "disconnect":
            desk.wallets.disconnect(person)
            line = phrase("wallet.disconnected")
        elif action == "show" and desk.wallets.connected(person):
            line = phrase("wallet.is_connected")
            buttons = (Button(label=phrase("button.disconnect"), action="disconnect_wallet"),)
        else:
            login = desk.wallets.start_login(person)
            line = phrase("wallet.connect", code=login.user_code)
            label, url = phrase("button.connect_in_link"), login.verification_uri_complete
            buttons = (Button(label=label, action="open_link", url=url, primary=True),)
    except (RailUnavailable, LoginRefused):
        line = phrase("wallet.unavailable")
    with desk.database.write() as transaction:
        desk.notices.tell(transaction, audience, line, buttons=buttons)
        if login:
            # One poll a login, however often its link is asked for.
            once = f"{person}:{login.expires_at.timestamp()}"
            desk.jobs.enqueue(transaction, Job(LOGIN, person, place), login.interval, once)


def poll(desk: Desk, job: Job) -> None:
    person, audience = job.subject, Audience.model_validate_json(job.token)
    login = desk.wallets.pending_login(person)
    if login is None:
        return
    outcome = desk.wallets.poll_login(person, login)
    with desk.database.write() as transaction:
        if outcome == "waiting":
            desk.jobs.enqueue(transaction, Job(LOGIN, person, job.token), login.interval)
            return
        desk.notices.tell(transaction, audience, phrase(f"wallet.{outcome}"))
        if outcome == "connected":
            _carry_on(desk, transaction, person)


def _carry_on(desk: Desk, transaction: Transaction, person: str) -> None:
    theirs = desk.store.find(transaction.connection, purchases.c.requester == person)
    stuck = [one for one in theirs if one.funding and one.funding.status == "no_wallet"]
    for purchase in desk.store.lock_all(transaction, stuck):
        if purchase.state == State.APPROVED:
            decisions.start_funding(purchase)
        desk.store.save(transaction, purchase)
