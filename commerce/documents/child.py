"""The process that opens a file: its bytes on standard input, a document or a cause as JSON out."""

import resource
import sys
from contextlib import redirect_stdout, suppress

import msgspec

from commerce.documents import limits
from commerce.documents.boxes import rows_of_boxes
from commerce.documents.document import Cause, Document, Kind, UnreadableDocument
from commerce.documents.fields import document_of
from commerce.documents.layout import Row


def confine(timeout_seconds: int) -> None:
    """The limit on processor time ends this process even if its parent has died."""
    for limit, most in (
        (resource.RLIMIT_AS, limits.MOST_MEMORY_BYTES),
        (resource.RLIMIT_CPU, timeout_seconds + 1),
        (resource.RLIMIT_CORE, 0),
    ):
        # Refused where a lower limit already holds, and for memory on macOS.
        with suppress(ValueError):
            resource.setrlimit(limit, (most, most))


def rows_in(content: bytes, kind: Kind) -> list[Row]:
    if kind is Kind.PDF:
        from commerce.documents.pdf import rows_of_pdf

        return rows_of_pdf(content)
    from commerce.documents.photo import boxes_of_photo

    return rows_of_boxes(boxes_of_photo(content))


def answer(content: bytes, kind: Kind) -> Document | Cause:
    try:
        return document_of(kind, rows_in(content, kind))
    except UnreadableDocument as refusal:
        return refusal.cause
    except MemoryError:
        return Cause.TOO_LARGE
    except ModuleNotFoundError as missing:
        if missing.name in ("PIL", "cv2", "numpy", "onnxruntime", "pillow_heif", "rapidocr"):
            return Cause.NEEDS_OCR
        raise


def main() -> None:
    confine(int(sys.argv[2]))
    with redirect_stdout(sys.stderr):
        result = answer(sys.stdin.buffer.read(), Kind(sys.argv[1]))
    sys.stdout.buffer.write(msgspec.json.encode(result))


if __name__ == "__main__":
    main()
