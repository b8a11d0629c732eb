"""Orders as a success page, an order list, an order's own page and a cashier show them."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from commerce.merchants.browser.facts import OrderStatus, ShopOrder
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.amounts import amounts_in, total_of
from commerce.merchants.browser.reading.labels import anywhere, exactly
from commerce.merchants.browser.reading.prices import currency_of
from commerce.merchants.browser.reading.tree import Node, View
from ledger.values.money import MoneyError, to_minor

_TOKEN = r"(?<![\w$£€¥])((?=[A-Z_-]*\d)[A-Z0-9][A-Z0-9_-]{0,39})(?![\w/:]|[.,]\d)"
_NUMBER = anywhere(
    r"(?:\b(?:order|confirmation)(?: (?:number|no\.?|id|reference|ref\.?|code))"
    r"|\breference|订单编?号|单号)"
    rf"(?: is)?[\s:：#]*{_TOKEN}",
    rf"\border(?: ?#[ :]*|:? (?=\S{{3}})(?!\d{{4}}-\d\d-)){_TOKEN}",
    r"\b(?:confirmation|order) ?# ?(?-i:([A-Z0-9][A-Z0-9-]{2,39}))\b",
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SUCCESS = anywhere(
    r"thank(?:s| you)\b.{0,30}\b(?:order|purchase)|^thank you\W*(?:\w+\W*)?$|order confirmation$",
    r"\border\b.{0,25}\b(?:placed|confirmed|received|completed?"
    r"|successful)\b(?! (?:by|when|once|until))",
    r"payment (?:was )?(?:successful|received|complete)|下单成功|支付成功|订单已提交|提交成功",
)
_NOT_YET = anywhere(r"\b(?:not|once|when|until|will be|after|before)\b")
_PHRASES: dict[OrderStatus, str] = {
    "refunded": "(?:fully )?refunded|已退款|退款成功",
    "cancelled": "cancell?ed|voided|已取消|已关闭|已过期",
    "unpaid": "unpaid|not paid|(?:awaiting|pending) payment|payment (?:pending|due)"
    "|(?:等?待|未)(?:支付|付款)",
    "delivered": "delivered|completed|已送达|已签收|已完成",
    "shipped": "shipped|dispatched|in transit|on its way|out for delivery|配送中|已发货|待收货",
    "preparing": "preparing|processing|being (?:processed|prepared)|packed"
    "|(?:商家)?(?:备餐中|制作中|已接单)|待发货|待配送",
    "paid": "paid|payment (?:received|accepted)|已支付|已付款|支付成功",
}
# The whole text must be the status: "Can be cancelled within 30 minutes" is none.
_STATUSES = {
    status: re.compile(
        r"(?:(?:order )?status\W+|(?:订单)?状态\W*|(?:your |this )?order (?:is |was |has been )?"
        rf"|订单(?:已提交\W)?)?(?:{phrases})(?: on \w+ \d[\w ,]*| on \d[\w ,/-]*)?[.!。！]?",
        re.IGNORECASE,
    )
    for status, phrases in _PHRASES.items()
}
_STATUS_LABEL = anywhere(r"^(?:order )?status\b|状态")
_CODE = anywhere(r"\bqr|二维码|扫码|付款码|scan")
_LAPSE = anywhere(
    r"(?:within|in|请在|剩余\D{0,6}) ?(\d{1,3}) ?(?:min|分)",
    r"(?:剩余|left|expires in)\D{0,8}(\d\d?):\d\d",
)
_ACTION = anywhere(r"pay|cancel|re-?order|again|invoice|pdf|支付|取消|再来")
_NUMBER_HEADING = exactly(r"(?:order ?)?(?:number|no\.?|id|#|ref\w*)?|订单编?号")
PAY_NOW = anywhere(r"^(?:pay(?: now)?|complete payment)$|去支付|去付款|立即支付|继续支付")


def currency_on(view: View, stated: str | None) -> str | None:
    prices = [price for node in view.content for price in node.own_prices]
    return currency_of(prices, (view.currency, stated), view.root.text)


def number_in(text: str) -> str | None:
    found = (match[match.lastindex or 0] for match in _NUMBER.finditer(text))
    return next((number for number in found if not _DATE.fullmatch(number)), None)


def _status(texts: list[Node]) -> tuple[OrderStatus | None, str]:
    texts = [
        n for n in texts if len(n.name) < 40 and not n.within("button", "link", "columnheader")
    ]
    for at, node in enumerate(texts):
        # A labelled status outranks a progress bar, which names the steps to come as well.
        if _STATUS_LABEL.search(node.name):
            texts = texts[at : at + 2]
            break
    stated = {
        status: node.name
        for status, phrase in _STATUSES.items()
        for node in texts
        if phrase.fullmatch(node.name)
    }
    if stated.keys() == {"refunded", "cancelled"}:
        del stated["cancelled"]
    # Only "paid" goes with another status, that of the delivery.
    if len(stated) == 2 and stated.keys() & {"preparing", "shipped", "delivered"}:
        stated.pop("paid", None)
    return next(iter(stated.items())) if len(stated) == 1 else (None, "")


def _order(
    number: str | None, total: Decimal | None, texts: list[Node], currency: str | None
) -> ShopOrder:
    try:
        minor = to_minor(total, currency) if total is not None and currency else None
    except MoneyError:
        minor = None
    status, words = _status(texts)
    return ShopOrder(number, minor, currency if minor is not None else None, status, words)


def order_on(view: View, stated_currency: str | None) -> ShopOrder:
    total = total_of(amounts_in(view.root))
    texts = [node for node in view.content if not node.within("link", "button")]
    prices = {price.amount for node in texts for price in node.own_prices if price.amount}
    if total is None and len(prices) == 1:
        (total,) = prices
    order = _order(number_in(view.text), total, view.content, currency_on(view, stated_currency))
    return replace(order, url=view.url)


def success_lines(view: View) -> set[str]:
    texts = (node.name for node in view.content if not node.within("button", "link", "label"))
    return {text for text in texts if _SUCCESS.search(text) and not _NOT_YET.search(text[:40])}


def _number_of(block: Node) -> str | None:
    if block.role == "row" and (table := block.within("table")):
        for heading, cell in zip(table.all("row")[0].children, block.children, strict=False):
            is_number = heading.text and _NUMBER_HEADING.fullmatch(heading.text)
            if is_number and (found := re.search(f"(?i){_TOKEN}", cell.text)):
                return found[1]
    first = re.fullmatch(rf"(?i)#? ?{_TOKEN}", block.texts[0].name) if block.texts else None
    return number_in(block.text) or (first[1] if first and not _DATE.match(first[1]) else None)


def orders_on(view: View, stated_currency: str | None) -> list[ShopOrder]:
    """In the page's own order."""
    currency = currency_on(view, stated_currency)
    blocks = [
        row
        if (row := node.within("row")) and _number_of(row)
        else node.closest(lambda b: number_in(b.text))
        for node in view.content
        if node.own_prices
    ]
    listed: dict[str, ShopOrder] = {}
    for block in dict.fromkeys(filter(None, blocks)):
        number = _number_of(block)
        numbers = {found[found.lastindex or 0] for found in _NUMBER.finditer(block.text)}
        if not number or number in listed or len(numbers) > 1:
            continue
        total = total_of(amounts_in(block))
        total = block.prices[-1].amount if total is None else total
        order = _order(number, total, block.texts, currency)
        links = (link.url for link in block.all("link") if _opens_order(link, number))
        listed[number] = replace(order, titles=_titles(block), url=next(links, None))
    return list(listed.values())


