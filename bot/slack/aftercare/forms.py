"""The forms for a return, a problem and an exception, and reading what people put in them."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from bot.messages import Said, said
from bot.purchase.aftercare import access, receipts, requests, resolving
from bot.purchase.desk import Desk
from bot.purchase.notices import Refused
from bot.purchase.purchase import Purchase
from bot.slack.incoming import Incoming, Opener
from bot.slack.views import blocks
from bot.slack.views.forms import Invalid, field, modal, text_input
from bot.slack.views.voice import Voice
from ledger import exceptions
from ledger.canonical import Json
from ledger.intent import Intent

DESTINATIONS: dict[str, resolving.Destination] = {"payer": "payer", "zinc-balance": "zinc-balance"}


def read_quantities(answers: dict[str, str]) -> dict[int, int]:
    """By line. A field's name holds its line and its limit, so a mistake keeps the form open."""
    quantities, problems = {}, {}
    for name, typed in answers.items():
        if found := re.fullmatch(r"count_(\d+)_of_(\d+)", name):
            count, most = typed.strip() or "0", int(found[2])
            if count.isdecimal() and len(count) < 9 and int(count) <= most:
                quantities[int(found[1])] = int(count)
            else:
                problems[name] = said("form.bad_quantity", least=0, most=most)
    if not problems and not any(quantities.values()):
        problems = {name: said("after_form.none") for name in answers if name.startswith("count_")}
    if problems:
        raise Invalid(problems)
    return quantities


def read_resolution(answers: dict[str, str], person: str = "") -> resolving.Resolution:
    if not answers.get("reason", "").strip():
        raise Invalid({"reason": said("after_form.say_why")})
    total: Decimal | None = None
    if typed := answers.get("total", "").strip():
        try:
            total = resolving.read_total(typed)
        except Refused as refusal:
            raise Invalid({"total": refusal.why}) from None
    destination = DESTINATIONS.get(answers.get("refunded_to", ""))
    return resolving.Resolution(person, answers["reason"], total, destination)


def _return_form(desk: Desk, incoming: Incoming, purchase: Purchase) -> Json | None:
    if incoming.person != purchase.requester or not requests.is_placed(purchase):
        return None
    voice, record = Voice(purchase.language), desk.record(purchase.id)
    counts = _counts(voice, record.intent, requests.returnable(record), all_of_them=True)
    reason = _menu(voice, "reason", "return_reason", requests.REASONS)
    return modal(voice, "return_form", [reason, *counts]) if counts else None


def _problem_form(desk: Desk, incoming: Incoming, purchase: Purchase) -> Json | None:
    if incoming.person != purchase.requester or not requests.is_placed(purchase):
        return None
    voice, intent = Voice(purchase.language), desk.record(purchase.id).intent
    ordered = [line.quantity for line in intent.lines]
    counts = _counts(voice, intent, ordered, all_of_them=sum(ordered) == 1)
    problem = _menu(voice, "problem", "receipt_problem", receipts.PROBLEMS)
    return modal(voice, "problem_form", [problem, *counts])


def _resolve_form(desk: Desk, incoming: Incoming, purchase: Purchase) -> Json | None:
    if not access.is_finance(desk, incoming.person):
        return None
    voice, record = Voice(purchase.language), desk.record(purchase.id)
    seq = incoming.value.rpartition(":")[2]
    raised = next((one for one in exceptions.still_open(record) if str(one.seq) == seq), None)
    if raised is None:
        return None
    about = voice("after_form.about", what=resolving.what(raised), step=resolving.next_step(raised))
    reason = field(voice, "reason", said("after_form.why"), text_input())
    fields = [blocks.section(about), reason]
    if resolving.takes_a_total(raised, record):
        currency = raised.data["evidence"].get("currency") or record.intent.currency
        label = said("after_form.total", currency=currency)
        amount = {"type": "number_input", "is_decimal_allowed": True}
        fields.append(field(voice, "total", label, amount, optional=True))
    if raised.data["kind"] in resolving.TAKE_A_DESTINATION:
        fields.append(_menu(voice, "refunded_to", "refunded_to", DESTINATIONS, optional=True))
    return modal(voice, "resolve_form", fields)


def _counts(voice: Voice, intent: Intent, limits: list[int], all_of_them: bool) -> list[Json]:
    def count(index: int, most: int) -> Json:
        initial = str(most if all_of_them else 0)
        number = {"type": "number_input", "is_decimal_allowed": False, "initial_value": initial}
        label = said("after_form.line", title=intent.lines[index].title)
        hint: Said = said("after_form.how_many", most=most)
        return field(voice, f"count_{index}_of_{most}", label, number, hint=hint)

    return [count(index, most) for index, most in enumerate(limits) if most]


def _menu(
    voice: Voice, name: str, section: str, values: Iterable[str], optional: bool = False
) -> Json:
    options = [blocks.option(voice.plain(f"{section}.{value}"), value) for value in values]
    menu = {"type": "static_select", "options": options}
    return field(voice, name, said(f"after_form.{name}"), menu, optional)


OPENERS: dict[str, Opener] = {
    "start_return": _return_form,
    "report_problem": _problem_form,
    "resolve": _resolve_form,
}
# Each raises Invalid for answers that should keep its form open.
FORM_CHECKS: dict[str, Callable[[dict[str, str]], object]] = {
    "return_form": read_quantities,
    "problem_form": read_quantities,
    "resolve_form": read_resolution,
}
