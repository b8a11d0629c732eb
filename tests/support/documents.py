"""Small PDFs and photos, built from lines of text with a tab between columns."""

import io

from PIL import Image, ImageDraw, ImageFont

from commerce.documents.layout import Cell, rows_of, tidy

INVOICE = """Bright Electric LLC
12 Main St, Austin, TX 78701
Invoice number:\tBE-1042
Invoice date:\t03/04/2026
Due date:\t04/03/2026
Subtotal\t$3,500.00
Sales tax\t$350.00
Total\t$3,850.00
Routing 021000021, account 123456789012"""


def places(text):
    for row, line in enumerate(text.splitlines()):
        yield from ((column, row, cell) for column, cell in enumerate(line.split("\t")))


def rows(text):
    return rows_of(
        Cell(tidy(cell), 100 * x, 100 * x + 90, 12 * y, 10) for x, y, cell in places(text)
    )


def pdf(text=INVOICE, pages=1, trailer=""):
    """Drawn from the last cell to the first, since the order in a file means nothing."""
    drawn = [
        f"BT /F 10 Tf {40 + 250 * x} {750 - 14 * y} Td ({cell}) Tj ET"
        for x, y, cell in places(text)
    ]
    stream = "\n".join(reversed(drawn))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{4 + page} 0 R" for page in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        *[f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 3 0 R/Resources{font}>>"]
        * pages,
    ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode("latin-1")


def picture(text):
    image = Image.new("RGB", (400, 260), "white")
    for x, y, cell in places(text):
        place = (20 + 200 * x, 30 + 50 * y)
        ImageDraw.Draw(image).text(place, cell, "black", ImageFont.load_default(26))
    return image


def saved(image, kind="PNG"):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()
