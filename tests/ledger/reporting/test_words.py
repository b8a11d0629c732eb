import tomllib
from datetime import date
from decimal import Decimal

import pytest
from pydantic import ValidationError

from bot.finance.reports.periods import read_period
from bot.finance.reports.words import Unclear, read_words
from bot.home.accounting import AccountingSettings

TODAY = date(2026, 12, 5)
PERIODS = {
    "2026-11": [
        *("2026-11", " 2026/11 ", "11/2026", "Nov 2026", "november, 2026", "NOV", "Nov. 2026"),
        *("last month", "Last-Month", "２０２６－１１", "2026年11月", "上个月", "in November"),
        *("2026-11-01..2026-11-30", "1 Nov to 30 Nov 2026", "2026\u201111", "Nov\xa02026"),
    ],
    "2026-Q4": ["Q4", "q4 2026", "2026Q4", "this quarter", "Oct-Dec", "4th quarter", "第四季度"],
    "2025-Q4": ["Oct to Dec 2025", "from Oct 2025 through Dec", "4Q 2025", "Oct–Dec 2025"],
    "2026": ["2026", "this year", "YTD"],
    "2026-11-25": [
        "2026-11-25",
        "25/11/2026",
        "11/25/2026",
        "Nov 25th, 2026",
        "25 Nov",
        "20261125",
    ],
    "2025-12-24": ["24 December"],
    "2025-11-01..2026-02-28": ["Nov 2025 to Feb", "Nov to Feb 2026"],
    "2026-11-01..": ["since Nov", "2026-11.."],
    "..2026-11-30": ["until Nov 2026"],
    "2026-11-29..2026-12-05": ["last 7 days"],
    "2025-11-01..2026-12-05": ["Nov 2025 to today"],
    "2026-11-01..2026-11-25": ["Nov 1 - Nov 25", "Nov 1-25", "1–25 November 2026", "Nov 1 to 25"],
    "2026-09-01..2026-11-30": ["last 3 months"],
    "2025-07-01..2025-12-31": ["H2 2025", "2025-H2"],
    "2025-11": ["202511", "Nov - 2025"],
    "all": ["all time"],
}


def test_a_period_is_read_as_people_type_it_and_its_name_reads_back():
    for name, typings in PERIODS.items():
        assert {typed: read_period(typed, TODAY).name for typed in typings} == dict.fromkeys(
            typings, name
        )
        assert read_period(name, TODAY).name == name


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("01/02/2026", "2026-01-02 or 2026-02-01"),
        ("Nov-26", "a day or a month of 2026"),
        ("Nov 25 - Nov 26", "a day or a month of 2025"),
        ("11/26", "four digits"),
        ("2026-02-30", "no such date"),
        ("2026-13", "no such date"),
        ("FY2026", "fiscal year"),
        ("2026-11..2026-10", "before its start"),
        ("Q5", "not a period"),
        ("9999", "no such date"),
        ("", "not a period"),
        ("x" * 81, "at most 80"),
    ],
)
def test_an_unclear_period_gets_its_cause(typed, cause):
    with pytest.raises(Unclear, match=cause):
        read_period(typed, TODAY)


def test_one_line_gives_period_filters_groups_and_format():
    asked = read_words("budget Field Sales last month by Merchant, rails <@U123|kim> Excel", TODAY)
    selection = asked.selection
    assert (selection.period.name, asked.form) == ("2026-11", "xlsx")
    assert selection.filters == {"person": ("U123",), "budget": ("Field Sales",)}
    assert selection.group_by == ("merchant", "rail")
    other = read_words('Q3 budget:"Events 2026" approved by <@U999> state handed over', TODAY)
    wanted = {"approver": ("U999",), "budget": ("Events 2026",), "state": ("handed_over",)}
    assert (other.selection.filters, other.selection.period.name) == (wanted, "2026-Q3")
    assert read_words("", TODAY).selection.everything
    for typed in ("by colour", "budget", "state paid", "by month year", "person kim", "soon"):
        with pytest.raises(Unclear):
            read_words(typed, TODAY)


def test_a_known_budget_needs_no_label_and_a_format_may_follow_to():
    for typed in ("field sales Nov to xero", "last month for the Field Sales budget in Xero"):
        asked = read_words(typed, TODAY, ["Sales", "Field Sales", "Nov"])
        assert (asked.selection.budget, asked.selection.period.name) == (
            ("Field Sales",),
            "2026-11",
        )
        assert asked.form == "xero"


def settings(text):
    return AccountingSettings.model_validate(tomllib.loads(text, parse_float=Decimal))


def test_the_account_map_is_read_as_people_type_it():
    typed = settings("""
        xero = {Expense = 429, "Refund due" = "610 - Owed to us", funding.issuing = 6100.10}
        beancount = {"expense: Field  SALES" = "expenses: office supplies"}
        quickbooks = {"funding:person:<@U123>" = "Staff : Kim"}
    """)
    assert typed.xero == {"expense": "429", "refund_due": "610", "funding:issuing": "6100.10"}
    assert typed.beancount == {"expense:field sales": "Expenses:Office-supplies"}
    assert typed.quickbooks == {"funding:person:U123": "Staff:Kim"}
    for text, cause in {
        'xero.expenses = "1"': "is not one of",
        'xero.expense = "Office supplies"': "code",
        'beancount.fees = "Fees"': "start with",
        'xero = {fees = "1", Fees = "2"}': "twice",
    }.items():
        with pytest.raises(ValidationError, match=cause):
            settings(text)
