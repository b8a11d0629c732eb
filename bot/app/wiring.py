"""The one place where settings become merchants, rails and a desk."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

import httpx

from bot.assistant.readers import chooser_for
from bot.home.folder import Home
from bot.integrations import issuing
from bot.integrations.shops import logins
from bot.integrations.shops.listing import Listed, Shop
from bot.integrations.shops.visits import Shops
from bot.integrations.zinc import balance
from bot.purchase.approval.groups import Groups
from bot.purchase.desk import Desk
from bot.purchase.notices import Notices
from bot.purchase.store import Store
from bot.runtime.jobs import Jobs
from bot.runtime.pacing import zinc_limit
from bot.slack.api import SlackApi
from bot.slack.directory import group_members
from commerce.merchants.zinc.account import ZincAccount
from commerce.merchants.zinc.api import ZincApi
from commerce.merchants.zinc.merchant import Zinc
from ledger.books.lookups import Meter
from ledger.journal.journal import Journal
from ledger.reporting.openings import Openings
from ledger.values.money import to_minor
from payments.rail import Rail
from payments.rails.issuing.rail import IssuingRail
from payments.rails.link.client import LinkClient
from payments.rails.link.login import LoginClient
from payments.rails.link.rail import LinkRail
from payments.rails.link.wallets import Wallets
from payments.rails.pay_link import PayLinkRail
from payments.rails.prepaid import BalanceRail


@dataclass(frozen=True)
class Parts:
    desk: Desk
    zinc_account: ZincAccount
    cards: IssuingRail | None


def assemble(home: Home, journal: Journal, jobs: Jobs, slack: SlackApi, opened: ExitStack) -> Parts:
    """Whatever must be closed afterwards is left on `opened`."""
    settings, secrets = home.settings(), home.secrets()
    database, keys = journal.database, journal.keys
    timeout_seconds = settings.jobs.timeout_seconds
    zinc_key = secrets.zinc_api_key.get_secret_value()
    zinc = ZincApi(
        settings.zinc.url, zinc_key, timeout_seconds, zinc_limit(database, settings.operations)
    )
    http = opened.enter_context(httpx.Client(timeout=timeout_seconds))
    login = LoginClient(http, settings.link.login_url, settings.link.client_id)
    wallets = Wallets(database, keys, login)
    link = LinkClient(wallets, settings.link.api_url, timeout_seconds)
    opened.callback(zinc.close)
    opened.callback(link.close)
    meter = Meter(database, settings.zinc.daily_lookups)
    largest_fee = to_minor(settings.zinc.largest_fee, Zinc.currency)
    merchant = Zinc(zinc, meter, keys, largest_fee)
    account = ZincAccount(zinc, meter, keys, largest_fee)
    store = Store(database, jobs)
    rails: list[Rail] = [
        LinkRail(database, link),
        BalanceRail(journal, balance.ZincAsProvider(account, zinc_key)),
        PayLinkRail(journal),
    ]
    cards = issuing.build_rail(
        settings.stripe, issuing.secrets_in(secrets), journal, store, timeout_seconds
    )
    if cards:
        rails.append(opened.enter_context(closing(cards)))

    def tell_owner(shop: Shop) -> None:
        logins.report_lapse(desk, shop)

    choose = chooser_for(settings, secrets)
    desk = Desk(
        shops=Shops(Listed(home.folder), settings, journal, choose, tell_owner),
        settings=settings,
        database=database,
        journal=journal,
        jobs=jobs,
        store=store,
        notices=Notices(jobs, keys),
        merchant=merchant,
        rails={rail.name: rail for rail in rails},
        routes={LinkRail.name: merchant, BalanceRail.name: account},
        wallets=wallets,
        openings=Openings(home.folder / "openings", keys.trusted, keys),
        groups=Groups(partial(group_members, slack)),
    )
    return Parts(desk, account, cards)
