"""The ledger's entries as the journals of an accounting tool: balanced lines in its accounts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, tzinfo

from bot.finance.reports.chart import PERSON, AccountChart
from ledger.books import accounts
from ledger.journal.chain import Link
from ledger.journal.entry_types import EntryType
from ledger.reporting import purchase as sums
from ledger.reporting.purchase import PurchaseSums
from ledger.reporting.tally import Tally
from ledger.values.periods import Period, day_of

LONGEST_DESCRIPTION = 200


@dataclass(frozen=True, slots=True)
class AccountingJournal:
    seq: int
    hash: str
    day: date
    purchase: str | None
    what: str
    merchant: str
    description: str
    # By currency: each line's account, the person whose money it is if anyone's, and amount.
    lines: dict[str, list[tuple[str, str, int]]]


class Journals:
    """Watches a tally, and hands on each entry of the period that moves money."""

    def __init__(
        self,
        period: Period,
        zone: tzinfo,
        chart: AccountChart,
        currency: str | None,
        write: Callable[[AccountingJournal], None],
    ) -> None:
        self.tally = Tally(period, zone)
        self.tally.watch = self._watch
        # By the tool's account and currency.
        self.opening: Counter[tuple[str, str]] = Counter()
        self.closing: Counter[tuple[str, str]] = Counter()
        # The tool's accounts that have a line in the period.
        self.used: set[str] = set()
        self._zone, self._chart, self._currency, self._write = zone, chart, currency, write
        self._start = period.start(zone) or ""

    def _watch(self, entry: Link, purchase: PurchaseSums | None) -> None:
        if not entry.postings and entry.type not in (
            EntryType.PURCHASE_RECODED,
            EntryType.PURCHASE_BOUGHT_BY_HAND,
        ):
            return
        amounts = self._refiled(entry, purchase) if purchase else Counter()
        for posting in entry.postings:
            account, person = self._chart.account, ""
            if posting.account == accounts.EXPENSE and purchase and purchase.filed:
                target: str | None = self._chart.expense(*purchase.filed)
            else:
                target = account(posting.account)
            if posting.account.startswith(f"{PERSON}:"):
                person = posting.account.removeprefix(f"{PERSON}:")
            if target:
                amounts[posting.currency, target, person] += posting.amount
        lines: dict[str, list[tuple[str, str, int]]] = {}
        for (currency, target, person), amount in amounts.items():
            if amount and self._currency in (None, currency):
                lines.setdefault(currency, []).append((target, person, amount))
                self.closing[target, currency] += amount
                if entry.at < self._start:
                    self.opening[target, currency] += amount
                else:
                    self.used.add(target)
        if lines and entry.at >= self._start:
            self._write(self._journal(entry, purchase, lines))

    def _refiled(self, entry: Link, purchase: PurchaseSums) -> Counter[tuple[str, str, str]]:
        """The ledger has one expense account, so a change of budget has no postings there."""
        coding, was = purchase.coding, purchase.filed
        moved: Counter[tuple[str, str, str]] = Counter()
        if coding is None or (was[0] == coding.budget if was else not purchase.sums[sums.EXPENSE]):
            return moved
        history = self.tally.budgets.get(accounts.budget_key(coding.budget))
        purchase.filed = (coding.budget, history[-1]["budget"].get("account") if history else None)
        if was:
            new = (one.amount for one in entry.postings if one.account == accounts.EXPENSE)
            cost = purchase.sums[sums.EXPENSE] - sum(new)
            moved[coding.currency, self._chart.expense(*purchase.filed), ""] += cost
            moved[coding.currency, self._chart.expense(*was), ""] -= cost
        return moved

    def _journal(
        self,
        entry: Link,
        purchase: PurchaseSums | None,
        lines: dict[str, list[tuple[str, str, int]]],
    ) -> AccountingJournal:
        coding, items = (purchase.coding, purchase.items) if purchase else (None, [])
        bought = "; ".join(f"{item.quantity} x {item.title}" for item in items)
        return AccountingJournal(
            *(entry.seq, entry.hash, day_of(entry.at, self._zone), entry.purchase),
            what=entry.type.replace(".", " ").replace("_", " "),
            merchant=coding.merchant if coding else "",
            description=bought[:LONGEST_DESCRIPTION],
            lines=lines,
        )
