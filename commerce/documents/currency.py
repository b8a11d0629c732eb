"""The currency, from its code or sign. `$` and `¥` name one only with a sign of the country."""

import re

from babel.numbers import get_territory_currencies

# Not every code: ALL, CUP, PEN and TOP are words on receipts too.
CODE = re.compile(
    r"(?<![A-Za-z])(?:AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|MXN|MYR"
    r"|NOK|NZD|PHP|PLN|RON|SAR|SEK|SGD|THB|TWD|USD|VND|ZAR)(?![A-Za-z])"
)
SIGNS = {
    "EUR": r"€|\d Euros?\b",
    "GBP": "£",
    "INR": "₹",
    "KRW": "₩",
    "JPY": r"\d ?円",
    "CNY": r"\bRMB|人民币",
    "MYR": r"\bRM(?:\W{0,3}\d+\.\d\d|\))",
    "PLN": r"\d zł",
    "CZK": r"\d Kč",
    "USD": r"\bUS ?\$|\bU\.?S\.? [Dd]ollars",
    "CAD": r"\bCA?\$|\bCDN\$",
    "AUD": r"\bAU?\$",
    "NZD": r"\bNZ\$",
    "HKD": r"\bHK\$",
    "SGD": r"\bSG?\$",
    "TWD": r"\bNT\$",
    "MXN": r"\bMX\$",
    "BRL": r"\bR\$",
}
SHARED_SIGNS = {
    r"\$": {"USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN", "BRL"},
    "[¥元]": {"CNY", "JPY", "TWD", "HKD"},
    r"\bRs\b": {"INR"},
}


def currency_of(text: str, beside_total: str, country: str | None) -> str | None:
    """What is beside the total comes first: an invoice may give its tax in another currency."""
    local = set(get_territory_currencies(country)) if country else set()
    named = _named(beside_total)
    if not named:
        named = _named(text)
        # With no sign beside the total, any in the text shows which currencies are possible.
        for part in (beside_total, "" if named else text):
            for sign, possible in SHARED_SIGNS.items():
                if re.search(sign, part):
                    named, local = named & possible, local & possible
    found = named or local
    return found.pop() if len(found) == 1 else None


def _named(text: str) -> set[str]:
    return {*CODE.findall(text), *(code for code, sign in SIGNS.items() if re.search(sign, text))}
