"""Pages as trees, built without a browser."""

from commerce.merchants.browser.reading.summary import ExpectedLine, read_summary
from commerce.merchants.browser.reading.tree import Node, View

PENS = ExpectedLine("1", "", "Blue Pens, Box of 12", 2)
PENS_ROW = ("Blue Pens, Box of 12", "Qty 2", "$17.98")


def block(*parts, role="generic", **facts):
    node = Node(role, **facts)
    for part in parts:
        if isinstance(part, str):
            part = Node("text", part)
        node.adopt(block(*part) if isinstance(part, tuple) else part)
    return node


def page(*parts):
    return View("http://shop.test/", block(*parts)).finished()


def summary(*lines, row=PENS_ROW):
    return read_summary(page(block(*row, role="listitem"), lines).root, [PENS])


def button(name, **facts):
    return block(name, role="button", name=name, **facts)


def link(name, path):
    return block(name, role="link", name=name, url=f"http://shop.test{path}")


def heading(text, level=1):
    return block(text, role="heading", level=level)


def field(name, role="textbox", **facts):
    return Node(role, name, kind="text", **facts)
