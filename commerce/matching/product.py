"""Whether a listing is the thing itself, and has each quality that was asked for."""

import re
from collections.abc import Sequence

from commerce.matching.check import Check, Kind
from commerce.matching.evidence import ListingText
from commerce.matching.lexicon import ACCESSORIES, COLOURS, EXTRAS, FORMS, KINDS, RIVALS, THINGS
from commerce.matching.wanted import Wanted
from commerce.matching.words import Word, is_typo, spans, text_of

_CONTAINERS = frozenset({"bag", "bottle", "case"})
_NOT_REGULAR = frozenset({"decaf", "diet", "zero", "mini", "jumbo"})
# Words that follow a product's name to describe it: "office chair lumbar pad", "mouse battery".
_FEATURES = frozenset({"lumbar", "flip", "adjustable", "rolling", "padded", "usb", "and", "in"})


def mentions(wanted: Word, among: Sequence[Word]) -> list[Word]:
    """The words that mean `wanted`: itself or a synonym, else a kind of it or a close spelling."""
    return (
        [span[-1] for span in spans(wanted.key, among)]
        or [word for word in among if word.stem == wanted.stem]
        or [word for word in among if word.key in KINDS.get(wanted.key, ())]
        or [word for word in among if is_typo(wanted.key, word.key)]
    )


def met(kind: Kind, wanted: Word, found: Sequence[Word]) -> Check:
    if any(word.stem == wanted.stem for word in found):
        return Check(kind, wanted.text, "confirmed")
    return Check(kind, wanted.text, "inferred", found[0].text)


def _shape(key: str) -> str:
    return re.sub(r"[\d./]+", "0", key)


def _rival(wanted: Word, among: Sequence[Word]) -> Word | None:
    """Another value of the same quality: gel for ballpoint, 24in for 27in, M185 for M510."""
    if _shape(wanted.key) not in (wanted.key, "0") and wanted.key not in RIVALS:
        rivals = [word for word in among if _shape(word.key) == _shape(wanted.key)]
    else:
        rivals = [word for word in among if word.key in RIVALS.get(wanted.key, ())]
    return next((word for word in rivals if word.role == "is" and word.key != wanted.key), None)


def _denial(wanted: Word, evidence: ListingText, kind: Kind) -> Check:
    name = f"{wanted.text}-free"
    for source in (evidence.title, evidence.details):
        if found := mentions(wanted, source):
            if any(word.role == "without" for word in found):
                return Check(kind, name, "confirmed")
            return Check(kind, name, "missed", found[0].text)
    return Check(kind, name, "missed")


def check_quality(wanted: Word, evidence: ListingText, kind: Kind = "product") -> Check:
    if wanted.role == "without":
        return _denial(wanted, evidence, kind)
    title = [word for word in evidence.title if word.role != "without"]
    found = mentions(wanted, title)
    rival = _rival(wanted, title)
    if found and not (rival and all(word.role == "for" for word in found)):
        return met(kind, wanted, found)
    if wanted.key == "regular":
        special = next((word.text for word in title if word.key in _NOT_REGULAR), None)
        return Check(kind, wanted.text, "missed" if special else "inferred", special)
    if rival:
        return Check(kind, wanted.text, "missed", rival.text)
    if mentions(wanted, evidence.title):
        return Check(kind, wanted.text, "missed", f"no {wanted.text}")
    details = [word for word in evidence.details if word.role in ("is", "with")]
    if found := mentions(wanted, details):
        return met(kind, wanted, found)
    rival = _rival(wanted, details)
    return Check(kind, wanted.text, "missed", rival.text if rival else None)


def _is_other_thing(word: Word, head: Word, wanted: Wanted) -> bool:
    return (
        word.key in THINGS
        and word.key != head.key
        and (head.key, word.key) not in FORMS
        and word.key not in KINDS.get(head.key, ())
        and all(word.key != asked.key for asked in wanted.product)
    )


def _compound(at: int, own: Sequence[Word], wanted: Wanted) -> str | None:
    """The other thing that the noun at `at` only describes: "pen holder", "chair floor mat"."""
    head = own[at]
    following = [word for word in own[at + 1 : at + 5] if word.clause == head.clause]
    for distance, word in enumerate(following[:2]):
        if not word.key.isalpha() or word.key in _FEATURES or word.key in COLOURS:
            break
        if _is_other_thing(word, head, wanted):
            # "Office chair desk chair" comes back to the noun, so its later use decides.
            if word.key not in ACCESSORIES:
                for later in range(distance + 1, len(following)):
                    if following[later].key == head.key:
                        return _compound(at + 1 + later, own, wanted)
            return text_of([head, *following[: distance + 1]])
    return None


