"""Which button leads on through a checkout, and whether it could be the one that orders."""

import re
from collections.abc import Collection
from decimal import Decimal

from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.amounts import amounts_in, is_pending, total_of
from commerce.merchants.browser.reading.delivery import line_of
from commerce.merchants.browser.reading.forms import card_fields, fields_on
from commerce.merchants.browser.reading.labels import anywhere, exactly
from commerce.merchants.browser.reading.tree import PRESSED, TYPED, Node, View, only

BY_CARD = anywhere(
    r"^(?!.*(?:gift|saved|ending|on delivery|[•*]{2})).*(?:\bcard\b|\bvisa\b|信用卡|银行卡)"
)
BY_CODE = anywhere(r"扫码|微信|支付宝|在线支付|alipay|wechat|\bqr\b|pay(?:ment)? link")
WITHOUT_CARD = anywhere(
    r"(?:cash|pay|payment|card) (?:up)?on (?:delivery|arrival|receipt|collection)"
    r"|\bpay (?:by|on) invoice",
    r"\binvoiced?\b.{0,20}\b(?:later|after|sent|days|follow)|(?:bank|wire) transfer|money order",
    r"pay (?:later|when|the (?:driver|courier))|no payment (?:is )?(?:needed|required)|on account",
    r"(?:saved card|card on file|ending (?:in )?\d{4})|billed to your|货到付款|支付方式|付款方式",
)
_MEANS = (BY_CARD, BY_CODE, WITHOUT_CARD, anywhere("paypal"))
_OTHER_MEANS = anywhere(
    r"saved card|card on file|ending (?:in )?\d{4}|[•*]{2} ?\d{4}(?<!\d[•*]{4}\d{4})\b",
    r"(?:account|wallet|stored|your) balance|store credit|(?:cash|pay|payment) (?:up)?on delivery",
    r"余额|免密|货到付款|尾号",
)
_BINDING = anywhere(
    r"\bby (?:clicking|placing|pressing|continuing|submitting).{0,80}\b(?:order|purchase|pay)",
    r"(?:places?|submits?|completes?|confirms?) (?:your|the) order"
    r"|you will be charged|(?:final|last) step",
)
# A frame on a host that is not listed stays empty, so only its name tells what it is for.
_CARD_FRAME = anywhere(r"(?<!gift.)\bcard\b")
_REVIEW = anywhere(r"^\W*\d*\W*(?:review|confirm|preview)|确认订单")
_PAYMENT_STEP = exactly(
    r"\W*(?:step )?\d?\W*(?:review (?:&|and) )?(?:payments?|pay|支付|付款)(?: \w+"
    r"| (?:&|and) \w+)?\W*"
)
_OTHER_STEP = exactly(
    r"\W*(?:step )?\d?\W*(?:your |personal )?(?:shipping|delivery|billing"
    r"|address(?:es)?|information"
    r"|details|contact|review|配送|地址)(?: (?:& |and )?\w+)?"
)
_BROWSE = anywhere(r"brows|\b(?:empty|clear|more|save|share|print)\b")
_STEP = anywhere(r"\bstep (\d) ?(?:of|/) ?(\d)")
_ERROR = anywhere(
    r"\b(?:is|are) (?:required|invalid|not valid|incorrect)|\binvalid\b"
    r"|please (?:enter|correct|select|fill)",
    r"enter a valid|请填写|请输入|不正确|不能为空",
)
NO_DELIVERY = anywhere(
    r"(?:do not|don.t|cannot|can.t|unable to) (?:currently )?(?:ship|deliver)"
    r"|no (?:shipping|delivery) "
    r"(?:options?|methods?|rates?)|outside (?:\w+ ){1,2}delivery|超出配送|不在配送|无法配送"
)
MINIMUM = anywhere(
    r"minimum (?:order|purchase|spend)|order minimum|(?:还差|差|未达|不足|未满).{0,12}起送"
)
DECLINED = anywhere(
    r"\bdeclined\b|payment (?:has |was )?(?:failed|refused|rejected|unsuccessful)"
    r"|insufficient funds",
    r"(?:could not|unable to) (?:be )?(?:process|charge|take)|支付失败|付款失败",
)


def payment_methods(view: View) -> list[Node]:
    return [
        node
        for node in (*fields_on(view), *view.root.all("tab"))
        if node.role in ("radio", "tab")
        if "payment" in node.words or any(means.search(line_of(node)) for means in _MEANS)
    ]


def pays_by_itself(view: View) -> bool:
    """Whether the order would be settled with nobody opening a link: from a balance, say."""
    chosen = [line_of(node) for node in fields_on(view) if node.checked]
    shown = [node.name for node in view.content if not node.within("label", "link", "button")]
    unchosen = " ".join(line_of(node) for node in payment_methods(view) if not node.checked)
    means = [*chosen, *(text for text in shown if text not in unchosen)]
    return any(map(_OTHER_MEANS.search, means))


def is_about_paying(view: View) -> bool:
    """Whether the page settles how the order is paid, after which any click may place it."""
    current = [
        node
        for node in view.root.walk()
        if (node.role == "heading" and node.level == 1) or (node.checked and node.role != "radio")
    ]
    return bool(
        card_fields(view)
        or any(_CARD_FRAME.search(f"{one.name} {one.url}") for one in view.root.all("iframe"))
        or payment_methods(view)
        or _has_payment_section(view)
        or WITHOUT_CARD.search(view.text)
        or _BINDING.search(view.text)
        or any(_PAYMENT_STEP.search(node.text) or _REVIEW.search(node.text) for node in current)
    )


