"""`earmark receipt`: what Earmark reads from a receipt or an invoice."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from commerce.documents import limits
from commerce.documents.document import Document, UnreadableDocument
from commerce.documents.reader import read_document

FIELDS = ("total", "currency", "merchant", "date")

app = typer.Typer(help="Read receipts and invoices, offline.", no_args_is_help=True)


@app.command()
def read(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="PDFs or photos.")],
) -> None:
    """Print each file's total, currency, merchant and date, as one JSON object a line."""
    refused = False
    for path in files:
        document = _document_at(path)
        refused |= document is None
        fields = {name: getattr(document, name) if document else None for name in FIELDS}
        typer.echo(json.dumps(fields, default=str))
    raise typer.Exit(refused)


def _document_at(path: Path) -> Document | None:
    try:
        with path.open("rb") as file:
            content = file.read(limits.MOST_BYTES + 1)
        return read_document(content)
    except OSError as error:
        print(f"earmark: {path}: {error.strerror}", file=sys.stderr)
    except UnreadableDocument as refusal:
        print(f"earmark: {path}: {refusal}", file=sys.stderr)
    return None
