"""Write notes for the merchant, and read them back."""

from collections.abc import Sequence

from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.forms import fields_on
from commerce.merchants.browser.reading.rows import is_note
from commerce.merchants.browser.reading.summary import ExpectedLine
from commerce.merchants.browser.reading.tree import Node, View, holds, saying
from commerce.merchants.browser.steps.carting import Cart
from commerce.plan import Why

_ATTEMPTS = 3
# A shop may say "saved" before it is.
_SAVING_SECONDS = 2


def _one_line(note: str | None) -> str:
    return " ".join((note or "").split())


def _write(tab: Tab, field: Node, note: str) -> None:
    if field.longest and len(note) > field.longest:
        message = f"The note has {len(note)} characters, and the shop takes {field.longest}."
        raise tab.stop(Why.CART_DIFFERS, message)
    tab.fill(field, note, then="Tab")
    tab.look()


def write_line_notes(tab: Tab, cart: Cart) -> set[int]:
    """Gives the items whose note the shop has kept. A note left from before is erased."""
    kept = set()
    for at, item in enumerate(cart.items):
        note = _one_line(item.note)

        def is_kept(_: View, at: int = at, note: str = note) -> bool:
            row = cart.rows()[0][at]
            if row and row.note_field:
                return row.note_field.value == note
            return bool(row and holds(row.block.text, note))

        for attempt in range(_ATTEMPTS + 1):
            row = cart.rows()[0][at]
            opener = row.block.control(labels.NOTE) if row and not row.note_field else None
            if note and opener and not is_kept(tab.view):
                tab.click(opener)
                row = cart.rows()[0][at]
            if is_kept(tab.view):
                kept.add(at)
            if at in kept or not row or not (field := row.note_field):
                break
            if attempt == _ATTEMPTS:
                message = f"The shop did not keep the note for “{item.title}”."
                raise tab.stop(Why.CART_DIFFERS, message, errand=at)
            _write(tab, field, note)
            updates = [node for node in tab.view.controls if node.says(labels.UPDATE)]
            saving = saying([*field.nearest_buttons, *updates], labels.SAVE)
            if saving and (button := tab.view.again(saving)):
                tab.click(button)
            tab.reload()
            cart.open()
            if not is_kept(tab.view):
                tab.page.wait_for_timeout(_SAVING_SECONDS * 1000)
                tab.reload()
                cart.open()
    return kept


def write_order_note(
    tab: Tab, items: Sequence[ExpectedLine], kept: set[int], rows: Sequence[Node]
) -> set[int]:
    """Puts the other notes into the page's one field for the whole order, if it has one."""
    waiting = {at: item for at, item in enumerate(items) if item.note and at not in kept}
    if not waiting:
        return set()
    note = "; ".join(
        _one_line(item.note if len(items) == 1 else f"{item.title}: {item.note}")
        for item in waiting.values()
    )

    def field(view: View) -> Node | None:
        boxes = (node for node in fields_on(view) if node.role == "textbox" and is_note(node))
        return next((box for box in boxes if not any(row.contains(box) for row in rows)), None)

    if not field(tab.view):
        closed = [node for node in tab.view.controls if node.collapsed]
        closed += [node for node in tab.view.fields if node.role == "checkbox" and not node.checked]
        if opener := saying(closed, labels.NOTE):
            tab.click(opener)
    if not (box := field(tab.view)):
        return set()
    _write(tab, box, note)
    if not (box := field(tab.view)) or box.value != note:
        raise tab.stop(Why.CART_DIFFERS, "The shop did not keep the note for the order.")
    return set(waiting)
