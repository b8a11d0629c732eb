"""What each field of a checkout asks for."""

import re
from collections.abc import Sequence

from babel import Locale

from commerce.merchants.browser.facts import Recipient
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.obstacles import is_invitation
from commerce.merchants.browser.reading.regions import region_names
from commerce.merchants.browser.reading.tree import TYPED, Node, View, holds, key

_AUTOCOMPLETE: dict[str, str] = dict(
    re.findall(
        r"(\S+)=(\S+)",
        "email=email given-name=first_name family-name=last_name name=name tel=phone"
        " tel-national=phone address-line1=line1 street-address=line1 address-line2=line2"
        " address-level2=city address-level1=state postal-code=postal_code country=country"
        " country-name=country organization=other cc-number=card_number cc-name=card_name"
        " cc-exp=card_expiry cc-exp-month=card_month cc-exp-year=card_year cc-csc=card_code"
        " cc-type=card_brand",
    )
)
# The first that fits decides.
_PURPOSES = [
    (purpose, anywhere(pattern))
    for purpose, pattern in (
        ("other", r"coupon|promo|discount|voucher|gift|search|newsletter|subscri|优惠|搜索"),
        (
            "other",
            r"valid from|\bstart\b|\bissue\b|birth|loyalty|\bvat\b|tax id|\bfax\b|purchase order",
        ),
        ("other", labels.NOTE.pattern),
        (
            "card_code",
            r"\b(?:cv[vcn]|ccv|csc|cid)|security (?:code|number)|card (?:code|verif)|安全码",
        ),
        ("card_name", r"name on (?:the )?card|card ?holder|card (?:owner|name)|cc name|持卡人"),
        ("card_expiry", r"\bmm ?/? ?yy"),
        ("card_month", r"^(?:month|mm)$|\b(?:exp|card|cc).*\b(?:month|mm)\b"),
        ("card_year", r"^(?:year|yy|yyyy)$|\b(?:exp|card|cc).*\b(?:year|yy)"),
        ("card_expiry", r"\bexp(?:ir\w+|\b)|valid (?:thru|through|until|to)|有效期"),
        ("card_brand", r"card (?:type|brand)|cc type"),
        (
            "card_number",
            r"card ?(?:number|no\b|num)|\bcc ?num|^(?:credit |debit )?card$|\bpan\b|卡号",
        ),
        ("premises", r"(?:address|location) type|type of address"),
        ("email", r"e ?-?mail|邮箱"),
        ("other", r"country code|dial|\bprefix|\bext\b|middle name|user ?name|alias|^title$"),
        ("phone", r"phone|mobile|\btel\b|contact number|手机|电话"),
        ("postal_code", r"\bzip|post(?:al)? ?code|\bpostal\b|\bplz\b|邮编|邮政编码"),
        ("country", r"country|国家"),
        ("other", r"^(?:company|organi[sz]ation|business)|third line|line ?3|address ?3|公司"),
        ("name", r"full ?name|first (?:and|&) last"),
        ("first_name", r"first ?name|given name|forename|\bfname|^(?:first|名)$"),
        ("last_name", r"last ?name|family name|surname|\blname|^(?:last|姓氏?)$"),
        ("city", r"\bcity|\btown|suburb|locality|城市|^市$"),
        ("state", r"\bstate\b|province|county|region|prefecture|\bzone\b|省"),
        (
            "line2",
            r"second line|line ?2|(?:address|street) ?2"
            r"|^(?:apartment|apt|suite|unit|flat|floor)\b|门牌",
        ),
        ("line1", r"address|street|line ?1|\baddr|地址|街道"),
        ("name", r"\bname\b|recipient|姓名|收货人|联系人|收件人"),
    )
]
_SIDE_FORM = anywhere(r"subscribe|newsletter|sign ?up|^join|notify|订阅")
CARD_PARTS = ("card_number", "card_expiry", "card_month", "card_year", "card_code")


def _by_options(node: Node) -> str | None:
    texts = [text for text, value, _ in node.options if value]
    if sum(bool(re.fullmatch(r"(?:20)?[2-9]\d", text)) for text in texts) >= max(len(texts) - 1, 3):
        return "card_year"
    return "card_month" if len(texts) in (12, 13) else None


