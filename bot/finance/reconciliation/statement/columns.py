"""Finding a statement's header, and what each of its columns means."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.finance.budgets.amounts import meanings
from bot.finance.budgets.changes import UnusableInput
from bot.finance.budgets.columns import ambiguous, currency_among
from bot.typed import plain

# Without spaces, accents or punctuation. Of several dates or amounts, the earliest here wins.
HEADINGS = {
    "date": "transactiondate transdate txndate dateoftransaction purchasedate date datetime "
    "transactiontime created createdat createddate starteddate datestarted bookingdate bookeddate "
    "postingdate posteddate postdate dateposted posted completeddate datecompleted clearingdate "
    "effectivedate settlementdate valuedate buchungstag buchungsdatum buchung datum wertstellung "
    "valuta dateoperation datedoperation fecha data 交易日期 交易时间 交易日 日期 记账日期",
    "amount": "billingamount billedamount amount transactionamount amt gross value betrag umsatz "
    "montant importe bedrag 入账金额 交易金额 金额",
    "debit": "debit debits debitamount amountdebit withdrawal withdrawals withdrawalamount "
    "withdrawalamt moneyout paidout out outflow spent charge charges soll belastung cargo "
    "支出 支出金额 借方金额",
    "credit": "credit credits creditamount amountcredit deposit deposits depositamount depositamt "
    "moneyin paidin in inflow received haben gutschrift abono 收入 收入金额 存入金额 贷方金额",
    "direction": "debitcredit creditdebit debitorcredit creditordebit creditdebitindicator drcr "
    "crdr dc cd sollhaben sh afbij 收支 借贷 借贷标志 type transactiontype",
    "currency": "billingcurrency paymentcurrency accountcurrency settlementcurrency currency "
    "currencycode transactioncurrency ccy curr wahrung waehrung devise moneda divisa "
    "入账币种 交易币种 币种 货币",
    "status": "status state transactionstatus info 交易状态 当前状态",
    "text": "description transactiondescription originaldescription details transactiondetails "
    "extendeddetails payee name merchant merchantname vendor counterparty counterpartyname memo "
    "narrative narration particulars text note notes reference ref referencenumber referenceno "
    "paymentreference id transactionid verwendungszweck buchungstext beschreibung empfanger "
    "auftraggeberempfanger begunstigterzahlungspflichtiger libelle concepto descripcion "
    "omschrijving 摘要 交易摘要 描述 交易描述 交易对方 商户名称 对方户名 商品 备注",
}
_FIELDS = {word: field for field, words in HEADINGS.items() for word in words.split()}
MONEY = ("amount", "debit", "credit")
# Banks have too many names for the other party to list, so a part of one is enough.
_DESCRIBES = re.compile(
    "descri|payee|merchant|counterpart|partner(?!iban)|beneficia|recipient|appearson"
    "|empfa|begu|对方(?!账号)|商品|订单号|商户单号"
)
NAMES = "date, description, amount, debit, credit, direction, currency and status"
UNUSED = ("", "-", "_", "skip")


@dataclass(frozen=True)
class StatementHeader:
    columns: dict[str, int]
    # All that describe a line. They are read together.
    texts: list[int]
    # What a heading says, as in "Amount (EUR)".
    currency: str | None
    width: int


def is_header(cells: Sequence[str]) -> bool:
    fields = {_FIELDS.get(_key(cell)) for cell in cells}
    return "date" in fields and not fields.isdisjoint(MONEY)


def read_header(cells: Sequence[str]) -> StatementHeader:
    keys = [_key(cell) for cell in cells]
    found = {
        field: [index for word in words.split() for index, key in enumerate(keys) if key == word]
        for field, words in HEADINGS.items()
    }
    texts = found.pop("text")
    texts = sorted({*texts, *(index for index, key in enumerate(keys) if _DESCRIBES.search(key))})
    if not texts:
        raise UnusableInput(
            "no column says whom each line paid, and an amount alone is never matched; "
            "name one Description"
        )
    for field in MONEY:
        if len(same := found[field]) > 1 and keys[same[0]] == keys[same[1]]:
            raise ambiguous(cells, same, field)
    columns = {field: indexes[0] for field, indexes in found.items() if indexes}
    unused = ("amount",) if {"debit", "credit"} <= columns.keys() else ()
    for field in unused or (("debit", "credit") if "amount" in columns else ()):
        columns.pop(field, None)
    words = (word for field in MONEY if field in columns for word in _words(cells[columns[field]]))
    width = max(index for index, cell in enumerate(cells) if plain(cell)) + 1
    return StatementHeader(columns, texts, currency_among(words), width)


def named_header(typed: str) -> StatementHeader:
    """From the names that someone gives a file's columns: date,amount,,,description."""
    names = [plain(name) for name in re.split("[,;]", typed)]
    for name in names:
        if name.casefold() not in UNUSED and _key(name) not in _FIELDS:
            raise UnusableInput(f"--columns has {name!r}; choose from {NAMES}, or leave it empty")
    if not is_header(names):
        raise UnusableInput("--columns needs a date, and an amount or a debit and a credit")
    return replace(read_header(names), width=len(names))


def _words(heading: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", plain(heading[:100]).casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[a-z]*[$€£¥₹]|[^\W_]+", bare)


def _key(heading: str) -> str:
    """The heading without its currency or time zone."""
    words = _words(heading)
    if "".join(words) in _FIELDS:
        return "".join(words)
    key = "".join(word for word in words if not meanings(word) and word not in ("utc", "gmt"))
    return key if key in _FIELDS else key.removesuffix("in")
