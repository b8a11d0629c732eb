"""From a sheet to the budgets that it asks for, or to everything that is wrong with it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from bot.finance.budgets.amounts import mark_shown
from bot.finance.budgets.changes import (
    Defaults,
    UnusableInput,
    changed,
    is_blank,
    read_period,
    unusable,
)
from bot.finance.budgets.columns import SCALED, BudgetHeader, read_header
from bot.finance.budgets.sheets import Cell, Sheet, cell_at
from bot.typed import plain
from ledger.books.accounts import budget_key
from ledger.books.budgets import Budget, BudgetInUse

MOST_BUDGETS = 500
_TOTAL = re.compile(r"\b(sub-?)?totals?\b|^(sum|summe|gesamt)\b|合计|总计|小计", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|#+)")


@dataclass
class BudgetSheet:
    budgets: list[Budget] = field(default_factory=list)
    # What was passed over, so that nothing is dropped without a word.
    notes: list[str] = field(default_factory=list)


def read_budgets(
    sheet: Sheet,
    existing: Mapping[str, Budget],
    defaults: Defaults,
    check_change: Callable[[Budget, Budget], None],
) -> BudgetSheet:
    """Raises UnusableInput with every problem, each under its row's number."""
    headings = [plain(text) for text in sheet.headings]
    header = _header(sheet, headings)
    body = [
        (number, row)
        for number, row in sheet.body()
        if any(cell.unworked or not is_blank(cell.text) for cell in row)
        and [plain(cell.text) for cell in row] != headings
    ]
    amounts = (cell_at(row, header.columns.get("amount")) for _, row in body)
    mark = defaults.mark or mark_shown(cell.text for cell in amounts if not cell.is_number)
    defaults = replace(defaults, mark=mark)

    reading, problems, first_row = BudgetSheet(), list[str](), dict[str, int]()
    used = header.columns.values()
    if unused := [repr(text) for index, text in enumerate(headings) if text and index not in used]:
        reading.notes.append(f"Columns not read: {', '.join(unused)}.")
    for number, row in body:
        cells = {name: cell_at(row, index) for name, index in header.columns.items()}
        name = plain(cells["name"].text)
        before = existing.get(name)
        if before is None and (what := _not_a_budget(cells, row, last=number == body[-1][0])):
            reading.notes.append(f"Row {number} is {what}, and was passed over.")
            continue
        if len(first_row) == MOST_BUDGETS:
            raise UnusableInput(f"it has more than {MOST_BUDGETS} budgets; import it in parts")
        try:
            if name and (first := first_row.setdefault(budget_key(name), number)) != number:
                raise UnusableInput(f"name: the same budget is in row {first}")
            _check_width(header, headings, row)
            budget = _budget(header, cells, before, defaults)
            if before:
                check_change(before, budget)
            reading.budgets.append(budget)
        except (UnusableInput, BudgetInUse) as error:
            problems += [f"row {number}: {problem}" for problem in str(error).split("\n")]
    if problems:
        raise UnusableInput(*problems, *reading.notes)
    if not reading.budgets:
        raise UnusableInput(
            f"there are no budgets under the header in row {sheet.header_index + 1}"
        )
    return reading


def _header(sheet: Sheet, headings: list[str]) -> BudgetHeader:
    for number, row in enumerate(sheet.rows[: sheet.header_index + 1], start=1):
        if scale := SCALED.search(plain(" ".join(cell.text for cell in row))):
            raise UnusableInput(
                f"row {number}: {scale[0]!r} scales the amounts; write them in full"
            )
    with unusable(f"row {sheet.header_index + 1}: "):
        return read_header(headings)


def _not_a_budget(cells: dict[str, Cell], row: list[Cell], last: bool) -> str | None:
    """A team may be called Total Rewards, but then its row has an owner."""
    filled = {name for name, cell in cells.items() if not is_blank(cell.text)}
    if filled & {"owner", "members"} and "name" in filled:
        return None
    labels = [cells["name"]] if "name" in filled else row
    if any(_TOTAL.search(plain(cell.text)) for cell in labels):
        return "a total"
    if last and filled <= {"amount", "currency"}:
        return "a total" if "amount" in filled else "a note"
    # A name alone could be a budget that nobody filled in, so only a plain remark passes.
    first = next((plain(cell.text) for cell in row if not is_blank(cell.text)), "")
    remark = re.match(r"[#*]|(notes?|source|generated|exported|printed)\b", first, re.I)
    return "a note" if remark and len(filled) <= 1 else None


def _check_width(header: BudgetHeader, headings: list[str], row: list[Cell]) -> None:
    """An unquoted 1,200 is two cells, and its first half is a sound amount."""
    named = max(index for index, text in enumerate(headings) if text) + 1
    after_amount = row[header.columns["amount"] + 1 :][:1] if "amount" in header.columns else []
    split = len(row) > len(headings) and any(re.match(r"\d\d", c.text) for c in after_amount)
    if split or any(not is_blank(cell.text) for cell in row[named:]):
        raise UnusableInput(
            "it has more cells than the header; give each column a heading, "
            "and put quotes around a value with a comma in it"
        )


def _budget(
    header: BudgetHeader, cells: dict[str, Cell], before: Budget | None, defaults: Defaults
) -> Budget:
    for name, cell in cells.items():
        if cell.unworked:
            raise UnusableInput(
                f"{name}: its formula has no saved result; open the file and save it"
            )
        if _SPREADSHEET_ERROR.fullmatch(cell.text.strip()):
            raise UnusableInput(f"{name}: the cell shows the error {cell.text.strip()}")
    typed = {name: cell.text for name, cell in cells.items() if not is_blank(cell.text)}
    if (amount := cells.get("amount")) and amount.is_number:
        # One more zero, and 1.234 cannot be taken for a thousand and more.
        exact = f"{amount.text}0" if re.search(r"\.\d{3}$", amount.text) else amount.text
        typed["amount"] = f"{exact} {amount.sign}"
    # What the heading or an option says of the amounts holds for budgets that exist, too.
    if currency := header.currency or defaults.currency:
        typed.setdefault("currency", currency)
    if period := header.period or defaults.period:
        typed.setdefault("period", period)
    budget = changed(before, typed, defaults)
    if header.period and read_period(typed["period"]) != header.period:
        raise UnusableInput(f"period: the heading says that amounts are for a {header.period}")
    if header.currency not in (None, "USD", budget.currency):
        raise UnusableInput(f"currency: the heading says that amounts are in {header.currency}")
    return budget
