"""Scores the receipt reader on public data, and exits 1 when a target is missed.

SROIE (github.com/zzzDavid/ICDAR-2019-SROIE) was labelled for the ICDAR 2019 competition, and
invoice2data's samples (github.com/invoice-x/invoice2data) by that project's contributors.
"""

import argparse
import json
import re
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

from dateutil import parser as dates
from rapidfuzz import fuzz, utils

from commerce.documents.boxes import Box, rows_of_boxes
from commerce.documents.document import Document, Kind
from commerce.documents.fields import document_of
from commerce.documents.reader import read_document

SCANS = range(300)
INVOICES = (
    *("AmazonWebServices", "AzureInterior", "FlipkartInvoice", "NetpresseInvoice", "oyo"),
    *("QualityHosting", "coolblue1", "coolblue2", "free_fiber", "saeco"),
)
LEAST_RIGHT = 0.85
MOST_WRONG = 0.05
FEWEST_INVOICES = 9

Scores = dict[str, Counter[str]]


def read_scan(path: Path, cache: Path | None) -> Document:
    if not cache:
        return read_document(path.read_bytes())
    kept = cache / f"{path.stem}.json"
    if not kept.exists():
        from commerce.documents.photo import boxes_of_photo

        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(boxes_of_photo(path.read_bytes())))
    boxes = [Box(*box) for box in json.loads(kept.read_text())]
    return document_of(Kind.IMAGE, rows_of_boxes(boxes))


def verdict(field: str, read: object, label: object) -> str:
    if read is None:
        return "unread"
    if field == "merchant":
        alike = fuzz.token_set_ratio(read, label, processor=utils.default_process) >= 85
        return "right" if alike else "wrong"
    return "right" if str(read) == str(label) else "wrong"


def score(documents: list[tuple[Document, dict[str, object]]]) -> Scores:
    return {
        field: Counter(
            verdict(field, getattr(document, field), labels[field])
            for document, labels in documents
            if labels[field] is not None
        )
        for field in documents[0][1]
    }


def hundredths(amount: object) -> int | None:
    figure = re.sub(r"[^\d.-]", "", str(amount))
    return int(Decimal(figure) * 100) if figure else None


def scan_labels(checkout: Path, number: int) -> dict[str, object]:
    key = json.loads((checkout / f"data/key/{number:03}.json").read_text())
    try:
        date = dates.parse(key["date"], dayfirst=not re.match(r"\d{4}", key["date"])).date()
    except ValueError:
        date = None
    return {"total": hundredths(key["total"]), "merchant": key["company"], "date": date}


def invoice_labels(path: Path) -> dict[str, object]:
    key = json.loads(path.with_suffix(".json").read_text())[0]
    return {
        "total": hundredths(key["amount"]),
        "currency": key["currency"],
        "merchant": key["issuer"],
        "date": key["date"],
        "number": key["invoice_number"].lstrip("#"),
    }


def report(name: str, scores: Scores) -> Counter[str]:
    """Returns the verdicts on totals."""
    for field, counts in scores.items():
        cells = (f"{counts[one]:3} {one}" for one in ("right", "wrong", "unread"))
        print(f"{name:16} {field:9}", *cells, f"of {counts.total()}", sep="  ")
    return scores["total"]


def scans_pass(checkout: Path, cache: Path | None) -> bool:
    passed = True
    for name, held_out in (("SROIE, tuned on", False), ("SROIE, held out", True)):
        documents = [
            (read_scan(checkout / f"data/img/{n:03}.jpg", cache), scan_labels(checkout, n))
            for n in SCANS
            if (n % 3 == 2) == held_out
        ]
        totals = report(name, score(documents))
        passed &= totals["right"] >= LEAST_RIGHT * totals.total()
        passed &= totals["wrong"] < MOST_WRONG * totals.total()
    return passed


def invoices_pass(checkout: Path) -> bool:
    paths = [checkout / f"tests/compare/{name}.pdf" for name in INVOICES]
    documents = [(read_document(path.read_bytes()), invoice_labels(path)) for path in paths]
    return report("invoice2data", score(documents))["right"] >= FEWEST_INVOICES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sroie", type=Path, help="a checkout of ICDAR-2019-SROIE")
    parser.add_argument("--invoice2data", type=Path, help="a checkout of invoice2data")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each scan's OCR")
    options = parser.parse_args()
    passed = []
    if options.invoice2data:
        passed.append(invoices_pass(options.invoice2data))
    if options.sroie:
        passed.append(scans_pass(options.sroie, options.cache))
    if not passed:
        parser.error("name at least one checkout")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
