"""Read a cart or an order back: its rows are the planned ones, and its amounts add up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, islice, product

from commerce.merchants.browser.reading.amounts import ShownAmount, amounts_in, is_pending, total_of
from commerce.merchants.browser.reading.delivery import ticked_price
from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.prices import without_prices
from commerce.merchants.browser.reading.rows import CartRow, names, rows_in, without_repeats
from commerce.merchants.browser.reading.titles import same_name
from commerce.merchants.browser.reading.tree import Node, holds, key

EXTRA = anywhere(
    r"gift|insur|protect|warrant|donat|\btip\b|round up|priority|\bmember|subscri"
    r"|newsletter|offers",
    r"marketing|news\b|carbon|offset|sample|add-on|create an account|保险|准时宝|会员|小费|捐|订阅",
)
_ZERO = Decimal(0)
_MOST_READINGS = 256
_MOST_PARTS = 8


class Differs(Exception):
    """The page does not show the planned order."""


@dataclass(frozen=True)
class ExpectedLine:
    """A line that the driver means to have in the cart."""

    product_id: str
    url: str
    title: str
    quantity: int
    variant: tuple[str, ...] = ()
    # The values that were not chosen.
    rivals: tuple[str, ...] = ()
    note: str | None = None
    # As last read. It only helps to read the next page, whose own price counts.
    price: Decimal | None = None


@dataclass(frozen=True)
class Summary:
    unit_prices: tuple[Decimal, ...]
    # None where the page gives no total, or none for shipping.
    total: Decimal | None = None
    shipping: Decimal | None = None
    tax: Decimal | None = None
    fees: Decimal = _ZERO
    discount: Decimal = _ZERO


def _fit(item: ExpectedLine, row: CartRow) -> int:
    """0 if the row is not this item."""
    named = [node for node in row.block.texts if names(node, item.title)]
    if not named:
        return 0
    rest = key(without_prices(row.block.text)).replace(key(item.title), " ")
    for value in item.variant:
        rest = re.sub(rf"(?<!\w){re.escape(key(value))}(?!\w)", " ", rest, count=1)
    shows_variant = all(holds(row.block.text, value) for value in item.variant)
    if not shows_variant and any(holds(rest, v) for v in item.rivals if not v.isdigit()):
        return 0
    is_exact = any(same_name(without_prices(node.name), item.title) for node in named)
    is_priced = item.price in row.amounts or (item.price or 0) * item.quantity in row.amounts
    extra = set(key(without_prices(named[0].name)).replace(key(item.title), " ").split())
    extra -= {*key(" ".join(item.variant)).split(), "x", "size", "color", "colour", "qty"}
    # "Blue Pens Refill" is not "Blue Pens".
    if not is_exact and not is_priced and not all(word.strip("x").isdigit() for word in extra):
        return 0
    return 1 + is_priced + 2 * is_exact + 4 * shows_variant


def assign(
    items: Sequence[ExpectedLine], rows: Sequence[CartRow]
) -> tuple[list[CartRow | None], list[CartRow]]:
    """The row of each item, and the rows that are nobody's."""
    fits = [(_fit(item, row), at, row) for at, item in enumerate(items) for row in rows]
    own: list[CartRow | None] = [None] * len(items)
    for fit, at, row in sorted(fits, key=lambda one: (-one[0], -len(items[one[1]].title))):
        if fit and own[at] is None and row not in own:
            own[at] = row
    strangers = [row for row in rows if row not in own]
    kept = without_repeats([*filter(None, own), *strangers])
    return own, [row for row in strangers if row in kept]


def read_rows(
    scope: Node, items: Sequence[ExpectedLine]
) -> tuple[list[CartRow | None], list[CartRow], list[Node]]:
    """Also gives every row's block, repeated ones included."""
    rows = rows_in(scope, [item.title for item in items])
    editable = [row for row in rows if row.counter]
    own, strangers = assign(items, editable) if editable else ([None], [])
    if None in own:
        own, strangers = assign(items, rows)
    else:
        strangers = [row for row in without_repeats(rows) if row not in own]
    return own, strangers, [row.block for row in rows]


def unit_prices(item: ExpectedLine, row: CartRow) -> list[Decimal]:
    """What one may cost, given the row's amounts. Empty if they are not price times quantity."""
    amounts, count = list(dict.fromkeys(row.amounts)), item.quantity
    if count == 1 or amounts == [_ZERO]:
        return amounts[::-1]
    if paired := [amount for amount in amounts if amount and amount * count in amounts]:
        return paired
    if len(amounts) > 1:
        return []
    (only,) = amounts
    share = only / count
    if only == item.price or share != share.quantize(Decimal("0.01")):
        return [only]
    return [share] if share == item.price else [share, only]


