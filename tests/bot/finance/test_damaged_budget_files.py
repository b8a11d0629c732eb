import re
from random import Random

from babel.numbers import format_currency

from bot.finance.budgets.amounts import read_amount
from bot.finance.budgets.changes import Defaults, UnusableInput
from bot.finance.budgets.importing import read_budgets
from bot.finance.budgets.sheets import BUDGETS, as_sheet
from bot.typed import plain
from ledger.books.budgets import Budget
from ledger.values.canonical import canonical
from ledger.values.money import to_major
from tests.support.damage import read_all, texts

SHEETS = [
    'Name,Amount,Period,Owner,Members\nOffice,"$1,200.50",month,U024BE7LH,everyone\nTotal,1200\n',
    "Team;Monthly budget (EUR);Owner;Members;Account\r\nLab;1.200,-;U024BE7LH;U0G9QF9C6;6100\r\n",
    "名称\t金额\t币种\t周期\t负责人\t成员\n行政\t5000元\tCNY\tyear\tU024BE7LH\tU0G9QF9C6\n",
]


def test_an_amount_written_in_any_country_is_read_exactly():
    chance = Random(1)
    for _ in range(400):
        amount = chance.randrange(10 ** chance.randint(1, 11))
        locale = chance.choice(("en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "nl_NL", "zh_CN"))
        assert (
            read_amount(format_currency(to_major(amount, "EUR"), "EUR", locale=locale), "EUR")
            == amount
        )


def test_a_damaged_amount_is_refused_or_keeps_its_digits():
    amounts = ["$1,200.50", "1.200,50 USD", "49.5", "1 200", "12,34,567", "1'200.-"]
    for typed, amount in read_all(
        lambda one: read_amount(one, "USD"), texts(amounts, 3000), ValueError
    ):
        assert str(amount).strip("0") == re.sub("[^0-9]", "", plain(typed)).strip("0"), typed


def test_a_damaged_sheet_is_refused_or_gives_budgets_that_can_be_signed():
    def read(text):
        sheet = as_sheet(text.encode(), "utf-8-sig", None, BUDGETS)
        return read_budgets(sheet, {}, Defaults("UTC"), lambda *_: None).budgets

    for _, budgets in read_all(read, texts(SHEETS, 250), UnusableInput):
        assert [Budget.model_validate_json(canonical(one.as_json())) for one in budgets] == budgets
