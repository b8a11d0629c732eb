"""Ways of shipping, and when an order would arrive."""

import re
from calendar import month_abbr
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from commerce.merchants.browser.reading.labels import anywhere, exactly
from commerce.merchants.browser.reading.prices import prices_in
from commerce.merchants.browser.reading.tree import Node, View, holds

_MONTHS = [name.lower() for name in month_abbr]
_MONTH = f"({'|'.join(_MONTHS[1:])})[a-z]*\\.?"
_SPAN = anywhere(
    r"(\d{1,3}) ?(?:个)?(business days?|working days?|工作日|days?|天|weeks?|hours?|小时|min|分钟)"
)
_UNITS = {"d": 1440, "天": 1440, "w": 10080, "h": 60, "小": 60, "m": 1, "分": 1}
_ARRIVAL = anywhere(r"\barriv|\bdeliver(?:y|ed|s)?\b|get it by|送达|预计")
_SHIPPING = anywhere(
    r"ship|deliver|postage|courier|carrier|standard|express|economy|ground|flat rate|overnight",
    r"\b(?:ups|usps|dhl|fedex|dpd|mail|post|days?)\b|配送|快递",
)
_PICK_UP = anywhere(r"pick ?-?up|\bcollect|in[ -]store|locker|自提|自取|到店")
_NOT_SHIPPING = anywhere(r"payment|\bpay\b|(?:cash|card) on|\btip\b|gift|donat|protect|insur|支付")
_FREE = anywhere(r"\bfree\b|no charge|免费|包邮")
_WAY = anywhere(r"(?:shipping|delivery) (?:method|option|speed|service)|配送方式")
_SHIP_TO = anywhere(
    r"^(?:(?:ship|deliver)(?:ping|ing)? to|(?:shipping|delivery) address)\W*$|^收货地址"
)
_STREET = anywhere(r"\d+ \w+ \w+|[路街号]")
_SELECT = exactly(r"(?:select|choose|use)(?: this)?(?: option| method)?")


@dataclass(frozen=True)
class Method:
    control: Node
    price: Decimal
    chosen: bool
    delivers: bool
    arrives_by: datetime | None
    # Its place in a native select.
    index: int | None = None


def _after_working_days(now: datetime, days: int) -> datetime:
    while days:
        now += timedelta(days=1)
        days -= now.weekday() < 5
    return now


def arrival_in(text: str, now: datetime) -> datetime | None:
    """The late end of an estimate."""
    text = text.lower()
    dates = re.findall(rf"\b{_MONTH} (\d\d?)\b", text)
    dates += [pair[::-1] for pair in re.findall(rf"\b(\d\d?)(?:st|nd|rd|th)? {_MONTH}", text)]
    days = [(_MONTHS.index(month), int(day)) for month, day in dates]
    days += [(int(month), int(day)) for month, day in re.findall(r"(\d\d?)月(\d\d?)日", text)]
    if days:
        month, day = days[-1]
        try:
            year = now.year + ((month, day) < (now.month, now.day))
            return now.replace(year=year, month=month, day=day, hour=23, minute=59)
        except ValueError:
            return None
    if spans := _SPAN.findall(text):
        count, unit = spans[-1]
        if unit.startswith(("business", "working", "工作")):
            return _after_working_days(now, int(count))
        return now + timedelta(minutes=int(count) * _UNITS[unit[0]])
    if re.search(r"next[ -](?:\w+ )?day|overnight|tomorrow|次日|明天", text):
        return _after_working_days(now, 1)
    return None


def arrival_on(view: View, now: datetime) -> datetime | None:
    lines = (
        node.parent.text if node.parent and len(node.parent.text) < 60 else node.name
        for node in view.content
        if _ARRIVAL.search(node.name) and not node.within("label") and len(node.name) < 100
        if not re.search(r"(?i)return|refund|cancel", node.name)
    )
    return next(filter(None, (arrival_in(line, now) for line in lines)), None)


def line_of(control: Node) -> str:
    """All that is said beside one radio button or tick box, and not beside the others."""
    block = control
    while (
        block.parent
        and len(block.parent.all(control.role)) == 1
        and len(block.parent.text) < 200
        and block.role not in ("label", "row", "listitem")
        and not block.parent.all("textbox", "heading" if block.text else "")
    ):
        block = block.parent
    return block.text if len(block.text) > len(control.name) else control.name


def _method(control: Node, text: str, now: datetime, index: int | None = None) -> Method | None:
    prices = prices_in(re.sub(r"(?i)\b(?:over|above) \S+", "", text))
    if not prices and not _FREE.search(text) and not _PICK_UP.search(text):
        return None
    chosen = control.checked if index is None else text == control.value
    price = prices[0].amount if prices else Decimal(0)
    return Method(control, price, chosen, not _PICK_UP.search(text), arrival_in(text, now), index)


def methods_on(view: View, now: datetime | None = None) -> list[Method]:
    now = now or datetime.now(UTC)
    groups: dict[object, list[tuple[Node, str, int | None]]] = {}
    for node in (*view.fields, *view.controls, *view.root.all("option")):
        if node.is_surrounding:
            continue
        if node.role in ("radio", "option") or (node.role == "button" and node.says(_SELECT)):
            group = node.group or node.within("group") or node.role
            groups.setdefault(group, []).append((node, line_of(node), None))
        elif node.options:
            groups[node] = [(node, o[0], at) for at, o in enumerate(node.options) if not o[2]]
    for members in groups.values():
        first = members[0][0]
        said = " ".join((first.words, first.name, first.nearby, *(text for _, text, _ in members)))
        found = [one for node, text, at in members if (one := _method(node, text, now, at))]
        is_other = _NOT_SHIPPING.search(f"{first.words} {first.nearby} {members[0][1]}")
        if _SHIPPING.search(said) and not is_other and any(one.delivers for one in found):
            return found
    return []


def ticked_price(scope: Node) -> Decimal | None:
    """For a summary whose shipping line is the choice of ways itself."""
    return next((one.price for one in methods_on(View("", scope)) if one.chosen), None)


def methods_opener(view: View) -> Node | None:
    """A "Choose" under "Shipping method", which brings up the ways in a dialog."""
    for node in view.controls:
        if node.role == "button" and node.says(_SELECT):
            section = node.closest(lambda block, own=node: block.text != own.text)  # type: ignore[misc]
            if section and len(section.text) < 60 and _WAY.search(section.text):
                return node
    return None


def closed_methods(view: View) -> Node | None:
    """A custom select for the way of shipping, whose options appear once it is opened."""
    boxes = (node for node in view.fields if node.role == "combobox" and not node.options)
    return next((box for box in boxes if _WAY.search(f"{box.name} {box.nearby}")), None)


def shows_another_address(view: View, line1: str) -> bool:
    """Whether a "Ship to" on the page is followed by a street that is not this one."""
    for label in view.content:
        if _SHIP_TO.search(label.name) and not label.within("listitem", "link", "button"):
            after = [node.name for node in view.content if node.position > label.position][:4]
            streets = [text for text in after if _STREET.search(text) and not prices_in(text)]
            return bool(streets) and not holds(view.text, line1)
    return False


def best_method(methods: list[Method], deadline: datetime | None) -> Method | None:
    """The cheapest that delivers in time. One that gives no date comes after those that do."""
    in_time = [
        one
        for one in methods
        if one.delivers and not (deadline and one.arrives_by and one.arrives_by > deadline)
    ]
    return min(
        in_time,
        key=lambda one: (bool(deadline and not one.arrives_by), one.price, not one.chosen),
        default=None,
    )
