"""The rows of a cart or an order summary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.amounts import kind_of
from commerce.merchants.browser.reading.catalogue import add_buttons, card_of
from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.options import is_quantity
from commerce.merchants.browser.reading.prices import without_prices
from commerce.merchants.browser.reading.titles import is_cut, name_in, same_name, title_of
from commerce.merchants.browser.reading.tree import PRESSED, Node, View, holds, innermost

_NEWS = anywhere(r"\b(?:added|removed|updated)\b|已加入|已添加")
_COUNTS = (
    re.compile(r"(?:\b(?:qty|quantity)|数量)\W{0,3}(\d{1,4})\b(?![.,]\d)", re.IGNORECASE),
    re.compile(r"(?<![a-z])[x×✕*] ?(\d{1,4})\b(?![.,]\d)", re.IGNORECASE),
    re.compile(r"(?<![\w.,])(\d{1,4}) ?(?:[x×✕@](?![a-z])|份|件)", re.IGNORECASE),
)
_FORMER = anywhere(r"\b(?:was|save|saving|rrp)\b|原价|堂食")


@dataclass(frozen=True)
class CartRow:
    block: Node

    @cached_property
    def title(self) -> str:
        return title_of(self.block)

    @cached_property
    def amounts(self) -> list[Decimal]:
        texts = [node for node in self.block.texts if not _FORMER.match(node.name)]
        return [price.amount for node in texts for price in node.own_prices]

    @cached_property
    def counter(self) -> Node | None:
        return next(filter(is_quantity, self.block.walk()), None)

    @cached_property
    def note_field(self) -> Node | None:
        return next(filter(is_note, self.block.all("textbox")), None)

    def quantity(self, title: str) -> int | None:
        """None where the row does not say. Numbers in the product's name are not counts."""
        if self.counter and self.counter.value.isdigit():
            return int(self.counter.value)
        texts = [
            re.sub(re.escape(title), " ", without_prices(node.name), flags=re.IGNORECASE).strip()
            for node in self.block.texts
            if not re.match("备注|(?i:note)", node.name) and not is_cut(node.name)
        ]
        # "3 x 5 in" is a size.
        texts = [re.sub(r"\d[\d.]* ?[x×] ?\d[\d.]*", " ", text) for text in texts]
        if found := _COUNTS[0].search(" ".join(texts)):
            return int(found[1])
        for pattern in _COUNTS[1:]:
            if found := next(filter(None, map(pattern.search, texts)), None):
                return int(found[1])
        bare = [text for text in texts if re.fullmatch(r"[0-9]{1,4}", text)]
        return int(bare[-1]) if bare else None


def is_note(node: Node) -> bool:
    said = f"{node.name or node.nearby} {node.words}"
    return bool(labels.NOTE.search(said)) and "gift" not in said.lower()


def names(node: Node, title: str) -> bool:
    return same_name(node.name, title) or holds(node.name, title)


def _has_counter(block: Node) -> bool:
    return any(map(is_quantity, block.walk()))


def _is_totals(node: Node, titles: Sequence[str]) -> bool:
    return bool(node.prices) and any(
        kind_of(without_prices(text.name)) and not any(names(text, title) for title in titles)
        for text in node.texts
        if len(text.name) < 40
    )


def _for_sale(scope: Node) -> list[Node]:
    """Cards that offer a product, which may be one that is also in the cart."""
    cards = filter(None, map(card_of, add_buttons(scope, weak=False)))
    return [card for card in cards if not card.control(labels.CHECKOUT, labels.REMOVE)]


def _run_from(anchor: Node, block: Node, anchors: Sequence[Node], titles: Sequence[str]) -> Node:
    """The row of a list that has no element for each row: from one name up to the next."""
    start = next(at for at, child in enumerate(block.children) if child.contains(anchor))
    run = [block.children[start]]
    for child in block.children[start + 1 :]:
        if (
            any(map(child.contains, anchors))
            or (any(node.prices for node in run) and name_in(child))
            or _is_totals(child, titles)
        ):
            break
        run.append(child)
    return Node("generic", children=run, parent=block, position=run[0].position)


