"""Periods as people type them: 2026-11, Nov 2026, last month, Q4, 1 Nov to 15 Nov."""

import re
from datetime import date, timedelta

from dateutil.parser import parserinfo
from dateutil.relativedelta import relativedelta

from bot.typed import plain
from ledger.values.periods import MONTHS_IN, Period, PeriodKind

LONGEST_PERIOD_TEXT = 80
YEARS = range(1970, 3000)
EXAMPLES = "write it like 2026-11, Nov 2026, last month, Q4 or 2026-11-01..2026-11-15"
_KINDS: dict[str, PeriodKind] = {"month": "month", "quarter": "quarter", "year": "year"}
_SAME = {
    "this month": ("mtd", "month to date", "current month", "本月", "这个月", "当月"),
    "this quarter": ("qtd", "quarter to date", "current quarter", "本季度", "这个季度"),
    "this year": ("ytd", "year to date", "current year", "今年", "本年"),
    "last month": ("previous month", "prior month", "上个月", "上月"),
    "last quarter": ("previous quarter", "prior quarter", "上季度", "上个季度"),
    "last year": ("previous year", "prior year", "去年"),
    "this week": ("本周", "这周"),
    "last week": ("previous week", "上周"),
    "today": ("今天",),
    "yesterday": ("昨天",),
    "all": ("all time", "everything", "ever", "全部"),
}
_MEANING = {other: name for name, others in _SAME.items() for other in others}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "一": 1, "二": 2, "三": 3, "四": 4}
_BETWEEN = re.compile(r"\.{2,}|\b(?:to|through|thru|until|till|and)\b|\s-+\s|[–—~到至]")
_month_named = parserinfo().month


class Unclear(ValueError):
    """The words cannot be read, or can be read in two ways. The message says what to type."""


class Ambiguous(Unclear):
    """It is a period, but could be either of two."""


def read_period(typed: str, today: date) -> Period:
    """Without a year, a month, quarter or day is the latest one that has begun."""
    if len(typed) > LONGEST_PERIOD_TEXT:
        raise Unclear(f"a period has at most {LONGEST_PERIOD_TEXT} characters; {EXAMPLES}")
    text = re.sub("[‐‑−]", "-", plain(typed).lower()).strip("\"'“”‘’ ")
    text = re.sub(r"^((in|for|during|of|the|between) )+|(?<!\.)\.$", "", text)
    text = _days_of_a_month(text)
    try:
        period = (None if ".." in text else _one(text, today)) or _range(text, today)
    except Ambiguous:
        # As one date, Nov 1 - Nov 15 has too many numbers.
        if (period := _range(text, today)) is None:
            raise
    if period is None:
        raise Unclear(f"{plain(typed)!r} is not a period; {EXAMPLES}")
    return in_order(period)


def in_order(period: Period) -> Period:
    if period.first and period.last and period.first > period.last:
        raise Ambiguous(f"the period would end on {period.last}, before its start, {period.first}")
    return period


def _days_of_a_month(text: str) -> str:
    """Nov 1-15 and 1-15 Nov, with the month and any year at both ends."""
    days, year = r"(?P<first>\d\d?) ?(?:[-–]|to) ?(?P<last>\d\d?)", r"(?P<year>,? \d{4}|)"
    for form in (rf"(?P<month>[a-z]+)\.? {days}{year}", rf"{days} (?P<month>[a-z]+)\.?{year}"):
        if (found := re.fullmatch(form, text)) and _month_named(found["month"]):
            return found.expand(r"\g<first> \g<month>..\g<last> \g<month>\g<year>")
    return text


def _range(text: str, today: date) -> Period | None:
    ends = [end.strip() for end in _BETWEEN.split(re.sub(r"^(from|since) ", "", text))]
    if len(ends) == 1 and text.startswith(("from ", "since ")):
        ends.append("")
    elif len(ends) == 1 and text.count("-") == 1 and re.search("[a-z].*-.*[a-z]", text):
        ends = [end.strip() for end in text.split("-")]
    if len(ends) != 2 or not any(ends):
        return None
    # If one end is clearly a day, so is the other: Nov 1 to Nov 25.
    days = [found for end in ends if (found := re.fullmatch(r"([a-z]+)\.? (\d\d?)", end))]
    if len(days) == 2 and not all(_could_be_a_year(int(day[2]), today) for day in days):
        ends = [day.expand(r"\2 \1") for day in days]
    first, last = ends[0], "today" if ends[1] == "now" else ends[1]
    start = _one(first, today) if first else Period()
    end = _one(last, today) if last else Period()
    if start is None or end is None:
        return None
    if start.first is None or end.last is None:
        return Period(start.first, end.last)
    # An end without a year takes it from the other: Oct to Dec 2025, or Nov 2025 to Feb.
    year_on, backwards = start.first + relativedelta(years=1, days=-1), end.last < start.first
    if _has_year(last):
        start = (_is_named(first) and _one(first, end.last)) or start
    elif _is_named(last) and (_has_year(first) or (_is_named(first) and backwards)):
        end = _one(last, year_on) or end
    return Period(start.first, end.last)


