"""The purchasing desk: everything that a step of a purchase works with."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from bot.messages import Said
from bot.purchase.groups import Groups
from bot.purchase.jobs import Jobs
from bot.purchase.notices import Audience, Button, Notices
from bot.purchase.store import Store
from bot.settings import Settings
from commerce.merchant import Merchant
from ledger.canonical import now
from ledger.database import Database, Transaction
from ledger.intent import Intent
from ledger.journal import Journal
from ledger.record import Record
from payments.link.wallets import Wallets
from payments.rail import Rail

# A wait is polled at a tenth of its age, so that a long one costs few calls.
BACK_OFF = 10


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

    def rail(self, intent: Intent) -> Rail:
        return self.rails[intent.rail]

    def route(self, intent: Intent) -> Merchant:
        return self.routes[intent.rail]

    def record(self, purchase_id: str) -> Record:
        with self.database.read() as connection:
            return self.journal.record(connection, purchase_id)

    def tell_finance(
        self, transaction: Transaction, once: str, line: Said, *buttons: Button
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
