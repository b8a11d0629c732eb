"""What the words before an amount say that it is. Patterns match folded text."""

import re
from enum import Enum, auto


class Role(Enum):
    FINAL = auto()  # says that nothing is left to add
    TOTAL = auto()
    DUE = auto()
    SUBTOTAL = auto()
    ADJUSTMENT = auto()  # tax, tip, shipping, discount or rounding
    PAID = auto()
    CHANGE = auto()
    OTHER = auto()


TAX = r"(?:tax(?!i)|[ghps]st|vat\b|tva\b|btw\b|iva\b|mwst|ust\b|(?:umsatz|mehrwert)steuer|税)"
# As OCR reads it too.
TOTAL = (
    r"(?:t[o0][t1]a+[l1i]|\bt(?:tl|ot|otl)\b|\bgross\b|summe?\b|gesamt|razem"
    r"|合计|总计|合計|總計|总额|总金额|总价)"
)
PART = r"(?:items?|goods|merchandise|labou?r|materials|parts|line)"
WITH = r"(?:in[ck]l?|with\b|after|\bmit\b|\bcon\b)"

# The first that matches decides.
PATTERNS = {
    Role.OTHER: (
        r"\bqty\b(?!.*total)|total\W*(?:qty|quantit|ite[mn]s?\b(?!.*\d)|number|no\b|units|hours)"
        r"|% ?tip|weight|sav(?:ed|ings?)|points?\b|suggest|previous|brought forward|cash ?back"
        r"|\bmin(?:imum)?\b|(?:card|account|remaining|loyalty) bal|deposit (?:due|req)"
        r"|数量|件数|积分|余额"
    ),
    Role.CHANGE: (
        r"\bchange|ruckgeld|zuruck|wechselgeld|rendu|cambio|\bresto\b|wisselgeld|找零|找回|找赎|釣"
    ),
    Role.SUBTOTAL: (
        rf"(?:su[bh]|sous|zwischen|\bsb)\W*{TOTAL}|小计|小計|不含税|原价|\bex[ck]l|\bex\W+{TAX}"
        r"|before|pre-?tax|without|\bohne\b|\bh\.?t\b|netto(?:betrag|summe)"
        r"|(?:summe|gesamt\w*) netto|total net\b(?! a)|net amount|imponib|taxable"
        rf"|\b{PART} total|total {PART}"
    ),
    Role.FINAL: (
        rf"(?:grand|final|rounded|invoice|order|factuur)\W*{TOTAL}|{TOTAL}\W*(?:\w+\W+)?rounded"
        rf"|{TOTAL}.*(?:{WITH}\w*\W*(?:of)?[\W\d]*(?:{TAX}|adj|r\w*nd|tip|disc)|ttc|brutto)"
        rf"|{TOTAL}.*{TAX} incl[ui]"
        rf"|{TOTAL}\W*(?:sales|amount|amt)?\W*(?:inclusive|payable|to pay|a pa[yg]|factur|charged)"
        r"|(?:gesamt|rechnungs|end|brutto|factuur)(?:betrag|bedrag|summe)|montant ttc"
        r"|invoice amount|价税合计|小写|实付|实收金额|实际支付"
    ),
    Role.ADJUSTMENT: (
        rf"\b{TAX}|税|\br[o0]u?nd(?! ?trip)|\badj|disc(?!ov)|\btips?\b|gratuity|shipping|delivery"
        r"|se?rv(?:ice)?\W*(?:ch|fee)|freight|postage|coupon|rabatt|skonto|versand|trinkgeld"
        r"|remise|descuento|sconto|korting"
        r"|优惠|折扣|运费|配送费|服务费|抹零"
    ),
    Role.DUE: (
        r"\bdue\b|payable|to pay|remit\b|balance|outstanding|a payer|a pagar|da pagare|zu zahlen"
        r"|zahlbetrag|te betalen|do zaplaty|att betala|应付|应收"
    ),
    Role.PAID: (
        r"cash|tender|paid|payment|received|deposit|visa|master|amex|\bcard|credit|debit|\bbar\b"
        r"|discover|gegeben|karte|\bcarte|\bcb\b|especes|efectivo|tarjeta|contant|\bpin\b"
        r"|现金|实收|微信|支付|付款|银行卡|預"
    ),
    Role.TOTAL: TOTAL,
}
COMPILED = {role: re.compile(pattern) for role, pattern in PATTERNS.items()}
# "Tax included in total" and "Total includes VAT of" give the tax, though they name the total.
INCLUDED_TAX = re.compile(
    rf"{TAX}.*\bin {TOTAL}|{TOTAL}\W*(?:include[sd]|contains)|enthalten|dont "
)


def role_of(label: str) -> Role:
    if INCLUDED_TAX.search(label):
        return Role.ADJUSTMENT
    return next((role for role, words in COMPILED.items() if words.search(label)), Role.OTHER)
