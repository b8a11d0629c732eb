"""The private form for a home address."""

from collections.abc import Callable

from bot.messages import Said, said
from bot.purchase.places import HOME
from bot.settings import state_code, us_phone, zip_code
from bot.slack.views import blocks, forms
from bot.slack.views.voice import Voice
from commerce.address import Address
from ledger.canonical import Json

FORM = "address_form"
FIELDS = ("first_name", "last_name", "line1", "line2", "city", "state", "postal_code", "phone")
LONGEST_LINE = 60
TIDY: dict[str, Callable[[str], str]] = {
    "state": state_code,
    "postal_code": zip_code,
    "phone": us_phone,
}


def form(voice: Voice, current: Address | None) -> Json:
    fields = [blocks.context(voice("address.about"))]
    for name in FIELDS:
        words = forms.text_input(getattr(current, name, ""))
        fields.append(forms.field(voice, name, said(f"{FORM}.{name}"), words, name == "line2"))
    return forms.modal(voice, FORM, fields)


def read_form(answers: dict[str, str]) -> Address:
    problems: dict[str, Said] = {}
    parts = {name: " ".join(answers.get(name, "").split()) for name in FIELDS}
    for name, text in parts.items():
        if len(text) > LONGEST_LINE or not (text or name == "line2"):
            problems[name] = said(f"{FORM}.bad_length", most=LONGEST_LINE)
        elif name in TIDY:
            try:
                parts[name] = TIDY[name](text)
            except ValueError:
                problems[name] = said(f"{FORM}.bad_{name}")
    if problems:
        raise forms.Invalid(problems)
    return Address(label=HOME, **parts)
