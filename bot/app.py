"""The wiring: the one place where settings become working parts."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Self

import httpx
from slack_bolt import App
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from bot import balance, housekeeping, issuing
from bot.home import Home, HomeError
from bot.logs import log, where
from bot.purchase import chasing, connecting, standing
from bot.purchase.advance import advance
from bot.purchase.desk import Desk
from bot.purchase.groups import Groups
from bot.purchase.jobs import DurableJobs, Jobs, Runner, TryLater
from bot.purchase.notices import NOTICE, Notices
from bot.purchase.store import ADVANCE, DRAW, Store
from bot.reader import reader_for
from bot.schema import migrate
from bot.slack import aftercare
from bot.slack import home as app_home
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.delivery import Delivery
from bot.slack.directory import Directory, group_members
from bot.slack.inbox import INBOX, Inbox
from bot.slack.listeners import Listeners
from bot.slack.transport import HttpReceiver, SocketReceiver, events_route
from commerce.zinc.account import ZincAccount
from commerce.zinc.api import ZincApi
from commerce.zinc.merchant import Zinc
from ledger.database import Database
from ledger.journal import Journal
from ledger.keys import load_keys
from ledger.lookups import Meter
from ledger.money import to_minor
from payments.balance import BalanceRail
from payments.link.client import LinkClient
from payments.link.login import LoginClient
from payments.link.rail import LinkRail
from payments.link.wallets import Wallets
from payments.rail import Rail


class Earmark:
    """The whole application on one home. `with` starts it, and stops it cleanly."""

    def __init__(self, home: Home, jobs_on: Callable[[Database], Jobs] = DurableJobs) -> None:
        self._settings, self._secrets = home.settings(), home.secrets()
        self._open = ExitStack()
        self.http_port: int | None = None
        database = Database(home.database_url())
        self._open.callback(database.close)
        migrate(database)
        token, url = self._secret("slack_bot_token"), self._settings.slack.api_url
        self._slack = SlackApi(token, url, self._settings.jobs.timeout_seconds)
        journal = Journal(database, load_keys(home.keys_folder), self._settings.mode)
        self.desk = self._desk(journal, jobs_on(database))

    def __enter__(self) -> Self:
        with self._open:
            self._start()
            self._open = self._open.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _desk(self, journal: Journal, jobs: Jobs) -> Desk:
        settings, database, keys = self._settings, journal.database, journal.keys
        timeout_seconds = settings.jobs.timeout_seconds
        zinc_key = self._secrets.zinc_api_key.get_secret_value()
        zinc = ZincApi(settings.zinc.url, zinc_key, timeout_seconds)
        http = self._open.enter_context(httpx.Client(timeout=timeout_seconds))
        login = LoginClient(http, settings.link.login_url, settings.link.client_id)
        wallets = Wallets(database, keys, login)
        link = LinkClient(wallets, settings.link.api_url, timeout_seconds)
        self._open.callback(zinc.close)
        self._open.callback(link.close)
        meter = Meter(database, settings.zinc.daily_lookups)
        largest_fee = to_minor(settings.zinc.largest_fee, Zinc.currency)
        merchant = Zinc(zinc, meter, keys, largest_fee)
        self._account = ZincAccount(zinc, meter, keys, largest_fee)
        store = Store(database, jobs)
        rails: list[Rail] = [
            LinkRail(database, link),
            BalanceRail(journal, balance.ZincAsProvider(self._account, zinc_key)),
        ]
        self._cards = issuing.build_rail(
            settings.stripe, issuing.secrets_in(self._secrets), journal, store, timeout_seconds
        )
        if self._cards:
            rails.append(self._open.enter_context(closing(self._cards)))
        return Desk(
            settings=settings,
            database=database,
            journal=journal,
            jobs=jobs,
            store=store,
            notices=Notices(jobs),
            merchant=merchant,
            rails={rail.name: rail for rail in rails},
            routes={LinkRail.name: merchant, BalanceRail.name: self._account},
            wallets=wallets,
            groups=Groups(partial(group_members, self._slack)),
        )

    def _start(self) -> None:
        desk, settings, api = self.desk, self._settings, self._slack
        self._secret("zinc_api_key")
        try:
            identity = api.call("auth_test")
        except (SlackRefused, TryLater) as error:
            raise HomeError(f"cannot sign in to Slack ({error}). Run `earmark doctor`.") from None
        delivery = Delivery(desk, api)
        directory = Directory(api, identity["team_id"], settings.time_zone)
        runner = Runner(desk.database, desk.jobs)
        runner.handlers = {
            INBOX: Inbox(desk, directory, delivery, reader_for(settings, self._secrets)).work,
            ADVANCE: partial(advance, desk),
            DRAW: delivery.draw,
            NOTICE: delivery.notify,
            connecting.WALLET: partial(connecting.attend, desk),
            connecting.LOGIN: partial(connecting.poll, desk),
            chasing.CHASE: partial(chasing.chase, desk),
            app_home.HOME: partial(app_home.publish, desk, api, directory),
            standing.STANDING: partial(standing.fire, desk),
            housekeeping.HOUSEKEEPING: partial(housekeeping.run, desk),
            balance.RECONCILE: partial(balance.reconcile, desk, self._account),
            **aftercare.jobs(desk, api),
        }
        if self._cards:
            runner.handlers[issuing.REREAD] = partial(issuing.reread, self._cards, desk.jobs)
        self._open.callback(desk.jobs.stop)
        desk.jobs.start(runner)
        with desk.database.write() as transaction:
            housekeeping.schedule(desk, transaction)
            if self._cards:
                issuing.schedule(self._cards, desk.jobs, transaction)
        self._listen(api, identity["user_id"], identity.get("bot_id"))

    def _listen(self, api: SlackApi, bot_user: str, bot_id: str | None) -> None:
        slack, token = self._settings.slack, api.client.token
        identity = AuthorizeResult(
            enterprise_id=None, team_id=None, bot_token=token, bot_user_id=bot_user, bot_id=bot_id
        )
        app = App(
            client=WebClient(base_url=slack.api_url),
            authorize=lambda: identity,
            signing_secret="" if slack.socket_mode else self._secret("slack_signing_secret"),
            request_verification_enabled=not slack.socket_mode,
            # Otherwise Bolt acknowledges an event before it is stored, and a crash loses it.
            process_before_response=True,
        )
        app.error(lambda error: log.error("listener.failed", error=where(error)))
        Listeners(self.desk, api).register(app)
        routes = aftercare.routes(self.desk, self._secrets.zinc_webhook_secret.get_secret_value())
        if self._cards:
            routes += issuing.routes(self._cards, issuing.secrets_in(self._secrets))
        receivers: list[SocketReceiver | HttpReceiver] = []
        if slack.socket_mode:
            receivers.append(SocketReceiver(app, self._secret("slack_app_token")))
        else:
            routes.append(events_route(app))
        if routes:
            receivers.append(server := HttpReceiver(routes, slack.host, slack.port))
            self.http_port = server.port
        for receiver in receivers:
            self._open.callback(receiver.stop)
            receiver.start()

    def _secret(self, name: str) -> str:
        if value := getattr(self._secrets, name).get_secret_value():
            return str(value)
        raise HomeError(f"EARMARK_{name.upper()} is not set. Run `earmark doctor`.")
