"""`/earmark report` and `export`: a few figures in the chat, and the file as a direct message."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

from sqlalchemy import Connection

from bot import closing
from bot.messages import Said, cash, people, said
from bot.purchase.notices import Button
from bot.reporting.books import BOOK_FORMATS, CannotExport, Written, write_books
from bot.reporting.files import file_name, write_report
from bot.reporting.words import Unclear, read_words
from bot.reporting.workbook import TooLong
from bot.slack.files import FilesNotAllowed
from bot.slack.finance.task import Work, joined, last_month, today
from bot.slack.views.voice import LONGEST_VALUE
from ledger import budgets
from ledger.export import jsonl
from ledger.objection import Objection
from ledger.periods import Period
from ledger.reporting.result import Report
from ledger.reporting.selection import Selection, Viewer
from ledger.reporting.summary import summarize

JOURNAL_FORMAT = "jsonl"
LARGEST_MEGABYTES = 50
OTHER_FIGURES = ("held", "refund_due", "refunded")
MOST_GROUPS = 15


def report(work: Work) -> None:
    desk = work.desk
    selection, form = _asked(work)
    if form in BOOK_FORMATS:
        export(work)
        return
    form = form or "html"
    with TemporaryFile() as file:
        with desk.database.read() as connection:
            selection = replace(selection, viewer=_viewer(work, connection))
            trusted, zone = desk.journal.keys.trusted, desk.settings.time_zone
            found = summarize(
                connection,
                trusted,
                selection,
                zone,
                timeline=form == "html",
                openings=desk.openings,
            )
        found.names = desk.settings.accounting.names
        try:
            with found:
                write_report(found, form, file)
        except TooLong as error:
            raise Objection("cannot_export", why=str(error)) from None
        heading, *figures = summary(found)
        outcome = _send(work, file_name(selection.period, form), file, heading)
    work.answer(heading, *figures, outcome)


def export(work: Work) -> None:
    desk, words = work.desk, work.task.argument(0)
    closing.require_finance(desk.settings, work.person)
    whole_journal = words.casefold() == JOURNAL_FORMAT
    selection, form = (Selection(), JOURNAL_FORMAT) if whole_journal else _asked(work)
    if form is None:
        _offer_formats(work, selection.period if words else last_month(desk))
        return
    if not whole_journal and form not in BOOK_FORMATS:
        report(work)
        return
    if selection.filters or selection.group_by:
        raise Objection("filtered_books")
    with TemporaryFile() as file:
        with desk.database.read() as connection:
            written = _write_export(work, connection, selection.period, form, file)
        comment = said("report.export", form=form, period=_period(selection.period))
        work.answer(_send(work, written.name, file, comment), *map(_note, written.notes))


def summary(found: Report) -> Iterator[Said]:
    viewer = found.selection.viewer
    scope = "all" if viewer is None else "budgets" if viewer.budgets else "own"
    period, budget_names = (
        _period(found.selection.period),
        ", ".join(viewer.budgets if viewer else ()),
    )
    yield said(f"report.heading_{scope}", period=period, budgets=budget_names)
    if filters := found.selection.filters:
        named = "; ".join(f"{trait} {', '.join(values)}" for trait, values in filters.items())
        yield said("report.filtered", filters=named)
    if not found.verified:
        yield said("report.not_verified")
    if found.exceptions:
        yield said("report.exceptions", count=len(found.exceptions))
    for currency, figures in found.currencies.items():
        parts = [
            said(f"report.{name}", amount=cash(amount, currency))
            for name in OTHER_FIGURES
            if (amount := getattr(figures, name))
        ]
        yield joined(said("report.spent", amount=cash(figures.spent, currency)), *parts)
    for group in found.groups[:MOST_GROUPS]:
        name = joined(*(_group_name(trait, value) for trait, value in group.by.items()))
        yield said("report.group", name=name, amount=cash(group.figures.spent, group.currency))
    if found.groups[MOST_GROUPS:]:
        yield said("report.more_groups", count=len(found.groups) - MOST_GROUPS)
    yield said("report.count", count=found.count) if found.count else said("report.empty")
    yield from map(_note, found.notes)


def _asked(work: Work) -> tuple[Selection, str | None]:
    with work.desk.database.read() as connection:
        known = budgets.budgets(connection, work.desk.journal.keys.trusted).values()
    try:
        asked = read_words(work.task.argument(0), today(work.desk), [one.name for one in known])
    except Unclear as error:
        raise Objection("unclear_report", why=str(error)) from None
    return asked.selection, asked.form


def _viewer(work: Work, connection: Connection) -> Viewer | None:
    if work.is_finance:
        return None
    known = budgets.budgets(connection, work.desk.journal.keys.trusted).values()
    return Viewer(work.person, tuple(one.name for one in known if one.owner == work.person))


def _offer_formats(work: Work, period: Period) -> None:
    def button(form: str, words: str) -> Button:
        label = said(f"closing_button.{form}")
        return work.button(f"export_{form}", words, label=label)

    buttons = [button(form, f"{form} {period.name}") for form in (*BOOK_FORMATS, "xlsx")]
    work.answer(
        said("report.formats", period=_period(period)),
        buttons=(*buttons, button(JOURNAL_FORMAT, JOURNAL_FORMAT)),
    )


def _write_export(
    work: Work, connection: Connection, period: Period, form: str, file: IO[bytes]
) -> Written:
    if form == JOURNAL_FORMAT:
        file.writelines(f"{line}\n".encode() for line in jsonl(connection))
        return Written("earmark-journal.jsonl", [])
    settings, trusted = work.desk.settings, work.desk.journal.keys.trusted
    try:
        zone, accounting = settings.time_zone, settings.accounting
        return write_books(connection, trusted, period, zone, accounting, form, file)
    except CannotExport as error:
        raise Objection("cannot_export", why=str(error)) from None


def _send(work: Work, name: str, file: IO[bytes], comment: Said) -> Said:
    """What became of the file. The figures are worth telling even where it cannot be sent."""
    most_bytes = LARGEST_MEGABYTES * 1024 * 1024
    file.seek(0)
    content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        return said("report.too_large", most=LARGEST_MEGABYTES)
    if not content:
        return said("report.empty")
    try:
        work.send(name, content, comment)
    except FilesNotAllowed:
        return said("files.not_allowed")
    return said("closing.sent")


def _group_name(trait: str, value: str | None) -> Said:
    is_person = value and trait in ("person", "approver") and value.isalnum()
    return said("report.name", name=people(value) if value and is_person else value or "-")


def _note(text: str) -> Said:
    """In pieces, since one value in a message is cut at a title's length."""
    first, *rest = textwrap.wrap(text, LONGEST_VALUE // 2)
    return said("report.note", text=first, rest=_note(" ".join(rest)) if rest else "")


def _period(period: Period) -> Said | str:
    return said("report.all_time") if period == Period() else period.name
