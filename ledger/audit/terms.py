"""The audit of a period against its term. It does not ask the gate's rule, which may be wrong."""

from datetime import datetime
from operator import attrgetter

from ledger.values.intent import Intent
from ledger.values.terms import Citation, Term

_kept = attrgetter(
    *("workspace", "requester", "merchant", "payee", "route", "rail", "address"),
    *("currency", "budget"),
)


def objection(
    period: Intent, cites: Citation, approved: Intent, term: Term, moment: datetime
) -> str | None:
    if _kept(period) != _kept(approved):
        return "with another payee, currency, budget, requester or way to pay than its term"
    if approved.period and not period.period:
        return "outside its budget's limit"
    if period.ceiling > term.amount:
        return "for more than its term allows in one period"
    if period.purchase != cites.citing_purchase:
        return f"for a period that only {cites.citing_purchase} may pay"
    if cites.period >= term.periods:
        return "for a period after the end of its term"
    if not term.start_of(cites.period) <= moment < term.start_of(cites.period + 1):
        return "for a period that was not under way"
    return None
