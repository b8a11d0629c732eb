"""The vendor's name and the document's number: the only text that leaves a file."""

import re
from collections.abc import Iterable, Sequence

from commerce.documents.layout import Cell, Row, below, fold, labelled

LONGEST_NAME = 80
HEAD_ROWS = 6
TOP_ROWS = 3
SITE = re.compile(r"(?:www\.|@)([a-z\d-]+)\.")
SELLER = re.compile(
    r"^(?:sold by|seller|vendor|supplier|merchant|(?:bill(?:ed)? )?from|issued by|service provider"
    r"|verkaufer|vendeur|vendu par)(?: name)? ?(?::|$)"
    r"|^(?:销售方(?:名称)?|商户(?:名称|全称)|收款方) ?:?"
)
BUYER = re.compile(
    r"^(?:(?:bill(?:ed)?|ship(?:ped)?|sold|invoice|deliver) to|(?:billing|shipping) address|attn"
    r"|(?:to|for|customer|client|buyer|kunde) ?(?::|$)|factuuradres|afleveradres|rechnungsa[dn]"
    r"|lieferadr|facture a|购买方|购方|客户)"
)
# A Chinese tax invoice names its buyer and then its seller, under the same label.
PARTY = re.compile(r"^名称 ?:")
COMPANY = re.compile(
    r"^.{2,}?(?:[ ,.](?:inc|llc|llp|ltd|limited|corp(?:oration)?|plc|gmbh(?: & co\.? kg)?|ag"
    r"|sarl|sas|s\.a|s\.l|s\.r\.l|s\.p\.a|b\.?v|n\.v|bhd)\b\.?|有限(?:责任)?公司|株式会社)"
)
NOT_A_NAME = re.compile(
    r"invoice|receipt|\bquot(?:e|ation)|estimate|statement|\bbill\b|rechnung|quittung|factu|\bcopy"
    r"|welcome|thank|\bpage\b|\btotal|\bdate\b|\bpaid\b|发票|小票|收据|欢迎|[:@]|www\.|^\d+\W|^\(|\d{3}"
)
BANKING = re.compile(
    r"\b(?:iban|bic|swift|routing|sort code|account|acct|a/c|konto|blz|compte)\b|bank|banque|银行"
    r"|账号|开户|\b[a-z]{2}\d\d(?: ?[a-z\d]{4}){3}"
)
NO = r"(?:number|num\b|no\b|nr\b|id\b|#|n[°o]\b|n°)"
NUMBERS = (
    re.compile(
        rf"\b(?:invoice|inv|quote|quotation|estimate|facture|factura|fattura|rechnung)\W{{0,2}}{NO}"
        r"|(?:rechnungs|factuur|angebots)-? ?(?:nummer|nr)|numero de factur[ae]|发票号码?"
    ),
    re.compile(
        rf"\b(?:receipt|bill|doc(?:ument)?)\W{{0,2}}{NO}|\b(?:beleg|bon)-?(?:nummer|nr)|单号"
    ),
    re.compile(r"^(?:tax )?(?:invoice|quote|rechnung|factuur|facture)(?: ?:| (?=\S*\d)|$)"),
)
CODE = re.compile(r"(?=[\w/.-]*\d)[A-Za-z\d][A-Za-z\d/._-]{0,38}[A-Za-z\d](?= (?!\d)|$)")
DATE_OR_AMOUNT = re.compile(r"\d{1,4}([./-])\d\d?\1\d{2,4}|\d+\.\d\d")
IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{11,30}")


def merchant_of(rows: Sequence[Row]) -> str | None:
    """By its label, else a company that is not the buyer or its web site's name, else the top."""
    if parties := list(labelled(rows, PARTY))[1:2]:
        return _first_name(parties)
    others = _addressed(rows, BUYER, depth=3) | _addressed(rows, BANKING, depth=0)
    cells = [cell for row in rows for cell in row.cells if cell not in others]
    head = [cell for row in rows[:HEAD_ROWS] for cell in row.cells if cell not in others]
    top = [cell for row in rows[:TOP_ROWS] for cell in row.cells if cell not in others]
    sites = {_letters(site) for row in rows for site in SITE.findall(row.folded)}
    return (
        _first_name(labelled(rows, SELLER))
        or _first_name(_companies(head))
        or _first_name(cell.text for cell in head if _letters(cell.folded) in sites)
        or _first_name(_companies(cells))
        or _first_name(cell.text for cell in top)
    )


def number_of(rows: Sequence[Row]) -> str | None:
    banking = " ".join(cell.text for cell in _addressed(rows, BANKING, depth=0))
    for label in NUMBERS:
        for text in labelled(rows, label):
            code = match[0] if (match := CODE.match(text)) else None
            if code and not DATE_OR_AMOUNT.fullmatch(code) and not _is_iban(code):
                return None if code in banking.split() else code
    return None


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _addressed(rows: Sequence[Row], label: re.Pattern[str], depth: int) -> set[Cell]:
    """The cells with a label, and where it stands alone, those that may hold its value."""
    found = set()
    for index, row in enumerate(rows):
        for position, cell in enumerate(row.cells):
            if match := label.search(cell.folded):
                found.add(cell)
                if len(cell.folded) - match.end() < 10:
                    if cell.text.endswith(":") or not depth:
                        found.update(row.cells[position + 1 : position + 2])
                    found.update(below(rows, index, cell, depth) if depth else ())
    return found


def _companies(cells: Iterable[Cell]) -> Iterable[str]:
    matches = ((cell, COMPANY.match(cell.folded)) for cell in cells)
    return (
        cell.text[: match.end()] for cell, match in matches if match and len(match[0].split()) < 8
    )


def _first_name(texts: Iterable[str]) -> str | None:
    for text in texts:
        name, folded = text.strip(" ,*-="), fold(text)
        plain = not NOT_A_NAME.search(folded) and not BANKING.search(folded)
        few_digits = sum(map(str.isdigit, name)) < 5
        if plain and few_digits and sum(map(str.isalpha, name)) > 2 and len(name) <= LONGEST_NAME:
            return name
    return None


def _is_iban(code: str) -> bool:
    if not IBAN.fullmatch(code):
        return False
    return int("".join(str(int(letter, 36)) for letter in code[4:] + code[:4])) % 97 == 1