def _has_year(text: str) -> bool:
    return re.search(r"\d{4}", text) is not None


def _is_named(text: str) -> bool:
    """As against one that counts from today."""
    return _relative(_MEANING.get(text, text), date(2000, 1, 1)) is None


def _one(text: str, today: date) -> Period | None:
    text = _MEANING.get(text, text)
    if not _is_named(text):
        return _relative(text, today)
    try:
        period = _named(text, today)
    except Unclear:
        raise
    except (ValueError, OverflowError):
        raise Ambiguous(f"there is no such date as {text!r}; {EXAMPLES}") from None
    return period if period and period.first and period.first.year in YEARS else None


def _relative(text: str, today: date) -> Period | None:
    match text.replace("-", " ").replace("_", " ").split():
        case ["all"]:
            return Period()
        case ["today" | "yesterday" as word]:
            return _day(today - timedelta(days=word == "yesterday"))
        case ["this" | "last" as which, "week"]:
            monday = today - timedelta(days=today.weekday(), weeks=which == "last")
            return Period(monday, monday + timedelta(days=6))
        case ["this" | "last" as which, kind] if kind in _KINDS:
            back = relativedelta(months=MONTHS_IN[kind] * (which == "last"))
            return Period.around(_KINDS[kind], today - back)
        case ["last" | "past", number, "days"] if re.fullmatch(r"[1-9][0-9]{0,3}", number):
            return Period(today - timedelta(days=int(number) - 1), today)
        case ["last" | "past", number, "months"] if re.fullmatch(r"[1-9][0-9]?", number):
            first = today.replace(day=1)
            return Period(first - relativedelta(months=int(number)), first - timedelta(days=1))
    return None


def _named(text: str, today: date) -> Period | None:
    if text.startswith("fy") or "fiscal" in text:
        raise Ambiguous("Earmark does not know your fiscal year; give its months: 2026-04..2027-03")
    if half := re.fullmatch(r"(\d{4})?[ /-]*h([12])[ /-]*(\d{4})?", text):
        first = _dated(int(half[1] or half[3] or 0), 6 * int(half[2]) - 5, 1, today)
        return Period(first, first + relativedelta(months=6, days=-1))
    for word, number in _ORDINALS.items():
        text = re.sub(f"第?{word} ?(quarter|季度)", f" q{number}", text)
    words = re.sub(
        r"第?([1-4])(?:(?:st|nd|rd|th) quarter|季度|q\b)|quarter (?=\d\b)", r" q\1", text
    )
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", words)
    words = re.sub(r"(\d\d?)月", lambda found: f" {date(2000, int(found[1]), 1):%b} ", words)
    words = re.sub(r"^(\d{4})(\d\d)(\d\d|)$", r"\1-\2-\3", words).lower()
    parts = re.findall(r"q\d|[a-z]+|[0-9]+|[^\s,./'’年日号-]", words)
    years = [int(part) for part in parts if re.fullmatch("[0-9]{4}", part)]
    numbers = [int(part) for part in parts if re.fullmatch("[0-9]{1,2}", part)]
    months = [month for part in parts if (month := _month_named(part))]
    quarters = [int(part[1]) for part in parts if re.fullmatch("q[1-4]", part)]
    if len(years) > 1 or len(years + numbers + months + quarters) != len(parts):
        return None
    year = years[0] if years else None
    match numbers, months, quarters:
        case [], [], [] if year:
            return Period.around("year", date(year, 1, 1))
        case [], [], [quarter]:
            return Period.around("quarter", _dated(year, quarter * 3 - 2, 1, today))
        case [], [month], []:
            return Period.around("month", _dated(year, month, 1, today))
        case [month], [], [] if year:
            return Period.around("month", date(year, month, 1))
        case [day], [month], []:
            # Spreadsheets write November 2026 as Nov-26.
            if not year and parts[0].isalpha() and re.fullmatch(r"[a-z]+\W+\d\d", text):
                _not_a_year(text, day, today)
            return _day(_dated(year, month, day, today))
        case [one, other], [], [] if year:
            if len(parts[0]) == 4 or one == other or other > 12:
                return _day(date(year, one, other))
            if one > 12:
                return _day(date(year, other, one))
            either = f"{date(year, one, other)} or {date(year, other, one)}"
            raise Ambiguous(f"{text!r} could be {either}; type the one you mean")
        case [_, *_], _, _ if not year and len(parts) > 1:
            raise Ambiguous(f"{text!r} needs its year in four digits; {EXAMPLES}")
    return None


def _could_be_a_year(number: int, today: date) -> bool:
    return number > 31 or 0 <= today.year % 100 - number <= 3


def _not_a_year(text: str, number: int, today: date) -> None:
    if _could_be_a_year(number, today) or " " not in text or "'" in text:
        raise Ambiguous(
            f"{text!r} could be a day or a month of 20{number:02}; add the year in full"
        )


def _dated(year: int | None, month: int, day: int, today: date) -> date:
    return date(year or today.year - ((month, day) > (today.month, today.day)), month, day)


def _day(day: date) -> Period:
    return Period(day, day)