def purpose_of(node: Node) -> str | None:
    is_password = node.kind == "password" and "cv" not in node.words
    if node.role not in (*TYPED, "combobox") or is_password:
        return None
    if stated := _AUTOCOMPLETE.get(node.autocomplete.rpartition(" ")[2]):
        return stated
    name = re.sub(r"(?i)\(.*?optional.*?\)|[*:：]|\brequired\b", "", node.name).strip()
    for said in (name, node.words, "" if name else node.nearby.strip(" *:：")):
        found = next((purpose for purpose, pattern in _PURPOSES if pattern.search(said)), None)
        if found in ("card_expiry", "card_month", "card_year") and node.options:
            return _by_options(node) or found
        if found == "name" and re.search(r"\b(?:card|cc)\b", node.words):
            return "card_name"
        if found:
            return found
    return {"email": "email", "tel": "phone"}.get(node.kind)


def fields_on(view: View) -> list[Node]:
    """The fields of the checkout itself: not of a newsletter, a search or a sign-in beside it."""
    fields = [node for node in view.fields if not node.is_surrounding and not node.within("search")]
    pop_ups = set(filter(is_invitation, {node.overlay for node in fields if node.overlay}))
    fields = [node for node in fields if node.overlay not in pop_ups]
    aside = set()
    for form in {node.form for node in fields} - {None}:
        own = [node for node in fields if node.form == form]
        buttons = [node for node in view.controls if node.form == form]
        is_small = sum(node.role in TYPED for node in own) < 3
        for_guests = any(node.says(labels.GUEST) for node in (*own, *buttons))
        is_other = any(node.kind == "password" for node in own) or (
            buttons and all(node.says(_SIDE_FORM) for node in buttons)
        )
        if is_small and is_other and not for_guests:
            aside.add(form)
    return [node for node in fields if node.form not in aside]


def card_fields(view: View) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in fields_on(view):
        if (purpose := purpose_of(node) or "").startswith("card_"):
            # Two boxes under one "Expiry" are the month and the year.
            if purpose in ("card_expiry", "card_month") and purpose in found:
                found["card_month"], purpose = found.pop(purpose), "card_year"
            found.setdefault(purpose, node)
    if "card_expiry" in found and "card_year" in found:
        found.setdefault("card_month", found.pop("card_expiry"))
    return found if found.keys() & CARD_PARTS else {}


def answers(recipient: Recipient, asked: set[str | None]) -> dict[str, list[str]]:
    """The spellings of each answer, the one to type first. `asked` are the form's purposes."""
    address = recipient.address
    code = address.country.upper()
    countries = [Locale(tongue).territories.get(code, code) for tongue in ("en", "zh")]
    also = {"US": ["United States of America", "USA"], "GB": ["UK", "Great Britain"]}
    street = address.line1 if "line2" in asked else f"{address.line1} {address.line2}".strip()
    if not asked & {"city", "postal_code"}:
        street = ", ".join(filter(None, (street, address.city, address.state, address.postal_code)))
    name = f"{address.first_name} {address.last_name}"
    if re.fullmatch(r"[\u3400-\u9fff ]+", name):
        name = address.last_name + address.first_name
    return {
        "email": [recipient.email],
        "first_name": [address.first_name],
        "last_name": [address.last_name],
        "name": [name if "last_name" not in asked else address.first_name],
        "phone": [address.phone],
        "line1": [street],
        "line2": [address.line2],
        "premises": ["Business", "Commercial", "Office", "Work"],
        "city": [address.city],
        "state": [address.state, *region_names(code, address.state)],
        "postal_code": [address.postal_code],
        "country": [*countries, code, *also.get(code, [])],
    }


def matching(texts: Sequence[tuple[str, str]], spellings: Sequence[str]) -> int | None:
    """The place of the option, given as text and value, that is one of the spellings."""
    wanted = {key(spelling) for spelling in spellings} - {""}
    for part in (0, 1):
        for at, option in enumerate(texts):
            if wanted & {key(option[part]), key(re.sub(r"\(.*\)|[省市]$", "", option[part]))}:
                return at
    return None


def shows_address(text: str, recipient: Recipient) -> bool:
    address = recipient.address
    places = (address.postal_code, address.city)
    return (
        holds(text, address.line1)
        and (not address.line2 or holds(text, address.line2))
        and any(holds(text, place) for place in places)
    )
