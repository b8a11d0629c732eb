"""Which of the company's accounts takes each of the ledger's, in one accounting tool."""

from contextlib import suppress
from functools import cache

from bot.home.accounting import (
    DEFAULTS,
    AccountingSettings,
    beancount_account,
    beancount_part,
    quickbooks_account,
    xero_code,
)
from bot.typed import plain
from ledger.books.accounts import EXPENSE, budget_key

TOOLS = ("beancount", "quickbooks", "xero")
PERSON = "funding:person"


class AccountChart:
    def __init__(self, tool: str, settings: AccountingSettings) -> None:
        self._tool, self._map = tool, getattr(settings, tool)
        # The ledger's accounts that have no mapping, each with the default that it took.
        self.unmapped: dict[str, str] = {}
        self.account, self.expense = cache(self._account), cache(self._expense)

    def _account(self, account: str) -> str | None:
        """None for a budget's account where the tool would take it for money."""
        if account.startswith("budget:"):
            parts = map(beancount_part, account.split(":")[1:])
            return ":".join(("Equity:Budgets", *parts)) if self._tool == "beancount" else None
        if account in self._map or account in DEFAULTS:
            return self._mapped(account)
        if account.startswith(f"{PERSON}:"):
            return self._within(PERSON, account.removeprefix(f"{PERSON}:"))
        return self._within("other", account)

    def _expense(self, budget: str, own_account: str | None) -> str:
        """The map's word for this budget, then the budget's own account, then `expense`."""
        if (name := f"{EXPENSE}:{budget_key(budget)}") in self._map:
            return self._mapped(name)
        if own := plain(own_account or ""):
            with suppress(ValueError):
                if self._tool == "beancount":
                    return beancount_account(
                        own if own.startswith("Expenses:") else f"Expenses:{own}"
                    )
                if self._tool == "quickbooks":
                    return quickbooks_account(own)
                # A bare word is more likely another tool's name for it than a code.
                if any(map(str.isdigit, own)):
                    return xero_code(own)
        return self._within(EXPENSE, budget_key(budget))

    def _within(self, parent: str, name: str) -> str:
        """Only Beancount needs no account to exist beforehand, so only it gets sub-accounts."""
        account = self._mapped(parent)
        if self._tool == "beancount" and parent not in self._map:
            return f"{account}:{beancount_part(name)}"
        return account

    def _mapped(self, account: str) -> str:
        if account not in self._map:
            return self.unmapped.setdefault(account, DEFAULTS[account][TOOLS.index(self._tool)])
        return str(self._map[account])
