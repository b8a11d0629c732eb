"""A statement's rows as movements. A row that cannot be read stops it: none is dropped unsaid."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from bot.decimals import DecimalMark
from bot.finance.budgets.amounts import (
    mark_shown,
    meanings,
    read_amount,
    read_currency,
    signs_in,
    without_dash,
)
from bot.finance.budgets.changes import UnusableInput, unusable
from bot.finance.budgets.sheets import Cell, Layout, Sheet, as_sheet, as_text, cell_at, read_bytes
from bot.finance.reconciliation.lines import Movement
from bot.finance.reconciliation.statement import columns, ofx
from bot.finance.reconciliation.statement.columns import MONEY, StatementHeader, is_header
from bot.finance.reconciliation.statement.dates import Order, is_date, order_shown, read_date
from bot.typed import plain, quoted

EXAMPLE = "Date, Description, Amount. Or give their order: --columns date,amount,,,description"
LAYOUT = Layout("statements", is_header, EXAMPLE, most_rows=20_000)
LONGEST_DESCRIPTION = 300
OUT = ("debit", "dr", "d", "db", "dbit", "s", "soll", "af", "支出", "借")
BACK = ("credit", "cr", "c", "crdt", "h", "haben", "bij", "收入", "贷")
# Wallets in China mark so what moves within the wallet, and some refunds.
NEITHER, REFUND = ("/", "不计收支", "其他"), "退款"
NOT_POSTED = (
    *("pending", "declined", "failed", "reverted", "cancelled", "canceled", "denied"),
    *("vorgemerkt", "umsatz vorgemerkt"),
)
NOTHING = ("", "-", "--", "–", "—", "n/a")
_SUMMARY = re.compile(
    r"\W*((opening|closing|beginning|ending|starting|previous|available) balance"
    # There is a shop of this name.
    r"|new balance(\W*$| (as|on|at) )"
    r"|balance( (brought|carried))?( forward)?\W*$|(grand |sub-? ?)?totals?\W*$"
    r"|total (debits|credits|amount)|(anfangs|end)?saldo\W*$|summe\W*$|合计|总计|期[初末]余额)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Spelling:
    """What the person says of a file that could be read two ways."""

    encoding: str = "utf-8-sig"
    sheet: str | None = None
    dates: Order | None = None
    decimal_mark: DecimalMark | None = None
    currency: str | None = None
    # Their names in order, for a file with no header or an unknown one.
    columns: str | None = None


@dataclass
class BankStatement:
    movements: list[Movement] = field(default_factory=list)
    # Whether the file says which way money went. If not, the amounts keep the file's signs.
    directed: bool = True
    # Rows that hold something, and no movement: totals, balances, and what is not posted.
    skipped_rows: list[int] = field(default_factory=list)
    # Whether some rows are in dollars only because nothing names a currency.
    currency_assumed: bool = False


def read_statement(path: Path, spelling: Spelling = Spelling()) -> BankStatement:
    data = read_bytes(path)
    if path.suffix.lower() in (".ofx", ".qfx", ".qbo") or ofx.is_ofx(data):
        statement = BankStatement(
            ofx.movements(as_text(data, spelling.encoding), spelling.currency)
        )
    elif data.startswith(b"%PDF"):
        raise UnusableInput("it is a PDF; download the statement as CSV, XLSX or OFX")
    else:
        statement = _from_sheet(*_table(data, spelling), spelling)
    if not statement.movements:
        raise UnusableInput("it has no posted transaction")
    return statement


def _table(data: bytes, spelling: Spelling) -> tuple[Sheet, StatementHeader]:
    if spelling.columns is None:
        sheet = as_sheet(data, spelling.encoding, spelling.sheet, LAYOUT)
        return sheet, columns.read_header(sheet.headings)
    header = columns.named_header(spelling.columns)

    def is_first(cells: Sequence[str]) -> bool:
        place = header.columns["date"]
        return len(cells) > max(place, 1) and is_date(cells[place])

    layout = replace(LAYOUT, is_header=is_first)
    try:
        sheet = as_sheet(data, spelling.encoding, spelling.sheet, layout)
    except UnusableInput as refusal:
        if str(refusal) != layout.no_header:
            raise
        raise UnusableInput("its first rows have no date where --columns puts it") from None
    sheet = replace(sheet, header_index=sheet.header_index - 1)
    return sheet, replace(header, width=max(header.width, len(sheet.rows[sheet.header_index + 1])))


def _from_sheet(sheet: Sheet, header: StatementHeader, spelling: Spelling) -> BankStatement:
    statement, rows = BankStatement(), {}
    for number, cells in sheet.body():
        row = _Row(header, cells)
        if row.holds_no_movement():
            statement.skipped_rows += [number] if any(plain(cell.text) for cell in cells) else []
        else:
            rows[number] = row
    typed = (row.cell(name) for row in rows.values() for name in MONEY)
    sizes = (_signed(cell.text).size for cell in typed if not cell.is_number)
    mark = spelling.decimal_mark or mark_shown(sizes)
    with unusable():
        order = spelling.dates or order_shown(row.text("date") for row in rows.values())
    amounts = [_signed(row.text("amount")) for row in rows.values()]
    marks = {amount.direction for amount in amounts} - {0}
    # Where only credits are marked, the rest are debits, and the other way round.
    unmarked = -marks.pop() if len(marks) == 1 else 0
    signed = any(amount.negative for amount in amounts)
    # A Type column may as well hold Sale or Fee. With signs, it counts only if it always gives a
    # direction. Without them nothing else tells money back from money out.
    ways = [row.way for row in rows.values()]
    by_column = all(ways) or (any(ways) and not signed and not marks and not unmarked)
    usually_negative = {name for name in MONEY if _is_mostly_negative(rows.values(), name)}
    directed = set()
    for number, row in rows.items():
        with unusable(f"row {number}: "):
            row.require_whole()
            currency = row.currency(spelling.currency) or "USD"
            if "amount" in header.columns:
                amount, knows = row.amount(currency, mark, by_column, 0 if signed else unmarked)
            else:
                amount, knows = row.debit_less_credit(currency, mark, usually_negative), True
            day = read_date(row.text("date"), order)
        if amount:
            directed.add(knows)
            statement.currency_assumed |= row.currency(spelling.currency) is None
            movement = Movement(f"row {number}", day, amount, currency, None, row.description)
            statement.movements.append(movement)
        else:
            statement.skipped_rows.append(number)
    if len(directed) > 1:
        raise UnusableInput("only some amounts are marked DR or CR; mark all, or use signs alone")
    statement.directed = directed != {False}
    return statement


def _is_mostly_negative(rows: Collection["_Row"], column: str) -> bool:
    signs = [_signed(text).negative for row in rows if re.search("[1-9]", text := row.text(column))]
    return 2 * sum(signs) > len(signs)


@dataclass(frozen=True)
class _Row:
    header: StatementHeader
    cells: list[Cell]

    def cell(self, name: str) -> Cell:
        return cell_at(self.cells, self.header.columns.get(name))

    def text(self, name: str) -> str:
        return plain(self.cell(name).text)

    @property
    def description(self) -> str:
        texts = (plain(cell_at(self.cells, index).text) for index in self.header.texts)
        return " ".join(dict.fromkeys(filter(None, texts)))[:LONGEST_DESCRIPTION]

    @property
    def way(self) -> int:
        """By its column of directions: 1 for money out, -1 for money back, or 0."""
        word = self.text("direction").casefold()
        refund = word in NEITHER and REFUND in self.description + self.text("status")
        return 1 if word in OUT else -1 if word in BACK or refund else 0

    def holds_no_movement(self) -> bool:
        date, has_money = self.text("date"), any(self._filled(name) for name in MONEY)
        dated = bool(re.search(r"\d.*\d.*\d", date))
        if not has_money and (not dated or len(date.split()) > 4):
            return True
        first = next((text for cell in self.cells if (text := plain(cell.text))), "")
        return bool(
            _SUMMARY.match(self.description)
            or _SUMMARY.match(first)
            or self.text("status").casefold() in NOT_POSTED
            or date.casefold() in NOT_POSTED
            or (self.text("direction") in NEITHER and not self.way)
            or (not dated and is_header([cell.text for cell in self.cells]))
        )

    def require_whole(self) -> None:
        if any(plain(cell.text) for cell in self.cells[self.header.width :]):
            raise ValueError("it has more cells than the header; quote text that has a separator")
        if any(self.cell(name).unworked for name in MONEY):
            raise ValueError("its amount is a formula with no saved result; save the file again")
        if not any(self._filled(name) for name in MONEY):
            raise ValueError("it has no amount")
        if not self.text("date"):
            raise ValueError("it has an amount and no date")

    def currency(self, given: str | None) -> str | None:
        if self.text("currency"):
            return read_currency(self.text("currency"))
        cells = [self.cell(name) for name in MONEY]
        signs = [s for cell in cells for s in (*signs_in(_signed(cell.text).size), cell.sign) if s]
        if given and (not signs or given in meanings(signs[0])):
            return given
        return self.header.currency or (read_currency(signs[0]) if signs else None)

    def amount(
        self, currency: str, mark: DecimalMark | None, by_column: bool, unmarked: int
    ) -> tuple[int, bool]:
        """And whether its direction is known, so that money out is above zero."""
        size = self._size("amount", currency, mark)
        _, negative, direction = _signed(self.text("amount"))
        if by_column and not (direction := self.way):
            word = quoted(self.text("direction"))
            raise ValueError(f"{word} does not say which way the money went; write Debit or Credit")
        if direction := direction or unmarked:
            return direction * size, True
        return -size if negative else size, False

    def debit_less_credit(
        self, currency: str, mark: DecimalMark | None, usually_negative: Collection[str]
    ) -> int:
        """An amount against its column's usual sign is a reversal."""
        debit, credit = (
            self._size(name, currency, mark)
            * (1 if _signed(self.text(name)).negative == (name in usually_negative) else -1)
            for name in ("debit", "credit")
        )
        if debit and credit:
            raise ValueError("it has both a debit and a credit")
        return debit - credit

    def _size(self, name: str, currency: str, mark: DecimalMark | None) -> int:
        cell = self.cell(name)
        if not self._filled(name):
            return 0
        return read_amount(_signed(cell.text).size, currency, "." if cell.is_number else mark)

    def _filled(self, name: str) -> bool:
        return self.cell(name).unworked or self.text(name).casefold() not in NOTHING


class _Signed(NamedTuple):
    size: str
    negative: bool
    # 1 if marked DR, and -1 if CR.
    direction: int


def _signed(text: str) -> _Signed:
    text, direction = plain(text).lstrip("'"), 0
    if found := re.fullmatch(r"(.*[0-9].*?) ?(?<![a-z])(cr|dr)\.?", text[:80], re.IGNORECASE):
        text, direction = found[1], 1 if found[2].lower() == "dr" else -1
    text = without_dash(text)
    found = re.fullmatch(
        r"([^0-9]*)\((.*)\)([^0-9]*)|([^0-9]*)[-−–](.*)|(.*[0-9][^0-9]*)[-−–]", text[:80]
    )
    bare = "".join(filter(None, found.groups())).strip() if found else text
    return _Signed(re.sub(r"^([^0-9.,]*)(?=[.,][0-9])", r"\g<1>0", bare), bool(found), direction)
