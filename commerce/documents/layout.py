"""Pieces of text with their places, arranged in the rows that a person sees."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

LONGEST_CELL = 300
HAN = "\u3040-\u30ff\u4e00-\u9fff"
ACCENTS = re.compile("[\u0300-\u036f]")
# Chinese forms spread a short label over a wide box.
SPREAD = re.compile(rf"(?<=[{HAN}]) (?=[{HAN}])")


@dataclass(frozen=True)
class Cell:
    """A run of words with no wide gap. `middle` grows down the page."""

    text: str
    left: float
    right: float
    middle: float
    height: float

    @cached_property
    def folded(self) -> str:
        return fold(self.text)


@dataclass(frozen=True)
class Row:
    cells: tuple[Cell, ...]

    @cached_property
    def text(self) -> str:
        """With a tab between cells."""
        return "\t".join(cell.text for cell in self.cells)

    @cached_property
    def folded(self) -> str:
        return "\t".join(cell.folded for cell in self.cells)


def fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions in both texts agree."""
    plain = (ACCENTS.sub("", unicodedata.normalize("NFD", letter.lower())) for letter in text)
    return "".join(new if len(new) == 1 else old for old, new in zip(text, plain, strict=True))


def tidy(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).split()
    line = "".join(filter(str.isprintable, " ".join(words)))
    return SPREAD.sub("", line)[:LONGEST_CELL]


def rows_of(cells: Iterable[Cell]) -> list[Row]:
    """One page's rows, from the top."""
    lines: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda cell: cell.middle):
        if not cell.text:
            continue
        if lines and _belongs(cell, lines[-1]):
            lines[-1].append(cell)
        else:
            lines.append([cell])
    return [Row(tuple(sorted(line, key=lambda cell: cell.left))) for line in lines]


def below(rows: Sequence[Row], index: int, cell: Cell, depth: int = 1) -> Iterator[Cell]:
    """The cells that continue a cell's column, until a gap or `depth` of them."""
    for row in rows[index + 1 : index + 3 + depth * 2]:
        under = max(row.cells, key=lambda other: _overlap(cell, other))
        if _overlap(cell, under) <= 0:
            continue
        if not 0 < under.middle - cell.middle < 3 * max(cell.height, under.height):
            return
        yield under
        cell, depth = under, depth - 1
        if not depth:
            return


def labelled(rows: Sequence[Row], label: re.Pattern[str]) -> Iterator[str]:
    """For each use of a label, where its value may be: after it, in the next cell, or under it."""
    for index, row in enumerate(rows):
        for position, cell in enumerate(row.cells):
            for match in label.finditer(cell.folded):
                if rest := cell.text[match.end() :].strip(" :.#"):
                    yield rest
                    continue
                beside = (other.text.strip(" :#") for other in row.cells[position + 1 :])
                yield next(filter(None, beside), "")
                yield from (under.text for under in below(rows, index, cell))


def _belongs(cell: Cell, line: list[Cell]) -> bool:
    middle = sum(other.middle for other in line) / len(line)
    height = min(cell.height, max(other.height for other in line))
    stacked = any(_overlap(cell, other) > 1.5 * height for other in line[-20:])
    return cell.middle - middle < 0.55 * height and not stacked


def _overlap(one: Cell, other: Cell) -> float:
    return min(one.right, other.right) - max(one.left, other.left)