def _payment_labels(view: View) -> list[tuple[Node, bool]]:
    """Each "Payment" on the page, and whether it stands in a trail of steps."""
    parts = [
        (node, part.strip())
        for node in view.root.texts
        if not node.within("contentinfo")
        for part in re.split("[›>→|»/·]", node.name)
        if re.search(r"[^\W\d]", part)
    ]
    return [
        (node, any(_OTHER_STEP.search(text) for _, text in parts[max(at - 1, 0) : at]))
        for at, (node, part) in enumerate(parts)
        if _PAYMENT_STEP.search(part)
    ]


def _has_payment_section(view: View) -> bool:
    """A "Payment" heading above the button, whatever is said under it."""
    button = forward_button(view) or lone_submit(view)
    return any(
        button and node.position < button.position and not node.within("link", "button")
        for node, in_trail in _payment_labels(view)
        if not in_trail and not node.is_surrounding
    )


def has_later_step(view: View) -> bool:
    """Whether the page shows that a payment step is still to come."""
    # The last of the numbered steps may be only the receipt.
    if (found := _STEP.search(view.text)) and int(found[1]) + 1 < int(found[2]):
        return True
    return any(
        in_trail or node.within("heading") for node, in_trail in _payment_labels(view)
    ) and not _has_payment_section(view)


def leads_on(button: Node) -> bool:
    """Whether its own label says that it leads to another step before the order."""
    return button.says(labels.ONWARD) and not button.says(labels.PLACE)


def orders_elsewhere(view: View, button: Node) -> bool:
    """Whether the page has another button for ordering, which is still disabled."""
    return not button.says(labels.PLACE) and any(
        node.disabled and node.says(labels.PLACE) for node in view.root.in_content("button")
    )


def promises_more(view: View, button: Node) -> bool:
    """Whether the shop itself says that something comes between this click and the order."""
    step = _STEP.search(view.text)
    return bool(
        leads_on(button)
        or button.says(labels.TO_PAYMENT)
        or has_later_step(view)
        or orders_elsewhere(view, button)
        or (step and step[1] == "1" != step[2])
        or is_pending(view.root, "shipping")
        or is_pending(view.root, "tax")
    )


def forward_button(
    view: View, *, disabled: bool = False, skip: Collection[str] = ()
) -> Node | None:
    kinds = (
        labels.ONWARD,
        labels.GUEST,
        labels.TO_PAYMENT,
        labels.PLACE,
        labels.NEXT,
        labels.CHECKOUT,
    )
    fields = fields_on(view)
    forms = {node.form for node in fields}
    unused = {node.form for node in view.fields} - forms - {None}
    has_address = sum(node.role in TYPED for node in fields) > 2
    found = []
    for node in view.root.all(*PRESSED):
        if node.name in skip and not node.within("dialog"):
            continue
        if node.disabled != disabled or node.form in unused or node.within("banner", "navigation"):
            continue
        kind = next((at for at, label in enumerate(kinds) if node.says(label)), None)
        if (
            kind is None
            or (node.says(labels.BACK) and not node.says(labels.GUEST))
            or re.search(r"(?i)paypal|(?:apple|google|shop) ?pay", node.name)
        ):
            continue
        # A link of these kinds is a step in a trail, or a saved address other than ours.
        is_elsewhere = node.role == "link" and (kind == 5 or has_address or node.within("list"))
        is_foreign = has_address and node.form is not None and node.form not in forms
        if not (is_elsewhere and kind in (0, 5)):
            found.append((not node.within("dialog"), is_foreign, node.role == "link", kind, node))
    return min(found, key=lambda one: one[:4])[4] if found else None


def lone_submit(view: View) -> Node | None:
    """The only button that could send the checkout's form, whatever it is called."""
    forms = {node.form for node in fields_on(view) if node.role != "checkbox"}
    buttons = [
        node
        for node in view.controls
        if node.kind == "submit" and not node.is_surrounding and node.form is not None
        if node.form in forms or not forms
        if not node.says(labels.BACK, labels.REMOVE, labels.UPDATE, labels.SEARCH, labels.ADD)
    ]
    return only(buttons)


def lone_link(view: View) -> Node | None:
    """The only link under a cart's amounts that leads neither back nor to a product."""
    last = max((node.position for node in view.content if node.own_prices), default=None)
    aside = (labels.BACK, labels.CLOSE, labels.ELSEWHERE, labels.CATALOGUE, labels.CART, _BROWSE)
    links = [
        node
        for node in view.root.in_content("link")
        if last is not None and node.position > last and node.url
        if not node.says(*aside, labels.UPDATE) and not node.within("listitem", "row")
    ]
    return only(links)


def step_of(view: View) -> tuple[object, ...]:
    """The same for one step before and after its form was refused."""
    fields = tuple(node.group or node.name for node in fields_on(view))
    headings = tuple(node.text for node in view.root.all("heading") if node.level < 3)
    button = forward_button(view) or forward_button(view, disabled=True)
    return fields, headings, button.name if button and not fields else ""


def total_on(view: View) -> Decimal | None:
    return total_of(amounts_in(view.root))


def has_errors(view: View) -> bool:
    return any(node.invalid for node in view.fields) or bool(_ERROR.search(view.text))