def _widened(block: Node, seeds: Sequence[Node], titles: Sequence[str]) -> Node:
    """Takes in the rest of the row, but no other row and none of the order's totals."""
    while block.parent and block in block.parent.children and block.role not in ("listitem", "row"):
        beside = [child for child in block.parent.children if child is not block]
        counters = [node for child in beside for node in child.walk() if is_quantity(node)]
        is_shared = any(
            (child.shape == block.shape and child.prices and name_in(child) and not counters)
            or any(child.contains(seed) for seed in seeds)
            or child.control(labels.CHECKOUT, labels.PLACE)
            or (_is_totals(child, titles) and not _has_counter(child))
            or child.role == "heading"
            for child in beside
        )
        if (
            is_shared
            or len(counters) + _has_counter(block) > 1
            or block.parent.role in ("main", "dialog")
        ):
            break
        if sum(len(child.texts) for child in beside) > 10:
            break
        block = block.parent
    return block


def _named_rows(scope: Node, titles: Sequence[str], offered: Sequence[Node]) -> list[Node]:
    anchors = [
        node
        for node in scope.in_content("text")
        if any(names(node, title) for title in titles)
        if not node.within("alert", "status") and not _NEWS.search(node.name)
        if not node.within("button", "label")
        or not re.match(r"(?i)remove|quantity|\w+crease", node.name)
        if not any(card.contains(node) for card in offered)
    ]
    pairs = [(anchor, anchor.closest(lambda node: node.prices)) for anchor in anchors]
    inner = innermost([block for _, block in pairs if block and scope.contains(block)])
    seeds: list[Node] = []
    for block in dict.fromkeys(inner):
        own = [anchor for anchor, around in pairs if around is block]
        distinct = list({next(t for t in titles if names(a, t)): a for a in reversed(own)}.values())
        others = (without_prices(text.name) for text in block.texts if text not in own)
        has_charges = any(kind_of(text) not in (None, "subtotal") for text in others)
        is_row = block.role in ("listitem", "row") or _has_counter(block)
        is_flat = distinct[1:] or (has_charges and not is_row)
        if is_flat and block.children:
            seeds += [_run_from(anchor, block, own, titles) for anchor in reversed(distinct)]
        else:
            seeds.append(block)
    seeds = [seed for seed in seeds if seed.prices]
    return [_widened(seed, [s for s in seeds if s is not seed], titles) for seed in seeds]


def rows_in(scope: Node, titles: Sequence[str]) -> list[CartRow]:
    """The rows that name one of `titles`, and any other that can be counted or removed."""
    offered = _for_sale(scope)
    blocks = _named_rows(scope, titles, offered)
    taken = {node for block in (*blocks, *offered) for node in block.walk()}
    seeds = [
        node.closest(lambda block: block.prices and name_in(block))
        for node in scope.walk()
        if node not in taken and not node.is_surrounding
        if is_quantity(node)
        or (node.role in PRESSED and node.says(labels.REMOVE) and node.name[1:])
    ]
    others = [
        seed
        for seed in innermost(list(dict.fromkeys(filter(None, seeds))))
        if scope.contains(seed) and not taken.intersection(seed.walk())
        if not kind_of(title_of(seed)) or _has_counter(seed)
    ]
    blocks += [_widened(s, [b for b in (*blocks, *others) if b is not s], titles) for s in others]
    return [CartRow(block) for block in sorted(blocks, key=lambda block: block.position)]


def without_repeats(rows: Sequence[CartRow]) -> list[CartRow]:
    """A page may show the cart twice, once small. The copy that can be edited is kept."""

    def place(row: CartRow) -> tuple[str, ...]:
        return tuple(node.shape.split(".")[0] for node in row.block.upward())

    kept: list[CartRow] = []
    for row in sorted(rows, key=lambda row: row.counter is None):
        if not any(holds(row.block.text, one.title) and place(one) != place(row) for one in kept):
            kept.append(row)
    return sorted(kept, key=lambda row: row.block.position)


def cart_scope(view: View, titles: Sequence[str]) -> Node:
    """An open drawer or dialog that holds the cart, or else the page."""
    for node in view.root.walk():
        is_overlay = node.role == "dialog" or (node.floats and not node.all("main"))
        if is_overlay and rows_in(node, titles):
            return node
    return view.root
