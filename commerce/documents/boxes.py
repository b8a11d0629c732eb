"""The boxes of text that OCR finds, and the rows that they make."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from commerce.documents.layout import Cell, Row, rows_of, tidy


class Box(NamedTuple):
    corners: Sequence[Sequence[float]]  # clockwise from the top left
    text: str
    confidence: float

    @property
    def width(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[1], self.corners[2])


def rows_of_boxes(boxes: Sequence[Box]) -> list[Row]:
    """Levelled first: on a tilted page, an amount is beside another line's label."""
    slopes = [
        (box.corners[1][1] - box.corners[0][1]) / box.width
        for box in boxes
        if box.width > 5 * box.height
    ]
    slope = statistics.median(slopes) if slopes else 0
    cells = []
    for box in boxes:
        across, down = zip(*box.corners, strict=True)
        middle = statistics.fmean(down) - slope * statistics.fmean(across)
        cells.append(Cell(tidy(box.text), min(across), max(across), middle, box.height))
    return rows_of(cells)
