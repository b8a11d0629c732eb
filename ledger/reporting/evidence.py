"""One purchase's story as a single printed page, with nothing to fetch and nothing to run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from math import ceil

from jinja2 import Environment, StrictUndefined
from rich.cells import cell_len

from ledger.journal.entry import SYSTEM
from ledger.journal.entry_types import EntryType
from ledger.reporting.json_report import FIGURES
from ledger.reporting.wording import proof
from ledger.values.canonical import Json
from ledger.values.intent import SHORT_HASH_LENGTH
from ledger.values.money import show

# What fits under the heading on A4 and on US Letter, at the template's sizes.
PAGE_LINES = 50
LINE_CELLS = 80
TALLEST_LINES = 3
SHOWN, APPROVED, GATE = "What was shown", "Who approved it", "What the gate compared"
SENT, MERCHANT, PROVIDER = "What was sent", "What the merchant confirmed", "What was paid"
AFTERWARDS, FINDINGS = "What else happened", "Why it does not verify"
NOTHING = {
    SHOWN: "No cart was shown.",
    APPROVED: "Nobody approved it in Earmark.",
    GATE: "The gate was not asked.",
    SENT: "Nothing was sent.",
    MERCHANT: "The merchant has confirmed nothing.",
    PROVIDER: "No payment provider has confirmed anything.",
}
UNQUOTED = ("document", "described", "incurred")
# By an entry's type, or else by the part before its dot.
SECTION_OF = {
    EntryType.INTENT_APPROVED: APPROVED,
    EntryType.EXCESS_APPROVED: APPROVED,
    EntryType.TASK_TAKEN: SENT,
    "intent": SHOWN,
    EntryType.AUTHORIZATION_VOIDED: SENT,
    EntryType.PAYMENT_UNKNOWN: SENT,
    "authorization": GATE,
    EntryType.ORDER_RECEIVED: AFTERWARDS,
    **dict.fromkeys(("order", "return", EntryType.PURCHASE_SETTLED), MERCHANT),
    **dict.fromkeys(("payment", "refund", "card"), PROVIDER),
}


@dataclass
class SheetLine:
    text: str
    # Only an entry's first line says when it was written, and under which hash.
    stamp: str = ""

    @property
    def height(self) -> int:
        return min(ceil(cell_len(self.text) / LINE_CELLS), TALLEST_LINES) or 1


@dataclass
class SheetSection:
    lines: list[SheetLine] = field(default_factory=list)
    left_out: int = 0

    @property
    def height(self) -> int:
        return sum(line.height for line in self.lines) + bool(self.left_out)


def sheet(story: Json) -> str:
    """`story` is what `story.story` returns."""
    sections = {name: SheetSection() for name in (FINDINGS, *NOTHING, AFTERWARDS)}
    sections[FINDINGS].lines = [SheetLine(finding["text"]) for finding in story["findings"]]
    proposed = [
        entry["seq"] for entry in story["entries"] if entry["type"] == EntryType.INTENT_PROPOSED
    ]
    for entry in story["entries"]:
        for name, line in _lines(entry, is_current=entry["seq"] >= max(proposed, default=0)):
            # What a person recorded, or a card's charges add up to, is not the merchant's word.
            if name == MERCHANT and (entry["actor"] != SYSTEM or story["basis"] in UNQUOTED):
                name = PROVIDER
            sections[name].lines.append(line)
    for name, nothing in NOTHING.items():
        sections[name].lines = sections[name].lines or [SheetLine(nothing)]
    while sum(section.height for section in sections.values()) > PAGE_LINES:
        _shorten(max(sections.values(), key=lambda section: section.height))
    currency = story["currency"]
    figures = {name: show(story[name], currency) for name in FIGURES} if currency else {}
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(
        (files("ledger.reporting") / "evidence.html").read_text("utf-8")
    )
    return template.render(story=story, figures=figures, sections=sections, proof=proof(story))


def _lines(entry: Json, is_current: bool) -> Iterator[tuple[str, SheetLine]]:
    kind, details = entry["type"], list(entry["details"])
    name = SECTION_OF.get(kind) or SECTION_OF.get(kind.partition(".")[0], AFTERWARDS)
    stamp = f"{entry['local_time'] or ''} · {entry['seq']} · {entry['hash'][:SHORT_HASH_LENGTH]}"
    if entry["data"] is None:
        name = FINDINGS
    elif kind == EntryType.AUTHORIZATION_RELEASED:
        yield SENT, SheetLine(details.pop())
        yield SENT, SheetLine(f"Order hash {entry['data'].get('order_hash')}")
        yield SENT, SheetLine(f"Request digest {entry['data'].get('request_digest')}")
    elif kind == EntryType.INTENT_PROPOSED and is_current:
        details = [line for line in details if line != f"Intent {entry['data'].get('intent_hash')}"]
    elif name in (SHOWN, APPROVED) and not is_current:
        # An earlier revision is void, and must not read as what was approved.
        name, details = AFTERWARDS, []
    yield name, SheetLine(entry["summary"], stamp)
    yield from ((name, SheetLine(detail)) for detail in details)


def _shorten(section: SheetSection) -> None:
    """Details go before entries, and from the middle: a cart's lines before its terms."""
    details = [index for index, line in enumerate(section.lines) if not line.stamp]
    candidates = details or list(range(len(section.lines)))
    del section.lines[candidates[len(candidates) // 2]]
    section.left_out += 1
