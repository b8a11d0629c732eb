"""A product's sizes, colours and other choices, however the page draws them."""

import re
from dataclasses import dataclass

from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.catalogue import ProductTile
from commerce.merchants.browser.reading.forms import purpose_of
from commerce.merchants.browser.reading.labels import anywhere, exactly
from commerce.merchants.browser.reading.prices import without_prices
from commerce.merchants.browser.reading.tree import FIELDS, PRESSED, Node

_PROMPT = anywhere(r"^\W*$|^\W*(?:please )?(?:select|choose|pick)\b|请选择")
_CHOICE = anywhere(
    r"\b(?:size|colou?r|style|material|flavou?r|pack|weight|length|finish|variant|option|type",
    r"grind|capacity|format|ink|ruling|scent)s?\b|规格|颜色|尺[码寸]|辣度|口味|份量",
)
_NOT_A_CHOICE = anywhere(
    r"\b(?:sort|rating|currency|language|country|search|image|slide|gallery)\b"
)
# The choice of nothing extra.
PLAIN = exactly(
    r"none|no\b.*|one[ -](?:time|off).*|(?:just |buy |only )?once|single purchase",
    r"without .*|default title|不需要|无",
)
RECURRING = anywhere(r"subscri|auto[ -]?(?:ship|renew|deliver|reorder)|\bevery \d* ?(?:week|month)")


@dataclass(frozen=True)
class OptionValue:
    name: str
    available: bool
    chosen: bool
    # What to click, or the place in a native select.
    target: Node | int


@dataclass(frozen=True)
class OptionGroup:
    name: str
    values: tuple[OptionValue, ...]
    # A select, or a custom one, whose values appear only once it has been opened.
    box: Node | None = None


def value_name(text: str) -> str:
    text = labels.SOLD_OUT.sub("", without_prices(re.sub(r"(?i)variant sold out.*", "", text)))
    text = re.sub(r"(?i)^(?:select )?(?:size|colou?r):? (?=\S)|[(（][\s+]*[)）]", "", text)
    return text.strip(" -–—+:,")


def _is_on_sale(name: str, disabled: bool) -> bool:
    return not disabled and not labels.SOLD_OUT.search(name)


def value_of(node: Node) -> OptionValue:
    name = node.name or node.text or node.value
    is_marked = {"selected", "active"} & set(node.words.split()) and node.role != "radio"
    chosen = node.checked or bool(is_marked)
    return OptionValue(value_name(name), _is_on_sale(name, node.disabled), chosen, node)


def controls_of(offer: ProductTile) -> list[Node]:
    """The fields and buttons that belong to buying it."""
    add, start = offer.add, offer.heading.position if offer.heading else 0
    end = add.position if add and offer.heading else start + 150 if offer.heading else 10**9
    return [
        node
        for node in offer.block.in_content(*FIELDS, *PRESSED, "option")
        if node is not add
        if start < node.position < end or (add and add.form is not None and node.form == add.form)
    ]


def is_quantity(node: Node) -> bool:
    if node.role not in ("spinbutton", "textbox", "combobox") or node.kind == "textarea":
        return False
    said = f"{node.name} {node.words}"
    if node.role == "spinbutton" or labels.QUANTITY.search(said):
        return node.value.isdigit() or not node.value
    counts = [text for text, _, _ in node.options][:3]
    if counts in (["0", "1", "2"], ["1", "2", "3"]) and not _CHOICE.search(f"{said} {node.nearby}"):
        return not re.search(r"(?i)month|exp|day|rating", said)
    is_bare = node.role == "textbox" and not node.name and not purpose_of(node)
    return node.value.isdigit() and bool(is_bare or labels.QUANTITY.search(node.nearby))


def _caption(node: Node) -> str:
    group = node.within("group", "listbox")
    if group and (group.name or group.texts):
        return group.name or group.texts[0].name
    return node.nearby


def _select(node: Node) -> OptionGroup:
    values = tuple(
        OptionValue(value_name(text), _is_on_sale(text, off), text == node.value, at)
        for at, (text, value, off) in enumerate(node.options)
        if not is_prompt(text) and (value or at)
    )
    return OptionGroup(value_name(node.name or node.nearby), values, node)


def choices_of(offer: ProductTile) -> list[OptionGroup]:
    found = []
    groups: dict[object, list[Node]] = {}
    for node in controls_of(offer):
        if _NOT_A_CHOICE.search(f"{node.name} {node.words if node.role in FIELDS else ''}"):
            continue
        if node.role == "combobox" and not is_quantity(node):
            found.append(_select(node))
        elif (
            node.role in ("radio", "option", *PRESSED)
            and 0 < len(node.name or node.value) < 60
            and not node.says(labels.MORE, labels.FEWER, labels.ADD, labels.ELSEWHERE)
        ):
            row = node.closest(lambda block, role=node.role: len(block.all(role)) > 1)  # type: ignore[misc]
            groups.setdefault(node.group or (node.role, row), []).append(node)
    for nodes in groups.values():
        first = nodes[0]
        caption = _caption(first)
        is_named = len(caption) < 40 and _CHOICE.search(caption)
        is_choice = first.role in ("radio", "option") or (nodes[1:] and (first.toggles or is_named))
        if is_choice and not _NOT_A_CHOICE.search(caption):
            found.append(OptionGroup(re.split("[:：]", caption)[0], tuple(map(value_of, nodes))))
    return [choice for choice in found if choice.values or (choice.box and not choice.box.options)]


def is_prompt(text: str) -> bool:
    return bool(_PROMPT.search(text))
