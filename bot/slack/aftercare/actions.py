"""What the buttons, forms and commands about a sent order do."""

from collections.abc import Callable
from functools import partial

from bot.dialogue.request import Language
from bot.messages import said
from bot.purchase.aftercare import access, answering, enquiries, receipts, requests, resolving
from bot.purchase.aftercare.wording import button
from bot.purchase.notices import Audience, Refused, Row
from bot.purchase.purchase import Purchase
from bot.purchase.tables import purchases
from bot.slack.aftercare import forms
from bot.slack.incoming import Act, PurchaseAction
from ledger import exceptions

MOST_EXCEPTIONS = 20


def on_order(act: Act, purchase: Purchase, _revision: int, more: list[str]) -> None:
    desk, transaction, person, answers = act.desk, act.transaction, act.person, act.incoming.answers
    access.require_sight(desk, transaction.connection, purchase, person)
    match act.incoming.action, more:
        case "track", []:
            answering.ask(desk, transaction, purchase, act.audience, "track")
        case "check_late", []:
            answering.ask(desk, transaction, purchase, act.audience, "late")
        case "cancel_order", []:
            requests.cancel(desk, transaction, purchase, person)
            desk.notices.tell(transaction, act.audience, said("after.cancelling"))
        case "send_claim", []:
            requests.claim_late(desk, transaction, purchase, person)
        case "received", []:
            receipts.confirm(desk, transaction, purchase, act.audience)
        case "claim_problem", [receipt] if receipt.isdecimal():
            receipts.claim(desk, transaction, purchase, person, int(receipt))
        case "return_form", [] if answers.get("reason") in requests.REASONS:
            quantities = forms.read_quantities(answers)
            requests.give_back(desk, transaction, purchase, person, answers["reason"], quantities)
        case "problem_form", [] if answers.get("problem") in receipts.PROBLEMS:
            affected = forms.read_quantities(answers)
            receipts.report(desk, transaction, purchase, act.audience, answers["problem"], affected)
        case ("start_return" | "report_problem") as action, []:
            # These arrive only when no form was opened.
            record = requests.placed_record(desk, transaction, purchase, person)
            nothing_left = action == "start_return" and not any(requests.returnable(record))
            raise Refused(
                said("after_refused.not_returnable" if nothing_left else "refused.no_form")
            )
        case _:
            raise Refused(said("refused.unknown_button"))


def resolve(act: Act, purchase: Purchase, _revision: int, more: list[str]) -> None:
    desk, transaction = act.desk, act.transaction
    _require_finance(act)
    still_open = exceptions.still_open(desk.journal.locked_record(transaction, purchase.id))
    if more not in ([str(raised.seq)] for raised in still_open):
        raise Refused(said("after_refused.resolved"))
    if act.incoming.action == "resolve":
        raise Refused(said("refused.no_form"))
    seq, resolution = int(more[0]), forms.read_resolution(act.incoming.answers, act.person)
    resolving.resolve(desk.journal, transaction, desk.settings, purchase.id, seq, resolution)
    desk.notices.tell(transaction, act.audience, said("after.resolved", seq=seq, id=purchase.id))


def list_orders(language: Language, act: Act) -> None:
    enquiries.list_orders(act.desk, act.transaction, _in(language, act))


def list_exceptions(language: Language, act: Act) -> None:
    _require_finance(act)
    desk, connection = act.desk, act.transaction.connection
    found = exceptions.all_open(connection, desk.journal.keys.trusted)
    rows = []
    for raised in found[:MOST_EXCEPTIONS]:
        line = said(
            "after.exception",
            seq=raised.seq,
            id=str(raised.purchase),
            age=resolving.age(raised),
            what=resolving.what(raised),
            evidence=resolving.evidence_text(raised),
            step=resolving.next_step(raised),
        )
        owners = desk.store.find(connection, purchases.c.id == raised.purchase)
        rows.append(Row(line=line, buttons=tuple(button(p, "resolve", raised.seq) for p in owners)))
    heading = said("after.exceptions" if found else "after.no_exceptions", count=len(found))
    more = [said("after.oldest_only", count=MOST_EXCEPTIONS)] if len(found) > len(rows) else []
    desk.notices.tell(act.transaction, _in(language, act), heading, *rows, *more)


def _require_finance(act: Act) -> None:
    if not access.is_finance(act.desk, act.person):
        raise Refused(said("after_refused.finance_only"))


def _in(language: Language, act: Act) -> Audience:
    return act.audience.model_copy(update={"language": language})


PURCHASE_ACTIONS: dict[str, PurchaseAction] = {
    **dict.fromkeys(enquiries.ACTIONS.values(), on_order),
    **dict.fromkeys(("send_claim", "claim_problem", "return_form", "problem_form"), on_order),
    **dict.fromkeys(("resolve", "resolve_form"), resolve),
}
COMMANDS: dict[str, Callable[[Act], None]] = {
    **dict.fromkeys(("orders", "my orders"), partial(list_orders, "en")),
    **dict.fromkeys(("订单", "我的订单"), partial(list_orders, "zh")),
    "exceptions": partial(list_exceptions, "en"),
    "异常": partial(list_exceptions, "zh"),
}
