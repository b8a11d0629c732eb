"""The machine-readable parts of an HTML page."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal

from lxml import etree
from w3lib.encoding import html_to_unicode

# A string is matched first, so that what looks like a comment inside one is kept.
JSON_NOISE = re.compile(
    r'("(?:[^"\\]|\\.)*+"?)|/\*.*?(?:\*/|\Z)|//[^\n]*|<!--|-->|,(?=\s*+[\]}])', re.DOTALL
)


@dataclass(frozen=True)
class Markup:
    blocks: list[object]  # JSON-LD, one for each script that parses
    meta: dict[str, list[str]]  # Open Graph's properties
    canonical: str | None


def markup_of(content: bytes, content_type: str) -> Markup:
    try:
        _, text = html_to_unicode(content_type, content)
    except (LookupError, ValueError):  # it names one of Python's codecs that is no character set
        return Markup([], {}, None)
    root = etree.fromstring(text.encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
    if root is None:
        return Markup([], {}, None)
    blocks = [
        _parsed(JSON_NOISE.sub(r"\1", script.text or ""))
        for script in root.iter("script")
        if script.get("type", "").lower().startswith("application/ld+json")
    ]
    meta: dict[str, list[str]] = {}
    for tag in root.iter("meta"):
        name = tag.get("property") or tag.get("name") or ""
        meta.setdefault(name.lower(), []).append(tag.get("content", ""))
    links = (link.get("href") for link in root.iter("link") if link.get("rel") == "canonical")
    return Markup([block for block in blocks if block], meta, next(links, None))


def _parsed(text: str) -> object:
    """With exact decimals, or None if it is broken."""
    try:
        return json.loads(text, parse_float=Decimal, strict=False)
    except (ValueError, ArithmeticError, RecursionError):
        return None