def _parts(amounts: Sequence[ShownAmount]) -> Iterator[tuple[ShownAmount, ...]]:
    """A summary can repeat an amount or show one that is inside another, so subsets are tried."""
    parts = [one for one in amounts if one.kind in ("tax", "fee", "discount") and not one.included]
    parts = list(dict.fromkeys(parts))[:_MOST_PARTS]
    for size in range(len(parts), -1, -1):
        yield from combinations(parts, size)


def _shipping(amounts: Sequence[ShownAmount], method: Decimal | None) -> list[Decimal | None]:
    stated = [one.value for one in reversed(amounts) if one.kind == "shipping"]
    if stated:
        return list(stated)
    # A line named after the carrier.
    unnamed = [one.value for one in amounts if one.kind is None and not EXTRA.search(one.label)]
    carriers = anywhere(r"standard|express|economy|ground|\b(?:ups|usps|dhl|fedex|dpd)\b|post|mail")
    named = [one.value for one in amounts if one.value in unnamed and carriers.search(one.label)]
    return [*([] if method is None else [method]), *named, None]


def _added_up(
    units: tuple[Decimal, ...], goods: Decimal, amounts: list[ShownAmount], method: Decimal | None
) -> Summary | None:
    total = total_of(amounts)
    subtotals = [one.value for one in amounts if one.kind == "subtotal"]
    if total is None:
        # Under any name, a last amount that is the goods and all the charges above it is the total.
        if any(one.kind == "shipping" for one in amounts) and amounts[-1].kind is None:
            named = [*amounts[:-1], replace(amounts[-1], kind="total")]
            whole = _added_up(units, goods, named, None)
            stated = {one.kind for one in amounts if one.value and not one.included}
            if whole and whole.shipping is not None and (whole.tax or "tax" not in stated):
                return whole
        return Summary(units) if goods in subtotals or not subtotals else None
    for shipping, parts in product(_shipping(amounts, method), _parts(amounts)):
        tax, fees, discount = (
            sum((one.value for one in parts if one.kind == kind), _ZERO)
            for kind in ("tax", "fee", "discount")
        )
        if goods + (shipping or 0) + tax + fees - discount == total:
            has_tax = any(one.kind == "tax" for one in parts)
            return Summary(units, total, shipping, tax if has_tax else None, fees, discount)
    # The total of the goods alone, beside a note on what shipping will cost.
    return Summary(units) if total == goods else None


def read_summary(
    scope: Node,
    items: Sequence[ExpectedLine],
    method: Decimal | None = None,
    carried: Summary | None = None,
) -> Summary:
    """`method` is the price of the chosen shipping, and `carried` an earlier page's summary.

    A page may leave out the rows, or repeat the earlier total without its parts.
    """
    own, strangers, blocks = read_rows(scope, items)
    if strangers:
        raise Differs(f"The order also holds “{strangers[0].title[:80]}”, which was not asked for.")
    readings = []
    for item, row in zip(items, own, strict=True):
        if not row:
            if any(own) or item.price is None:
                raise Differs(f"“{item.title}” is missing from the order.")
            readings.append([item.price])
            continue
        if (shown := row.quantity(item.title)) not in (None, item.quantity):
            raise Differs(f"The order has {shown} of “{item.title}”, not {item.quantity}.")
        units = unit_prices(item, row)
        if shown is None and item.quantity > 1 and len(set(row.amounts)) == 1:
            units = [unit for unit in units if unit == item.price]
        if not units:
            raise Differs(f"The subtotal of “{item.title}” is not its price times its quantity.")
        readings.append(units)
    amounts = amounts_in(scope, blocks)
    if (ticked := ticked_price(scope)) is not None:
        method = ticked
    for reading in islice(product(*readings), _MOST_READINGS):
        goods = sum((unit * i.quantity for unit, i in zip(reading, items, strict=True)), _ZERO)
        if summary := _added_up(reading, goods, amounts, method):
            if not summary.shipping and is_pending(scope, "shipping"):
                return Summary(reading)
            return summary
        if carried and (reading, total_of(amounts)) == (carried.unit_prices, carried.total):
            return carried
    raise Differs("The shop's total is not the sum of the planned lines, shipping, tax and fees.")


def contradicts(scope: Node, summary: Summary) -> bool:
    """Whether a page that lacks this total shows a larger amount, or a charge that it leaves out.

    A total whose label was not understood must not let an earlier, lower one stand.
    """
    amounts = [one for one in amounts_in(scope) if not one.included]
    if summary.total is None or total_of(amounts) == summary.total:
        return False
    charged = {"tax": summary.tax, "fee": summary.fees, "shipping": summary.shipping}
    return any(
        (one.value > summary.total + summary.discount and (one.kind or one.label))
        or (one.kind in charged and one.value > (charged[one.kind] or 0))
        for one in amounts
    )
