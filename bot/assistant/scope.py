"""Which line, and which cart, someone's words refer to."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from bot.messages import phrase
from bot.purchase.cart.draft import WantedItem
from bot.purchase.cart.request import Request
from bot.purchase.notices import Refused
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, UNSENT, State
from commerce.listing import Wish
from commerce.matching import search_terms
from commerce.matching.spelling import singular

# What `closeness` gives for the same kind of thing, and for words that all fit a line.
SAME_KIND, SAME_THING = 75, 90
TYPO_RATIO = 93
CHANGEABLE = UNSENT | {State.SUBMITTING}
ARTICLES = frozenset({"a", "an", "the", "my", "our", "some", "that", "those", "of", "one"})
ORDINALS = (
    ("first", "第一"), ("second", "第二"), ("third", "第三"), ("fourth", "第四"), ("fifth", "第五"),
)  # fmt: skip


def closeness(want: WantedItem, words: str) -> int:
    """How well these words name this line. Whole words count: "tape" is not in "stapler"."""
    typed, own, listing = _stems(words), _stems(want.item.query), want.listing(want.chosen)
    if not typed:
        return 0
    if _all_in(typed, own) or (not words.isascii() and words.strip() in want.item.query):
        return 100
    if listing and _all_in(typed, own + _stems(listing.title)):
        return SAME_THING
    return SAME_KIND if own and _all_in(typed[-1:], own[-1:]) else 0


def lines_named(wants: Sequence[WantedItem], words: str) -> list[WantedItem]:
    """The lines that these words fit best, if they fit any."""
    scores = [closeness(want, words) for want in wants]
    return [want for want, score in zip(wants, scores, strict=True) if score == max(scores) > 0]


def line_answered(wants: Sequence[WantedItem], text: str) -> int | None:
    """For a typed answer to "which line?": its name, or "the second"."""
    for index, names in enumerate(ORDINALS[: len(wants)]):
        if any(name in text.casefold() for name in names) and len(text) < 20:
            return index
    found = lines_named(wants, text)
    return next(n for n, want in enumerate(wants) if want is found[0]) if len(found) == 1 else None


def open_carts(about: Sequence[Purchase], person: str, in_thread: bool) -> list[Purchase]:
    """The carts that this person's words could change, newest first.

    In its own thread an expired cart counts too, until it has been quoted again.
    """
    mine = [purchase for purchase in about if purchase.requester == person]
    origins = {purchase.origin for purchase in mine}
    return [
        one
        for one in mine
        if one.state in CHANGEABLE
        or (in_thread and one.state == State.EXPIRED and one.successor_origin not in origins)
    ]


def latest_family(carts: Sequence[Purchase]) -> list[Purchase]:
    family = [cart for cart in carts if cart.family == carts[0].family]
    return [cart for cart in family if cart.state not in ENDS] or family


def carts_meant(request: Request, carts: Sequence[Purchase]) -> list[Purchase]:
    """Those that a correction is for. Empty if it names a line that no open cart has."""
    kinds = {change.kind for change in request.changes}
    if named := next((change for change in request.changes if change.target), None):
        best = max(carts, key=lambda cart: cart_closeness(cart, str(named.target)))
        found = cart_closeness(best, str(named.target))
        return [best] if found else latest_family(carts)[:1] if named.kind == "replace" else []
    family = latest_family(carts)
    if len(family) == 1 or (kinds <= {"cheaper"} and not request.items):
        return family
    if "undo" in kinds:
        return [max(family, key=lambda cart: (bool(cart.draft.earlier), cart.since))]
    if kinds <= {"add"}:
        # The part that was there first, which has the retailer that most lines came from.
        return family[-1:]
    asking = [cart for cart in family if cart.draft.ask]
    if len(asking) != 1:
        raise Refused(phrase("refused.which_purchase"))
    return asking


def cart_closeness(cart: Purchase, words: str) -> int:
    return max((closeness(want, words) for want in cart.draft.wants), default=0)


def _stems(text: str) -> list[str]:
    english = search_terms(Wish(query=text)) if not text.isascii() else text
    words = re.findall(r"[a-z0-9]+|[^\W\x00-\x7f]+", english.casefold())
    return [singular(word) for word in words if word not in ARTICLES]


def _all_in(typed: list[str], among: list[str]) -> bool:
    return all(any(fuzz.ratio(word, other) >= TYPO_RATIO for other in among) for word in typed)
