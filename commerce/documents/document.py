"""What is read from a file, and why a file is refused."""

import datetime
from dataclasses import dataclass
from enum import StrEnum

from commerce.documents import limits


class Kind(StrEnum):
    PDF = "pdf"
    IMAGE = "image"


@dataclass(frozen=True)
class Document:
    """Suggestions for a person to confirm, None where unread. No other text leaves the file."""

    kind: Kind
    total: int | None = None  # in minor units; hundredths if the currency is unread
    currency: str | None = None
    merchant: str | None = None
    date: datetime.date | None = None
    number: str | None = None
    due_date: datetime.date | None = None
    # What is still to pay, if the file says that this is less than the total: 0 once it is paid.
    balance: int | None = None


class Cause(StrEnum):
    CORRUPT = "corrupt"
    WRONG_KIND = "wrong_kind"
    ENCRYPTED = "encrypted"
    TOO_LARGE = "too_large"
    TOO_MANY_PAGES = "too_many_pages"
    TIMED_OUT = "timed_out"
    NEEDS_OCR = "needs_ocr"


EXPLANATIONS = {
    Cause.CORRUPT: "the file is corrupt or incomplete",
    Cause.WRONG_KIND: "this is the wrong kind of file: it is not a PDF or an image",
    Cause.ENCRYPTED: "the PDF is encrypted with a password",
    Cause.TOO_LARGE: (
        f"the file is too large: the limits are {limits.MOST_BYTES // 2**20} MB, "
        f"{limits.MOST_PIXELS // 10**6} megapixels and {limits.MOST_CHARACTERS:,} characters"
    ),
    Cause.TOO_MANY_PAGES: (
        f"the file has too many pages: the limit is {limits.MOST_PAGES}, "
        f"or {limits.MOST_SCANNED_PAGES} if they are scanned"
    ),
    Cause.TIMED_OUT: "reading the file timed out",
    Cause.NEEDS_OCR: "photos and scans need the extra `ocr`: pip install '.[ocr]'",
}


class UnreadableDocument(Exception):
    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return EXPLANATIONS[self.cause]
