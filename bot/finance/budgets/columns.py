"""Finding the header of a sheet of budgets, and what each of its columns means."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.finance.budgets.amounts import meanings, read_currency
from bot.finance.budgets.changes import PERIODS, UnusableInput, unusable
from bot.typed import plain
from ledger.values.periods import PeriodKind

# Written without spaces or punctuation. Of several columns for the name, the earliest here wins.
HEADINGS = {
    "name": "budgetname name 预算名称 名称 team teamname department departmentname dept "
    "costcentrename costcentername costcentre costcenter 团队 部门 成本中心",
    "amount": "amount budgetamount limit budgetlimit spendinglimit spendlimit allocation "
    "allocated allowance budgeted cap total totalbudget 金额 预算金额 额度",
    "currency": "currency currencycode ccy curr cur 币种 货币",
    "period": "period budgetperiod frequency cadence interval renews per 周期 期间",
    "owner": "owner budgetowner budgetholder manager responsible lead 负责人",
    "members": "members member teammembers people users staff 成员",
    "account": "account expenseaccount glaccount glcode gl accountcode accountnumber accountno "
    "ledgeraccount nominalcode 科目 费用科目 会计科目",
}
# This heading is over the names in some sheets and over the amounts in others.
BUDGET = ("budget", "预算")
_FIELDS = {word: field for field, words in HEADINGS.items() for word in words.split()}
_PERIODS = {word: kind for word, kind in PERIODS.items() if len(word) > 2}
_FILLER = re.compile(r"slack|ids?|in|per|s|(fy)?(20)?[0-9]{2}|fy")
SCALED = re.compile(
    r"\b(thousands|millions)\b|[$€£('’]000s?\b|\b000'?s\b|\(\W?[km]\W?\)|[$€£][km]\b|\bk[$€£]"
    r"|\bk(usd|eur)\b|万元|千元",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class BudgetHeader:
    # The index of the column for each of a budget's fields.
    columns: dict[str, int]
    # What the amount's heading says, as in "Monthly budget (EUR)".
    currency: str | None
    period: PeriodKind | None


def is_header(cells: Sequence[str]) -> bool:
    """Two headings that are known, one of them for the name."""
    keys = [key for key in map(_key, cells) if key in _FIELDS or key in BUDGET]
    return len(keys) > 1 and any(key in BUDGET or _FIELDS[key] == "name" for key in keys)


def read_header(cells: Sequence[str]) -> BudgetHeader:
    keys = [_key(cell) for cell in cells]
    found: dict[str, list[int]] = {field: [] for field in HEADINGS}
    for index, key in enumerate(keys):
        if key in _FIELDS:
            found[_FIELDS[key]].append(index)
    found["name"].sort(key=lambda index: HEADINGS["name"].split().index(keys[index]))
    # "Monthly budget" and "Budget (USD)" are amounts, whatever else there is.
    for index in (index for index, key in enumerate(keys) if key in BUDGET):
        bare = plain(cells[index]).casefold().strip(":* ") in BUDGET
        if not found["name"] or (bare and found["amount"]):
            found["name"].insert(0, index)
        else:
            found["amount"].append(index)
    for field, indexes in found.items():
        if len(indexes) > 1 and (field != "name" or keys[indexes[0]] == keys[indexes[1]]):
            raise ambiguous(cells, indexes, field)
    columns = {field: indexes[0] for field, indexes in found.items() if indexes}
    words = _words(cells[columns["amount"]]) if "amount" in columns else []
    period = next((_PERIODS[word] for word in words if word in _PERIODS), None)
    return BudgetHeader(columns, currency_among(words), period)


def ambiguous(cells: Sequence[str], indexes: Sequence[int], field: str) -> UnusableInput:
    both = " and ".join(repr(plain(cells[index])) for index in indexes[:2])
    return UnusableInput(f"{both} could each be the {field}; rename or remove one")


def currency_among(words: Iterable[str]) -> str | None:
    """The currency that a heading names, as in "Amount (EUR)"."""
    with unusable():
        return next((read_currency(word) for word in words if meanings(word)), None)


def _words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain(heading[:100]))
    return re.findall(r"[a-z]*[$€£¥₹]|[^\W_]+", spaced.casefold())


def _key(heading: str) -> str:
    """The heading without its currency, period, year or "Slack ID"."""
    words = _words(heading)
    if "".join(words) in _FIELDS:
        return "".join(words)
    kept = (w for w in words if not (w in _PERIODS or meanings(w) or _FILLER.fullmatch(w)))
    return "".join(kept)