def _opens_order(link: Node, number: str) -> bool:
    is_about = number in link.url or number in link.name or link.says(labels.DETAILS)
    acts = _ACTION.search(f"{link.name} {link.url.rpartition(number)[2]}")
    return bool(link.url) and is_about and not acts


def _titles(block: Node) -> tuple[str, ...]:
    counted = (re.fullmatch(r"(.+?) ?× ?\d+|\d+ ?[x×] (.+)", node.name) for node in block.texts)
    return tuple(found[1] or found[2] for found in counted if found)


def payment_code(view: View) -> Node | None:
    """The QR code that a person scans to pay."""
    images = view.root.in_content("img")
    squares = [one for one in images if one.size[0] >= 60 and abs(one.size[0] - one.size[1]) < 8]
    named = [node for node in squares if _CODE.search(f"{node.name} {node.hint}")]
    return next(iter(named or (squares if _CODE.search(view.text) else ())), None)


def payment_link(view: View) -> str | None:
    label = anywhere(r"pay(?:ment)? link|open .{0,12}pay|支付链接|付款链接")
    return next((node.url for node in view.controls if node.url and node.says(label)), None)


def is_cashier(view: View) -> bool:
    status, _ = _status(view.content)
    is_named = any(re.search("(?i)收银台|cashier", node.text) for node in view.root.all("heading"))
    return status in (None, "unpaid") and bool(payment_code(view) or payment_link(view) or is_named)


def lapse_on(view: View, now: datetime) -> datetime | None:
    about_paying = (n.name for n in view.content if re.search("(?i)pay|expire|付|取消", n.name))
    found = next(filter(None, map(_LAPSE.search, about_paying)), None)
    return now + timedelta(minutes=int(found[1] or int(found[2]) + 1)) if found else None
