"""Files, read through the child process where that matters and in this one where it does not."""

import subprocess
import sys
from datetime import date

import pytest
from PIL import Image

from commerce.documents import limits
from commerce.documents.boxes import Box
from commerce.documents.child import answer
from commerce.documents.document import Cause, Document, Kind, UnreadableDocument
from commerce.documents.reader import kind_of, read_document
from tests.support.documents import pdf, picture, saved

RECEIPT = "Corner Cafe\nTotal\tUSD 12.40"
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<33><33>]"


def cause_of(content, **options):
    with pytest.raises(UnreadableDocument) as refusal:
        read_document(content, **options)
    assert str(refusal.value)
    return refusal.value.cause


def test_an_invoice():
    assert read_document(pdf()) == Document(
        kind=Kind.PDF,
        total=385000,
        currency="USD",
        merchant="Bright Electric LLC",
        date=date(2026, 3, 4),
        number="BE-1042",
        due_date=date(2026, 4, 3),
    )


def test_a_photo():
    document = read_document(saved(picture(RECEIPT), "JPEG"))
    assert document == Document(Kind.IMAGE, 1240, "USD", "Corner Cafe")


def test_a_scan_in_a_pdf_is_turned_upright(monkeypatch):
    def recognize(image):
        """Text is legible only when the dark half of the page is on top."""
        across, down = (200, 20) if image.width > image.height else (20, 200)
        legible = image.getpixel((image.width // 2, 5))[0] < 50
        corners = [(0, 0), (across, 0), (across, down), (0, down)]
        return [Box(corners, "Total 12.40", 1) if legible else Box(corners, "0421 lelo1", 0.6)]

    monkeypatch.setattr("commerce.documents.photo._recognize", recognize)
    monkeypatch.setattr("commerce.documents.pdf.RENDERED_PIXELS", 20_000)
    page = Image.new("RGB", (200, 100), "white")
    page.paste("black", (0, 0, 200, 40))
    for angle in (0, 90, 180, 270):
        assert answer(saved(page.rotate(angle, expand=True), "PDF"), Kind.PDF).total == 1240


def test_a_blank_pdf_has_nothing_to_read():
    assert answer(pdf(""), Kind.PDF) == Document(Kind.PDF)


def test_refusals_reach_the_caller():
    assert cause_of(b"") is Cause.CORRUPT
    assert cause_of(b"PK\3\4 a spreadsheet") is Cause.WRONG_KIND
    assert cause_of(pdf() + bytes(limits.MOST_BYTES)) is Cause.TOO_LARGE
    assert cause_of(pdf(trailer=LOCK)) is Cause.ENCRYPTED
    assert cause_of(pdf(), timeout_seconds=0.001) is Cause.TIMED_OUT


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: pdf()[:40], Cause.CORRUPT),
        (lambda: saved(picture(RECEIPT))[:200], Cause.CORRUPT),
        (lambda: pdf(pages=limits.MOST_PAGES + 1), Cause.TOO_MANY_PAGES),
        (lambda: saved(Image.new("1", (1001, 1000))), Cause.TOO_LARGE),
    ],
)
def test_a_file_that_cannot_be_read_has_a_cause(build, cause, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PIXELS", 10**6)
    content = build()
    assert answer(content, kind_of(content)) is cause


def test_a_photo_without_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "commerce.documents.photo", raising=False)
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert answer(saved(picture(RECEIPT)), Kind.IMAGE) is Cause.NEEDS_OCR


def test_importing_the_reader_loads_no_parser():
    code = "import sys, commerce.documents.reader; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pypdfium2", "rapidocr", "PIL", "numpy"} & set(loaded)
