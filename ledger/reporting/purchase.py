"""One purchase's running sums: what `Record` knows of it, small enough to hold by the thousand."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ledger.books import accounts
from ledger.journal.chain import ChainEntry
from ledger.journal.entry_types import EntryType
from ledger.purchase.state import FIRST_STATE, state_after

# The places in `PurchaseSums.sums`. Those from HELD on are balances; those before only accumulate.
AUTHORIZED, CHARGED, REFUNDED, EXPENSE, FEES, TAX, SHIPPING, UNITEMIZED = range(8)
HELD, PREPAID, REFUND_DUE, PAYABLE = range(8, 12)
NOTHING = (0,) * 12
PLACE_OF = {
    accounts.EXPENSE: EXPENSE,
    accounts.FEES: FEES,
    accounts.PREPAID: PREPAID,
    accounts.REFUND_DUE: REFUND_DUE,
    accounts.PAYABLE: PAYABLE,
}

BY_HAND_RAIL = "by_hand"


class BoughtItem(Struct, gc=False):
    title: str
    quantity: int


class ReportKey(Struct, frozen=True, array_like=True, gc=False):
    """Where the figures count. When it changes, they leave the old place and enter the new."""

    person: str
    budget: str
    merchant: str
    rail: str
    currency: str


class _IntentFields(Struct, gc=False):
    requester: str
    budget: str
    merchant: str
    rail: str
    currency: str
    lines: list[BoughtItem]
    approvers: list[msgspec.Raw]
    category: str | None = None
    purpose: str | None = None
    basis: str = "quoted"


class _ProposalData(Struct, gc=False):
    intent: _IntentFields
    intent_hash: str


class _AmountData(Struct, gc=False):
    amount: int
    currency: str


class _SettlementData(Struct, gc=False):
    parts: dict[str, Any]


_proposal = msgspec.json.Decoder(_ProposalData).decode
_money = msgspec.json.Decoder(_AmountData).decode
_settlement = msgspec.json.Decoder(_SettlementData).decode


class PurchaseSums(Struct, array_like=True, gc=False):
    id: str
    first_seq: int
    # None while no entry has said what is bought, as for the exceptions of Zinc's balance.
    coding: ReportKey | None = None
    state: str = FIRST_STATE
    ended: bool = False
    intent_hash: str | None = None
    proposed_at: str = ""
    items: list[BoughtItem] = []
    category: str | None = None
    purpose: str | None = None
    # None once it is recorded as bought by hand.
    basis: str | None = None
    steps: int = 0
    approved_by: list[str] = []
    sums: list[int] = field(default_factory=lambda: list(NOTHING))
    # The merchant's tax and shipping. None if it gave only a total.
    parts: tuple[int, int] | None = None
    due_since: str | None = None
    last_at: str = ""
    # In an export: the budget, and its account, that the cost now stands under.
    filed: tuple[str, str | None] | None = None
    # For each slice of the period with an entry: its first day, and how things stood before it.
    marks: list[tuple[str, ReportKey | None, tuple[int, ...]]] = []

    @property
    def approvers(self) -> list[str]:
        """The requester counts only if nobody else had to approve."""
        if self.steps == 1:
            return self.approved_by
        requester = self.coding.person if self.coding else None
        return sorted([person for person in self.approved_by if person != requester])

    def add(self, entry: ChainEntry) -> None:
        if read := _READERS.get(entry.type):
            read(self, entry)
        self.state, self.ended = state_after(
            self.state, self.ended, entry.type, entry.fields, len(self.approved_by) == self.steps
        )
        self.last_at = entry.at
        if entry.postings and self.coding:
            self._post(entry, self.coding.currency)

    def _propose(self, entry: ChainEntry) -> None:
        proposal = _proposal(entry.data)
        intent = proposal.intent
        self.coding = ReportKey(
            intent.requester, intent.budget, intent.merchant, intent.rail, intent.currency
        )
        self.intent_hash, self.proposed_at = proposal.intent_hash, entry.at
        self.items, self.category, self.purpose = intent.lines, intent.category, intent.purpose
        self.steps, self.approved_by, self.basis = len(intent.approvers), [], intent.basis

    def _approve(self, entry: ChainEntry) -> None:
        self.approved_by.append(entry.actor)

    def _release(self, entry: ChainEntry) -> None:
        self.sums[AUTHORIZED] = _money(entry.data).amount

    def _void(self, entry: ChainEntry) -> None:
        self.sums[AUTHORIZED] = 0

    def _charge(self, entry: ChainEntry) -> None:
        money = _money(entry.data)
        if self.coding and money.currency == self.coding.currency:
            self.sums[CHARGED] += money.amount

    def _settle(self, entry: ChainEntry) -> None:
        parts = _settlement(entry.data).parts
        self.parts = (parts.get("tax") or 0, parts.get("shipping") or 0) if parts else None

    def _refund(self, entry: ChainEntry) -> None:
        self.sums[REFUNDED] += _money(entry.data).amount

    def _recode(self, entry: ChainEntry) -> None:
        data = entry.fields()
        self.category, self.purpose = data["category"], data["purpose"]
        if self.coding:
            self.coding = replace(self.coding, budget=data["budget"])

    def _buy_by_hand(self, entry: ChainEntry) -> None:
        data = entry.fields()
        self.coding = ReportKey(
            data["requester"], data["budget"], data["merchant"], BY_HAND_RAIL, data["currency"]
        )
        self.category, self.purpose = data["category"], data["purpose"]
        self.proposed_at, self.parts = self.proposed_at or entry.at, None
        self.items, self.basis = [BoughtItem(data["description"], 1)], None

    def _post(self, entry: ChainEntry, currency: str) -> None:
        sums = self.sums
        expense = sums[EXPENSE]
        for posting in entry.postings:
            if posting.currency == currency:
                if place := PLACE_OF.get(posting.account):
                    sums[place] += posting.amount
                elif posting.account.endswith(":held"):
                    sums[HELD] += posting.amount
        self.due_since = (self.due_since or entry.at) if sums[REFUND_DUE] > 0 else None
        if sums[EXPENSE] == expense:
            return
        if self.parts is None:
            sums[TAX], sums[SHIPPING], sums[UNITEMIZED] = 0, 0, sums[EXPENSE]
            return
        # Merchants do not itemize credits, so these come off the goods first, then off shipping.
        left = max(sums[EXPENSE], 0)
        sums[TAX] = min(self.parts[0], left)
        sums[SHIPPING], sums[UNITEMIZED] = min(self.parts[1], left - sums[TAX]), 0


# A table, since a `match` would look each member of the enum up again for every entry.
_READERS: dict[str, Callable[[PurchaseSums, ChainEntry], None]] = {
    EntryType.INTENT_PROPOSED: PurchaseSums._propose,
    EntryType.INTENT_APPROVED: PurchaseSums._approve,
    EntryType.AUTHORIZATION_RELEASED: PurchaseSums._release,
    EntryType.AUTHORIZATION_VOIDED: PurchaseSums._void,
    EntryType.PAYMENT_CHARGED: PurchaseSums._charge,
    EntryType.PURCHASE_SETTLED: PurchaseSums._settle,
    EntryType.REFUND_CONFIRMED: PurchaseSums._refund,
    EntryType.PURCHASE_RECODED: PurchaseSums._recode,
    EntryType.PURCHASE_BOUGHT_BY_HAND: PurchaseSums._buy_by_hand,
}
