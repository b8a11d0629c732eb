"""A statement's rows as movements. A row that cannot be read stops it: none is dropped unsaid."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from bot.budgets.amounts import (
    DecimalMark,
    mark_shown,
    meanings,
    read_amount,
    read_currency,
    signs_in,
)
from bot.budgets.changes import Refused
from bot.budgets.sheets import Cell, Layout, Sheet, as_sheet, as_text, read_bytes
from bot.reconciliation.lines import Movement
from bot.reconciliation.statement import ofx
from bot.reconciliation.statement.columns import MONEY, Header, is_header, read_header
from bot.reconciliation.statement.dates import Order, order_shown, read_date
from bot.typed import plain

LAYOUT = Layout("statements", is_header, "Date, Description, Amount", most_rows=20_000)
LONGEST_DESCRIPTION = 300
OUT = ("debit", "dr", "d", "db", "dbit", "s", "soll", "af", "支出", "借")
BACK = ("credit", "cr", "c", "crdt", "h", "haben", "bij", "收入", "贷")
NOT_POSTED = ("pending", "declined", "failed", "reverted", "cancelled", "canceled", "denied")
NOTHING = ("", "-", "--", "–", "—", "n/a")
_SUMMARY = re.compile(
    r"\W*((opening|closing|beginning|ending|starting|previous|new|available) balance"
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


@dataclass
class Statement:
    movements: list[Movement] = field(default_factory=list)
    # Whether the file says which way money went. If not, the amounts keep the file's signs.
    directed: bool = True
    # Rows that hold something, and no movement: totals, balances, and what is not posted.
    skipped_rows: list[int] = field(default_factory=list)


def read_statement(path: Path, spelling: Spelling = Spelling()) -> Statement:
    data = read_bytes(path)
    if path.suffix.lower() in (".ofx", ".qfx", ".qbo") or ofx.is_ofx(data):
        statement = Statement(ofx.movements(as_text(data, spelling.encoding), spelling.currency))
    else:
        statement = _from_sheet(as_sheet(data, spelling.encoding, spelling.sheet, LAYOUT), spelling)
    if not statement.movements:
        raise Refused("it has no posted transaction")
    return statement


def _from_sheet(sheet: Sheet, spelling: Spelling) -> Statement:
    header = read_header([cell.text for cell in sheet.rows[sheet.header_index]])
    statement, rows = Statement(), {}
    for number, cells in enumerate(sheet.rows[sheet.header_index + 1 :], sheet.header_index + 2):
        row = _Row(header, cells)
        if row.holds_no_movement():
            statement.skipped_rows += [number] if any(plain(cell.text) for cell in cells) else []
        else:
            rows[number] = row
    typed = (row.cell(name) for row in rows.values() for name in MONEY)
    mark = spelling.decimal_mark or mark_shown(_signed(c.text)[0] for c in typed if not c.is_number)
    try:
        order = spelling.dates or order_shown(row.text("date") for row in rows.values())
    except ValueError as error:
        raise Refused(str(error)) from None
    # A Type column may as well hold Sale or Fee. It counts only if it always gives a direction.
    by_column = all(row.text("direction").casefold() in OUT + BACK for row in rows.values())
    marks = {_signed(row.text("amount"))[2] for row in rows.values()} - {0}
    # Where only credits are marked, the rest are debits, and the other way round.
    unmarked = -marks.pop() if len(marks) == 1 else 0
    signed = any(_signed(row.text("amount"))[1] for row in rows.values())
    directed = set()
    for number, row in rows.items():
        try:
            row.require_whole()
            currency = row.currency(spelling.currency)
            amount, knows = row.amount(currency, mark, by_column, 0 if signed else unmarked)
            day = read_date(row.text("date"), order)
        except ValueError as error:
            raise Refused(f"row {number}: {error}") from None
        if amount:
            directed.add(knows)
            movement = Movement(f"row {number}", day, amount, currency, None, row.description)
            statement.movements.append(movement)
        else:
            statement.skipped_rows.append(number)
    if len(directed) > 1:
        raise Refused("only some amounts are marked DR or CR; mark all, or use signs alone")
    statement.directed = directed != {False}
    return statement


@dataclass(frozen=True)
class _Row:
    header: Header
    cells: list[Cell]

    def cell(self, name: str) -> Cell:
        index = self.header.columns.get(name, len(self.cells))
        return self.cells[index] if index < len(self.cells) else Cell("")

    def text(self, name: str) -> str:
        return plain(self.cell(name).text)

    @property
    def description(self) -> str:
        texts = (plain(self.cells[i].text) for i in self.header.texts if i < len(self.cells))
        return " ".join(dict.fromkeys(filter(None, texts)))[:LONGEST_DESCRIPTION]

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

    def currency(self, given: str | None) -> str:
        if self.text("currency"):
            return read_currency(self.text("currency"))
        cells = [self.cell(name) for name in MONEY]
        signs = [s for cell in cells for s in (*signs_in(_signed(cell.text)[0]), cell.sign) if s]
        if given and (not signs or given in meanings(signs[0])):
            return given
        return self.header.currency or (read_currency(signs[0]) if signs else "USD")

    def amount(
        self, currency: str, mark: DecimalMark | None, by_column: bool, unmarked: int
    ) -> tuple[int, bool]:
        """And whether its direction is known, so that money out is above zero."""

        def size(name: str) -> int:
            cell = self.cell(name)
            if not self._filled(name):
                return 0
            return read_amount(_signed(cell.text)[0], currency, "." if cell.is_number else mark)

        if "amount" not in self.header.columns:
            if size("debit") and size("credit"):
                raise ValueError("it has both a debit and a credit")
            return size("debit") - size("credit"), True
        _, negative, direction = _signed(self.text("amount"))
        if by_column:
            direction = 1 if self.text("direction").casefold() in OUT else -1
        if direction := direction or unmarked:
            return direction * size("amount"), True
        return -size("amount") if negative else size("amount"), False

    def _filled(self, name: str) -> bool:
        return self.cell(name).unworked or self.text(name).casefold() not in NOTHING


def _signed(text: str) -> tuple[str, bool, int]:
    """The amount without its sign; whether it had a minus; 1 if marked DR, and -1 if CR."""
    text, direction = plain(text).lstrip("'"), 0
    if found := re.fullmatch(r"(.*[0-9].*?) ?(?<![a-z])(cr|dr)\.?", text[:80], re.IGNORECASE):
        text, direction = found[1], 1 if found[2].lower() == "dr" else -1
    # In 1.200,- the dash stands for no cents.
    text = re.sub(r"(?<=[0-9][.,])[-–]{1,2}(?![0-9])", "00", text)
    found = re.fullmatch(
        r"([^0-9]*)\((.*)\)([^0-9]*)|([^0-9]*)[-−–](.*)|(.*[0-9][^0-9]*)[-−–]", text[:80]
    )
    bare = "".join(filter(None, found.groups())).strip() if found else text
    return re.sub(r"^([^0-9.,]*)(?=[.,][0-9])", r"\g<1>0", bare), bool(found), direction