def _leading_thing(own: Sequence[Word], head: Word, wanted: Wanted) -> Word | None:
    """The other thing that a title's first clause names, if its last noun is one."""
    things = [word for word in own if word.clause == own[0].clause and word.key in THINGS]
    if things and things[-1] != own[0] and _is_other_thing(things[-1], head, wanted):
        return things[-1]
    return things[0] if len(things) == 1 and things[0].key in ACCESSORIES else None


def check_head(head: Word, wanted: Wanted, evidence: ListingText) -> Check:
    own = [word for word in evidence.title if word.role == "is"]
    found = mentions(head, own)
    leading = _leading_thing(own, head, wanted)
    if found and not head.key.isalpha():
        # A model number names the product, whatever noun follows it, unless that is an extra.
        if leading and leading.key in EXTRAS:
            return Check("product", head.text, "missed", leading.text)
        return met("product", head, found)
    if found:
        uses = [
            at for at, word in enumerate(own) if word in found and word.clause == found[0].clause
        ]
        compounds = (_compound(at, own, wanted) for at in uses)
        other = next(filter(None, compounds), None)
        if leading and leading.clause < found[0].clause and _is_other_thing(leading, head, wanted):
            other = other or leading.text
        if other:
            return Check("product", head.text, "missed", other)
        return met("product", head, found)
    things = [word for word in own if _is_other_thing(word, head, wanted)]
    # "Designed for iPhone 15 case" is a case: the title names nothing else that it could be.
    if head.key in ACCESSORIES and not things and (found := mentions(head, evidence.title)):
        return met("product", head, found)
    described = mentions(head, [word for word in evidence.details if word.role == "is"])
    # A word outside the vocabulary may be a category that only the tags name: "stationery".
    if described and (not things or head.key not in THINGS):
        return Check("product", head.text, "inferred")
    instead = leading or next(iter(things), None)
    return Check("product", head.text, "missed", instead.text if instead else None)


def _spaced_as_title(product: Sequence[Word], title: Sequence[Word]) -> set[Word]:
    """The wanted words that the title writes as one: "back pack", "MX 3"."""
    return {
        part for word in title for span in spans(word.key, product) if span[1:] for part in span
    }


def check_product(wanted: Wanted, evidence: ListingText) -> list[Check]:
    """One check for each word that is missed, and one for each verdict among the rest."""
    closed_up = _spaced_as_title(wanted.product, evidence.title)
    is_accessory = wanted.head is not None and wanted.head.key in ACCESSORIES
    checks = []
    for word in wanted.product:
        if word in closed_up:
            check = Check("product", word.text, "confirmed")
        elif word == wanted.head:
            check = check_head(word, wanted, evidence)
        else:
            check = check_quality(word, evidence)
        # "For the meeting" is a purpose; "ink for HP 63" is a requirement.
        if check.verdict == "missed" and word.role == "for" and not is_accessory:
            check = check if check.found else Check("product", word.text, "unchecked")
        if check.verdict == "confirmed" and wanted.translated:
            check = Check("product", check.wanted, "inferred")
        checks.append(check)
    return _merged(checks)


def _merged(checks: list[Check]) -> list[Check]:
    kept = [check for check in checks if check.verdict in ("confirmed", "inferred")]
    rest = list(dict.fromkeys(check for check in checks if check not in kept))
    if not kept:
        return rest
    is_inferred = any(check.verdict == "inferred" for check in kept)
    name = " ".join(dict.fromkeys(check.wanted for check in kept))
    found = " ".join(dict.fromkeys(check.found for check in kept if check.found))
    return [
        Check("product", name, "inferred" if is_inferred else "confirmed", found or None),
        *rest,
    ]


def is_related(wanted: Wanted, evidence: ListingText) -> bool:
    """Whether the listing could be offered even as a near miss."""
    if wanted.head is None:
        return True
    head = check_head(wanted.head, wanted, evidence)
    others = [word for word in wanted.product if word != wanted.head and word.role == "is"]
    shares_a_word = any(mentions(word, evidence.title) for word in others)
    # Tea bags and trash bags share only their wrapping.
    if wanted.head.key in _CONTAINERS and others and not shares_a_word:
        return False
    if head.verdict != "missed" or mentions(wanted.head, evidence.title):
        return True
    if wanted.head in _spaced_as_title(wanted.product, evidence.title):
        return True
    names_a_thing = any(word.key in THINGS and word.role == "is" for word in evidence.title)
    return shares_a_word and not (names_a_thing and wanted.head.key in THINGS)
