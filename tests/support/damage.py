"""Seeded damage to good input, since input that is nearly right gets furthest into a parser."""

from copy import deepcopy
from random import Random

SPLINTERS = (
    *" \t\n\r\x00\x1b,.;:|-−+_/\\'\"“’`<>&@#$€¥%*=()[]{}0159eE",
    *"\u00a0\u200b\u202e\u2028\ufeff²½٣１一İß🎉",
    *("NaN", "inf", "1e999", "9" * 25, "9" * 5000, "-1", "0x1F", "000", "none", "&lt;", "<!here>"),
)
ODD_VALUES = (
    *(None, True, False, 0, -1, 1.5, 10**30, 1e308, float("inf"), float("nan")),
    *("", " ", "x", "0", [], [[]], [None], [1], ["x"], [{}], {}, {"x": None}),
)


def texts(seeds, rounds):
    chance = Random(1)
    for _ in range(rounds):
        yield _text(chance, chance.choice(seeds))


def trees(seed, rounds):
    """Copies of a JSON value, each with one or two parts changed, replaced or taken out."""
    chance = Random(1)
    for _ in range(rounds):
        tree = deepcopy(seed)
        for _ in range(chance.choice((1, 1, 2))):
            holder, key = chance.choice(list(_places(tree)))
            if chance.random() < 0.15:
                del holder[key]
            elif isinstance(holder[key], str | int) and chance.random() < 0.5:
                holder[key] = _text(chance, str(holder[key]))
            else:
                holder[key] = deepcopy(chance.choice(ODD_VALUES))
        yield tree


def read_all(read, inputs, refusals):
    """Returns each (input, result). Any error but the named refusals fails, with its input."""
    results, refused = [], 0
    for one in inputs:
        try:
            results.append((one, read(one)))
        except refusals:
            refused += 1
        except Exception as error:
            raise AssertionError(f"{one!r:.2000} raised {type(error).__name__}") from error
    assert results, "nothing was accepted, so the damage is too heavy to test much"
    assert refused or not refusals, "nothing was refused, so the damage is too light"
    return results


def _text(chance, text):
    for _ in range(chance.choice((1, 1, 2, 4))):
        start = chance.randint(0, len(text))
        end = start + chance.choice((0, 0, 1, 3))
        put = chance.choice(("", text[start:end] * 2, *chance.sample(SPLINTERS, 4)))
        text = text[:start] + put + text[end:]
    return text


def _places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from _places(tree[key])
