"""A PDF's text, or its pages through OCR if it is a scan."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pypdfium2 as pdfium

from commerce.documents import limits
from commerce.documents.boxes import rows_of_boxes
from commerce.documents.document import Cause, UnreadableDocument
from commerce.documents.layout import Cell, Row, rows_of, tidy

LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# A scanner's stamp or a page number is text too, but there is little of it.
FEWEST_CHARACTERS = 60
RENDERED_PIXELS = 4_000_000
WIDEST_SPACE = 0.7  # of a line's height


def rows_of_pdf(content: bytes) -> list[Row]:
    try:
        with pdfium.PdfDocument(content) as pdf:
            if len(pdf) > limits.MOST_PAGES:
                raise UnreadableDocument(Cause.TOO_MANY_PAGES)
            return _rows(list(pdf))
    except pdfium.PdfiumError as error:
        cause = Cause.ENCRYPTED if error.err_code in LOCKED else Cause.CORRUPT
        raise UnreadableDocument(cause) from error


def _rows(pages: list[pdfium.PdfPage]) -> list[Row]:
    texts = [page.get_textpage() for page in pages]
    counts = [text.count_chars() for text in texts]
    if sum(counts) > limits.MOST_CHARACTERS:
        raise UnreadableDocument(Cause.TOO_LARGE)
    if max(counts, default=0) >= FEWEST_CHARACTERS or not any(map(_has_picture, pages)):
        return [row for text in texts for row in rows_of(_cells(text))]
    if len(pages) > limits.MOST_SCANNED_PAGES:
        raise UnreadableDocument(Cause.TOO_MANY_PAGES)
    from commerce.documents.photo import boxes_of_image

    scales = (math.sqrt(RENDERED_PIXELS / math.prod(page.get_size())) for page in pages)
    bitmaps = (page.render(scale=scale) for page, scale in zip(pages, scales, strict=True))
    return [row for bitmap in bitmaps for row in rows_of_boxes(boxes_of_image(bitmap.to_pil()))]


def _has_picture(page: pdfium.PdfPage) -> bool:
    """Text that was turned into outlines is a picture too."""
    kinds = Counter(drawn.type for drawn in page.get_objects())
    outlines = kinds[pdfium.raw.FPDF_PAGEOBJ_PATH] > FEWEST_CHARACTERS
    return outlines or pdfium.raw.FPDF_PAGEOBJ_IMAGE in kinds


def _cells(text: pdfium.PdfTextPage) -> Iterator[Cell]:
    """Letters joined by their places, since a PDF may draw its words in any order."""
    for row in rows_of(_joined(_letters(text))):
        for cell in _joined(iter(row.cells)):
            yield replace(cell, text=tidy(cell.text))


def _joined(pieces: Iterator[Cell]) -> Iterator[Cell]:
    if not (run := next(pieces, None)):
        return
    for piece in pieces:
        height = max(run.height, piece.height)
        distance = (piece.left - run.right) / height
        if abs(piece.middle - run.middle) < height / 2 and -1 < distance < WIDEST_SPACE:
            words = run.text + (" " if distance > 0.15 else "") + piece.text
            run = Cell(words, run.left, piece.right, run.middle, height)
        else:
            yield run
            run = piece
    yield run


def _letters(text: pdfium.PdfTextPage) -> Iterator[Cell]:
    """Those that run the way that most do, turned upright: not watermarks or marginal notes."""
    indexes = range(text.count_chars())
    angles = [round(math.degrees(pdfium.raw.FPDFText_GetCharAngle(text, i))) % 360 for i in indexes]
    codes = [pdfium.raw.FPDFText_GetUnicode(text, index) for index in indexes]
    letters = [chr(code) if code < 0x110000 else " " for code in codes]
    drawn = [index for index in indexes if not letters[index].isspace()]
    if not drawn:
        return
    turns = Counter(round(angles[index] / 90) % 4 for index in drawn).most_common(1)[0][0]
    for index in drawn:
        # An italic made by slanting the letters counts as an angle.
        if 25 < (angles[index] - 90 * turns) % 360 < 335:
            continue
        left, bottom, right, top = text.get_charbox(index, loose=True)
        for _ in range(turns):
            left, bottom, right, top = -top, left, -bottom, right
        space = " " if index and letters[index - 1] == " " else ""
        yield Cell(space + letters[index], left, right, -(top + bottom) / 2, max(top - bottom, 1))
