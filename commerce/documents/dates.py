"""The date of a document, and the day on which it is due."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from babel.dates import get_month_names

from commerce.documents.layout import Row, fold, labelled

MONTHS = {
    fold(name).rstrip("."): number
    for language in ("en", "en_GB", "de", "fr", "es", "it", "nl", "pt", "pl", "sv")
    for number, name in (
        *get_month_names("wide", locale=language).items(),
        *get_month_names("abbreviated", locale=language).items(),
    )
}
MONTH = rf"(?P<name>{'|'.join(map(re.escape, MONTHS))})(?![a-z])\.?"
# OCR often drops the space between a date and its time.
YEAR = r"(?P<year>20\d\d|\d\d)(?=\d\d?:\d\d|(?![\d:]|[./-]\d))"
START = r"(?<![\d/])(?<!\d[.-])"
DAY = r"(?P<day>\d\d?)"
NUMERIC = re.compile(rf"{START}{DAY}(?P<mark>[./-])(?P<month>\d\d?)(?P=mark){YEAR}")
FORMS = (
    re.compile(
        rf"{START}(?P<year>20\d\d) ?[./年-] ?(?P<month>\d\d?) ?[./月-] ?{DAY}(?=\d\d:|\D|$)"
    ),
    re.compile(rf"{START}{DAY}(?:st|nd|rd|th|er|\.| de)?[ /-]?{MONTH}(?: de|,)?[ /-]?{YEAR}"),
    re.compile(rf"\b{MONTH} ?{DAY}(?:st|nd|rd|th)?(?: ?, ?| ){YEAR}"),
    NUMERIC,
)
DUE = re.compile(
    r"due date|date due|\bdue(?: on| by)?\b|pay(?:able)? by|fallig\w*(?: am| bis)?|zahlbar bis"
    r"|zahlungsziel|echeance|date limite|vervaldatum|vencimiento|scadenza|到期日期?|付款期限"
)
ISSUED = re.compile(
    r"(?:invoice|issue|receipt|quote|bill) date|date (?:of issue|issued|paid)|issued(?: on)?"
    r"|(?:rechnungs|factuur ?)datum|date (?:de (?:la )?facture|d.emission)|开票日期"
)
ANY_DATE = re.compile(
    r"^(?:dated?(?! (?:due|limite|of|d.?e))|datum|fecha|data)\b|^日期|交易时间|支付时间"
)
OTHER_DATE = re.compile(rf"{DUE.pattern}|expir|valid|until|return|period|deliver|gultig|有效")


def dates_of(
    rows: Sequence[Row], month_first: bool | None
) -> tuple[datetime.date | None, datetime.date | None]:
    """Issued and due. A date that can be read in two ways, with no hint of which, is unread."""
    orders = {
        int(match["month"]) > 12
        for row in rows
        for match in NUMERIC.finditer(row.folded)
        if (int(match["month"]) > 12) != (int(match["day"]) > 12)
        and len([*_days(match, None)]) == 1
    }
    if len(orders) == 1:
        month_first = orders.pop()
    due = _first(labelled(rows, DUE), month_first)
    texts = [*labelled(rows, ISSUED), *labelled(rows, ANY_DATE)]
    if any(map(_written, texts)):
        return _first(texts, month_first), due
    cells = (cell.text for row in rows if not OTHER_DATE.search(row.folded) for cell in row.cells)
    issued = _first(cells, month_first)
    return (None if issued == due else issued), due


def _first(texts: Iterable[str], month_first: bool | None) -> datetime.date | None:
    for text in texts:
        for match in _written(text):
            days = set(_days(match, None))
            days = days if len(days) == 1 else set(_days(match, month_first))
            return days.pop() if len(days) == 1 else None
    return None


def _written(text: str) -> list[re.Match[str]]:
    found = (match for form in FORMS for match in form.finditer(fold(text)))
    return sorted((one for one in found if any(_days(one, None))), key=lambda one: one.start())


def _days(match: re.Match[str], month_first: bool | None) -> Iterator[datetime.date]:
    parts = match.groupdict()
    year, day = 2000 + int(parts["year"]) % 100, int(parts["day"])
    month = MONTHS[parts["name"]] if "name" in parts else int(parts["month"])
    readings = [(month, day)]
    if parts.get("mark") in ("/", "-") and month_first is not False:
        readings = [(day, month)] if month_first else [(month, day), (day, month)]
    for reading in readings:
        with suppress(ValueError):
            yield datetime.date(year, *reading)
