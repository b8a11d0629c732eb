"""The purchasing desk: everything that a step of a purchase works with."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from bot.home.settings import Settings
from bot.integrations.shops.visits import Shops
from bot.messages import Phrase
from bot.purchase.approval.groups import Groups
from bot.purchase.notices import Audience, Button, Notices
from bot.purchase.store import Store
from bot.runtime.jobs import Jobs
from commerce.merchant import Merchant, Route
from ledger.journal.database import Database, Transaction
from ledger.journal.journal import Journal
from ledger.purchase.record import Record
from ledger.reporting.openings import Openings
from ledger.values.canonical import now
from ledger.values.intent import SHOP, Intent
from payments.rail import Rail
from payments.rails.link.wallets import Wallets
from payments.rails.pay_link import PayLinkRail

# A wait is polled at a tenth of its age, so that a long one costs few calls.
BACK_OFF = 10
LONGEST_LOOK_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Desk:
    settings: Settings
    database: Database
    journal: Journal
    jobs: Jobs
    store: Store
    notices: Notices
    # Where products are found. Orders go by the route that belongs to their rail.
    merchant: Merchant
    rails: Mapping[str, Rail]
    routes: Mapping[str, Merchant]
    wallets: Wallets
    groups: Groups
    shops: Shops
    # Signed opening balances, without which a month's report reads the whole ledger.
    openings: Openings

    def rail(self, intent: Intent) -> Rail:
        return self.rails[intent.rail]

    def route(self, intent: Intent) -> Route:
        if intent.route == SHOP:
            return self.shops.route(intent.merchant, by_card=intent.rail != PayLinkRail.name)
        return self.routes[intent.rail]

    def record(self, purchase_id: str) -> Record:
        with self.database.read() as connection:
            return self.journal.record(connection, purchase_id)

    def tell_finance(
        self, transaction: Transaction, once: str, line: Phrase, *buttons: Button
    ) -> None:
        """In finance's channel; without one, each member directly."""
        finance = self.settings.finance
        audiences = [Audience(person=member) for member in finance.members]
        if finance.channel:
            first = finance.members[0] if finance.members else ""
            audiences = [Audience(person=first, channel=finance.channel, visibility="public")]
        for to in audiences:
            self.notices.tell(transaction, to, line, buttons=buttons, once=f"{once}:{to.person}")

    def next_poll_seconds(self, waiting_since: datetime) -> float:
        jobs = self.settings.jobs
        age_seconds = (now() - waiting_since).total_seconds()
        return max(jobs.poll_seconds, min(age_seconds / BACK_OFF, jobs.longest_poll_seconds))

    def next_look_seconds(self, intent: Intent, waiting_since: datetime) -> float:
        """For a look at an order. At a web shop each one starts a browser."""
        seconds = self.next_poll_seconds(waiting_since)
        if intent.route != SHOP:
            return seconds
        backed_off = min((now() - waiting_since).total_seconds() / BACK_OFF, LONGEST_LOOK_SECONDS)
        return max(seconds, self.settings.browser.poll_seconds, backed_off)
