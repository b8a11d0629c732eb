"""A purchase's category, from the words that name it."""

import re
from collections.abc import Iterable

from bot.policy.settings import PolicySettings, folded

# Chinese and Japanese have no spaces between words, so only other letters can extend a word.
_LETTER = r"[^\W\d_\u3040-\u9fff]"


def categorize(policy: PolicySettings, words: str | Iterable[str]) -> str | None:
    """The category whose keywords cover the most text; of equals, the first listed."""
    text = folded(words if isinstance(words, str) else " ".join(words))
    covered = {
        name: sum(len(word) for word in set(map(folded, (name, *keywords))) if _found(word, text))
        for name, keywords in policy.categories.items()
    }
    best = max(covered, key=covered.__getitem__, default=None)
    return best if best and covered[best] else None


def _found(keyword: str, text: str) -> bool:
    if keyword.removesuffix("y") not in text:
        return False
    forms = [re.escape(keyword) + "(?:e?s)?"]
    if keyword.endswith("y"):
        forms.append(re.escape(keyword[:-1]) + "ies")
    before = f"(?<!{_LETTER})" if re.match(_LETTER, keyword[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, keyword[-1]) else ""
    return re.search(f"{before}(?:{'|'.join(forms)}){after}", text) is not None
