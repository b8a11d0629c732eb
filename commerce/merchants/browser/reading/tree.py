"""A page as a tree of roles, names and text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from commerce.merchants.browser.reading.prices import Price, bare_prices_in, prices_in

TYPED = ("textbox", "searchbox", "spinbutton")
FIELDS = (*TYPED, "combobox", "radio", "checkbox")
PRESSED = ("button", "link")
# What one product or one line of a list is kept in.
ITEMS = ("listitem", "row", "article")
_SURROUNDINGS = ("banner", "contentinfo", "navigation")


def key(text: str) -> str:
    """Text without case, accents or punctuation, for comparing."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'’]", "", plain)))


def holds(text: str, part: str) -> bool:
    """Whether `text` has `part` as whole words."""
    wanted = re.escape(key(part))
    return bool(wanted and re.search(rf"(?<![a-z0-9]){wanted}(?![a-z0-9])", key(text)))


@dataclass(eq=False, repr=False)
class Node:
    """It has no repr, since a field's value may be an address or a card number."""

    role: str
    name: str = ""
    children: list["Node"] = field(default_factory=list)
    parent: "Node | None" = None
    document: str = ""
    reference: int | None = None
    position: int = 0
    # Siblings of one shape are the items of one list.
    shape: str = ""
    # The field's or button's own attributes, for where it has no name.
    hint: str = ""
    tooltip: str = ""
    autocomplete: str = ""
    kind: str = ""
    group: str = ""
    form: int | None = None
    labels: int | None = None
    url: str = ""
    value: str = ""
    # Text, value, and whether it is disabled.
    options: list[tuple[str, str, bool]] = field(default_factory=list)
    longest: int | None = None
    level: int = 0
    # The size of a text's letters, in pixels.
    font: float = 0
    size: tuple[float, float] = (0, 0)
    checked: bool = False
    toggles: bool = False
    collapsed: bool = False
    disabled: bool = False
    required: bool = False
    read_only: bool = False
    invalid: bool = False
    floats: bool = False
    busy: bool = False
    own_prices: tuple[Price, ...] = ()

    def adopt(self, child: "Node") -> None:
        child.parent = self
        self.children.append(child)

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def all(self, *roles: str) -> list["Node"]:
        return [node for node in self.walk() if node.role in roles]

    def in_content(self, *roles: str) -> list["Node"]:
        """Without those in the header, footer and menus."""
        return [node for node in self.all(*roles) if not node.is_surrounding]

    def control(self, *labels: re.Pattern[str]) -> "Node | None":
        """The first button or link in it that has one of these labels."""
        return saying(self.all(*PRESSED), *labels)

    def upward(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def closest(self, test: Callable[["Node"], object]) -> "Node | None":
        return next((node for node in self.upward() if test(node)), None)

    def within(self, *roles: str) -> "Node | None":
        return self.closest(lambda node: node.role in roles)

    def contains(self, other: "Node") -> bool:
        return self in other.upward()

    @property
    def identity(self) -> tuple[str, int | None]:
        return self.document, self.reference

    @cached_property
    def nearest_buttons(self) -> list["Node"]:
        return (self.closest(lambda block: block.all("button")) or self).all("button")

    @cached_property
    def texts(self) -> list["Node"]:
        return self.all("text")

    @cached_property
    def text(self) -> str:
        return " ".join(node.name for node in self.texts)

    @cached_property
    def prices(self) -> list[Price]:
        return [price for node in self.texts for price in node.own_prices]

    @cached_property
    def is_surrounding(self) -> bool:
        """Part of the header, footer or menus, and not of a dialog that is kept there."""
        outer = self.closest(lambda node: node.role in (*_SURROUNDINGS, "dialog", "main"))
        return outer is not None and outer.role in _SURROUNDINGS

    @cached_property
    def overlay(self) -> "Node | None":
        return self.within("dialog") or self.closest(lambda node: node.floats)

    @cached_property
    def words(self) -> str:
        """The hint as words: "billing_firstName" is "billing first name"."""
        return key(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", self.hint))

    @cached_property
    def nearby(self) -> str:
        """The text just before a control, which labels it for the eye."""
        for node in list(self.upward())[:4]:
            siblings = node.parent.children if node.parent else [node]
            for before in reversed(siblings[: siblings.index(node)]):
                if before.text and not before.all(*FIELDS, "button"):
                    return before.texts[-1].name if len(before.text) > 60 else before.text
                if before.all(*TYPED):
                    return ""
        return ""

    def says(self, *labels: re.Pattern[str]) -> bool:
        """Whether the accessible name or the visible text is one of these labels."""
        names = [n.strip(" →›»>←‹«<!.:*✓🛒🔒") for n in (self.name, self.text, self.tooltip) if n]
        return any(label.search(name) for label in labels for name in names)


def saying(nodes: Iterable[Node], *labels: re.Pattern[str]) -> Node | None:
    return next((node for node in nodes if node.says(*labels)), None)


def innermost(nodes: Sequence[Node]) -> list[Node]:
    return [one for one in nodes if not any(one is not n and one.contains(n) for n in nodes)]


def only(nodes: Sequence[Node]) -> Node | None:
    return nodes[0] if len(nodes) == 1 else None


@dataclass(eq=False, repr=False)
class View:
    url: str
    root: Node
    language: str = ""
    currency: str = ""
    # Links in closed menus.
    folded: list[Node] = field(default_factory=list)

    def finished(self) -> "View":
        """Numbers the nodes and reads the prices, once the frames have been joined in."""
        for position, node in enumerate(self.root.walk()):
            node.position = position
        texts = self.root.all("text")
        for read in (prices_in, bare_prices_in):
            for node in texts:
                node.own_prices = read(node.name)
            if any(node.own_prices for node in texts):
                break
        return self

    @cached_property
    def controls(self) -> list[Node]:
        return [node for node in self.root.all(*PRESSED) if not node.disabled]

    @cached_property
    def fields(self) -> list[Node]:
        return [node for node in self.root.all(*FIELDS) if not node.disabled]

    @cached_property
    def content(self) -> list[Node]:
        """The text, without the header, footer and menus."""
        return self.root.in_content("text")

    @cached_property
    def text(self) -> str:
        return " ".join(node.name for node in self.content)

    @cached_property
    def fingerprint(self) -> int:
        nodes = [(node.role, node.name, node.value, node.checked) for node in self.root.walk()]
        return hash((self.url, *nodes))

    def find(self, pattern: re.Pattern[str]) -> Node | None:
        """A button or link with such a label, even in a closed menu."""
        return saying((*self.controls, *self.folded), pattern)

    def again(self, old: Node) -> Node | None:
        """The same element, or the only one like it if the page has drawn it anew."""
        peers = self.root.all(old.role)
        same = [n for n in peers if n.identity == old.identity]
        return only(same or [n for n in peers if (n.name, n.group) == (old.name, old.group)])

    def current(self, old: Node) -> Node:
        return self.again(old) or old


def _node(described: dict[str, Any], document: str) -> Node:
    children = described.pop("children", ())
    node = Node(**described, document=document)
    for child in children:
        node.adopt(_node(child, document))
    return node


def grow(described: dict[str, Any]) -> View:
    """The view that `tree.js` describes."""
    document = described["document"]
    return View(
        url=described["url"],
        root=_node(described["root"], document),
        language=described["language"],
        currency=described["currency"],
        folded=[_node(link, document) for link in described["folded"]],
    )
