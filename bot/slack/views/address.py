"""The private form for a home address."""

from collections.abc import Callable

from bot.home.settings import state_code, us_phone, zip_code
from bot.messages import Phrase, phrase
from bot.purchase.cart.places import HOME
from bot.slack.views import blocks, forms
from bot.slack.views.renderer import Renderer
from commerce.address import Address
from ledger.values.canonical import Json

FORM = "address_form"
FIELDS = ("first_name", "last_name", "line1", "line2", "city", "state", "postal_code", "phone")
LONGEST_LINE = 60
TIDY: dict[str, Callable[[str], str]] = {
    "state": state_code,
    "postal_code": zip_code,
    "phone": us_phone,
}


def form(render: Renderer, current: Address | None) -> Json:
    fields = [blocks.context(render("address.about"))]
    for name in FIELDS:
        words = forms.text_input(getattr(current, name, ""))
        fields.append(forms.field(render, name, phrase(f"{FORM}.{name}"), words, name == "line2"))
    return forms.modal(render, FORM, fields)


def read_form(answers: dict[str, str]) -> Address:
    problems: dict[str, Phrase] = {}
    parts = {name: " ".join(answers.get(name, "").split()) for name in FIELDS}
    for name, text in parts.items():
        if len(text) > LONGEST_LINE or not (text or name == "line2"):
            problems[name] = phrase(f"{FORM}.bad_length", most=LONGEST_LINE)
        elif name in TIDY:
            try:
                parts[name] = TIDY[name](text)
            except ValueError:
                problems[name] = phrase(f"{FORM}.bad_{name}")
    if problems:
        raise forms.Invalid(problems)
    return Address(label=HOME, **parts)
