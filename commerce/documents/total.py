"""Which amount is the total. A wrong one is far worse than none, so a conflict gives None."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile

from commerce.documents.amounts import Amount
from commerce.documents.roles import Role

COIN = Decimal("0.05")  # the most that cash is rounded by
MOST_ADJUSTMENTS = 6
MOST_CLAIMS = 40
ROUNDING = re.compile("r[o0]u?nd")
ON_TOP = re.compile(r"\btip\b|gratuity|trinkgeld|pourboire|propina|zzgl|\bplus\b")
IN_ALL = re.compile(r"total|amount paid|you paid|支付金额|付款金额")
INSTALMENT = re.compile(r"deposit|advance|prepa|partial|anzahlung|acompte|定金|预付")


def total_of(amounts: Sequence[Amount]) -> Decimal | None:
    claims = _claims(amounts)
    if len(claims) > MOST_CLAIMS:
        return None
    paid = _paid(amounts)
    standing = [one for one in claims if not _overtaken(one, claims, amounts)]
    total = _chosen(standing, paid, amounts) if claims else _unlabelled(paid, amounts)
    return total if total and total > 0 else None


def balance_of(amounts: Sequence[Amount], total: Decimal) -> Decimal | None:
    """What is left to pay, if the last word on that is less than the total."""
    due = _values(amounts, Role.DUE)
    return due[-1] if due and 0 <= due[-1] < total - COIN else None


def _values(amounts: Sequence[Amount], *roles: Role) -> list[Decimal]:
    return [one.value for one in amounts if one.role in roles]


def _claims(amounts: Sequence[Amount]) -> list[Amount]:
    """The amounts that say they are the total. What is due after a payment is only a balance."""
    payments = (one.row for one in amounts if one.role is Role.PAID and one.value)
    first = next(payments, None)
    balances = _values([one for one in amounts if first is not None and one.row > first], Role.DUE)
    return [
        one
        for one in amounts
        if one.role in (Role.FINAL, Role.TOTAL)
        or (one.role is Role.DUE and one.value not in balances)
        if one.value
    ]


def _paid(amounts: Sequence[Amount]) -> set[Decimal]:
    """Each payment less any change, and all of them together."""
    payments = [abs(value) for value in _values(amounts, Role.PAID) if value]
    change = max(map(abs, _values(amounts, Role.CHANGE)), default=0)
    return {value - change for value in (*payments, sum(payments, Decimal())) if value > change}


def _reachable(start: Decimal, amounts: Sequence[Amount]) -> set[Decimal]:
    """With any of the adjustments, added or taken off: receipts often leave out the sign."""
    sums = {start}
    for change in [*filter(None, _values(amounts, Role.ADJUSTMENT))][-MOST_ADJUSTMENTS:]:
        sums |= {value + sign * change for value in sums for sign in (1, -1)}
    return sums


def _overtaken(claim: Amount, claims: Sequence[Amount], amounts: Sequence[Amount]) -> bool:
    """Whether it is a step on the way to another total, or a part of one."""
    for other in claims:
        if other.value == claim.value:
            continue
        between = [one for one in amounts if claim.row < one.row < other.row]
        # After the payment comes a summary of tax, whose total is not rounded.
        rounded = abs(other.value - claim.value) < COIN and not _values(between, Role.PAID)
        if other.row > claim.row and (rounded or other.value in _reachable(claim.value, between)):
            return True
    parts = _values(amounts, Role.ADJUSTMENT, Role.SUBTOTAL)
    larger = any(other.row < claim.row and other.value > claim.value + COIN for other in claims)
    settled = any(one.row < claim.row and one.role in (Role.PAID, Role.CHANGE) for one in amounts)
    return claim.role is Role.TOTAL and larger and (settled or claim.value in parts)


def _chosen(
    claims: Sequence[Amount], paid: set[Decimal], amounts: Sequence[Amount]
) -> Decimal | None:
    values = {one.value for one in claims}
    finals = set(_values(claims, Role.FINAL, Role.DUE))
    if len(values) > 1:
        values = values & paid or (finals if finals == {max(values)} else values)
    if len(values) != 1:
        return None
    total = values.pop()
    last = max(one.row for one in claims if one.value == total)
    after = [one for one in amounts if one.row > last and one.role is Role.ADJUSTMENT and one.value]
    if total in paid:
        return total
    if carried := _carried_on(total, [one for one in amounts if one.row > last]):
        return carried
    # Rounding or a tip can follow the last printed total.
    if len(adjusted := _reachable(total, after[:2]) & paid) == 1:
        return adjusted.pop()
    # A total in whole coins is the rounded one, wherever the rounding is printed.
    if total % COIN and after and ROUNDING.search(after[0].label):
        for value in _reachable(total, after[:1]):
            if not value % COIN and abs(value - total) < COIN:
                return value
    if any(ON_TOP.search(one.label) for one in after):
        return None
    return None if _contradicted(total, paid, amounts) else total


def _carried_on(start: Decimal, following: Sequence[Amount]) -> Decimal | None:
    """The sum printed under the charges that follow an amount, whatever its label."""
    charges = list(takewhile(lambda one: one.role is Role.ADJUSTMENT, following))
    added = start + sum(one.value for one in charges)
    printed = _values(following[len(charges) :][:1], Role.OTHER, Role.SUBTOTAL)
    return next((one for one in printed if added > start and abs(one - added) < COIN), None)


def _contradicted(total: Decimal, paid: set[Decimal], amounts: Sequence[Amount]) -> bool:
    """Whether the sums on the page give another amount, as they do when a digit is misread."""
    subtotals = _values(amounts, Role.SUBTOTAL)[-3:]
    sums = {value for subtotal in subtotals for value in _reachable(subtotal, amounts)}
    if total in sums or any(abs(total - value) <= COIN for value in paid):
        return False
    if sums & paid:
        return True
    repeated = sum(one.value == total for one in amounts) > 1
    return not repeated and bool(paid and _values(amounts, Role.CHANGE))


def _unlabelled(paid: set[Decimal], amounts: Sequence[Amount]) -> Decimal | None:
    """With no total named and nothing left to pay: all that was paid, or a sum given twice."""
    if any(_values(amounts, Role.DUE)) or any(INSTALMENT.search(one.label) for one in amounts):
        return None
    stated = {one.value for one in amounts if one.role is not Role.PAID or IN_ALL.search(one.label)}
    subtotals = [index for index, one in enumerate(amounts) if one.role is Role.SUBTOTAL]
    for index in subtotals[-1:]:
        if carried := _carried_on(amounts[index].value, amounts[index + 1 :]):
            return carried
        stated |= _reachable(amounts[index].value, amounts)
    agreed = paid & stated
    return agreed.pop() if len(agreed) == 1 else None
