"""Which of finance's tasks some words ask for. Words that name goods stay a request to buy them."""

import re

from bot.purchase.purchase import ID_ALPHABET, ID_LENGTH
from bot.reporting.words import Unclear, read_words
from bot.typed import plain
from ledger.canonical import now

Asked = tuple[str, tuple[str, ...]]

_ID = rf"[`#]?(P[{ID_ALPHABET}]{{{ID_LENGTH}}})`?"
_PERSON = r"(?: (?:for )?(?:<@|@)?(?-i:([UW][A-Z0-9]{2,20}))>?)?"
_RECEIPT = r"(?:receipt|invoice|收据|发票|小票)"
_TASKS = {
    "finance_menu": "finance|财务",
    "list_reimbursements": rf"(?:my )?(?:reimbursements?|owed|报销){_PERSON}",
    "list_receipts": rf"(?:(?:missing |my )?receipts|(?:缺少的?)?(?:收据|发票)){_PERSON}",
    "list_handed_over": "handed[ -]over|(?:bought )?by hand|转人工",
    "show_purchase": rf"(?:show|查看|recode|重新归类|bought(?: by hand)?|补录) ?{_ID}",
    "get_receipts": rf"{_RECEIPT}s? ?(?:for |of )?{_ID}",
    "get_evidence": rf"(?:evidence|凭证) ?(?:for |of )?{_ID}",
    "which_purchase": r"(?:recode|重新归类)(?: \S+)?|补录|receipt|evidence",
}
_REPORT = re.compile(r"(?:(?P<report>report\b|报告|报表)|export\b|导出)[:, ]*(?P<rest>.*)", re.I)
# With one of these first, words that cannot be read are a report gone wrong, and not goods.
_OPENS_A_REPORT = re.compile(
    r"(?:19|20)\d\d|\d+[-/.月]|[\w-]+[=:]|<?@|--|[上本今去按]"
    r"|(?:last|this|next|by|for|from|since|as|in|q\d|jsonl|pdf|person|approver|budget|merchant"
    r"|rail|state|beancount|quickbooks|xero|xlsx|csv|html|json)\b",
    re.I,
)
_ATTACHING = re.compile(
    rf"(?:(?:here(?:['’]s| is)|this is|attach) )?(?:the |my |a )?(?:{_ID}[ :,]*的?)?"
    rf"{_RECEIPT}s?[ :,]*(?:for |to |of )?(?:{_ID})?",
    re.I,
)


def task_named(text: str) -> Asked | None:
    words = _tidy(text)
    for name, pattern in _TASKS.items():
        if found := re.fullmatch(pattern, words, re.I):
            return name, tuple(group.upper() for group in found.groups() if group)
    if (found := _REPORT.fullmatch(words)) and _is_about_the_books(found["rest"]):
        return "report" if found["report"] else "export", (found["rest"],)
    return None


def receipt_for(text: str) -> str | None:
    """For a message with a file: the purchase that it is the receipt of, or "" if none is named."""
    found = _ATTACHING.fullmatch(_tidy(text))
    return (found[1] or found[2] or "").upper() if found else None


def _tidy(text: str) -> str:
    # Two dots at the end leave a period open.
    return re.sub(r"(?:(?<!\.)\.|[ !?。])+$", "", plain(text))


def _is_about_the_books(rest: str) -> bool:
    try:
        read_words(rest, now().date())
    except Unclear:
        return _OPENS_A_REPORT.match(rest) is not None
    return True
