"""Tells a payment to a vendor, or a claim for one, from a request for goods and from talk."""

import re
from typing import Literal

from bot.assistant.reader.clauses import bought, without_filler
from bot.assistant.reader.cost import PRICE
from bot.assistant.reader.text import LINK, has, pattern, tidy, whole, without
from bot.assistant.reader.vocabulary import BRAND, MEAL, PRODUCT, PROSE, UNIT
from bot.purchase.cart.request import Context

# Stands for a Slack mention, which is then a name like any other.
MENTION = "§"
# Sellers that are known without a capital letter or a word such as "seat".
VENDOR = (
    r"\b(?:figma|zoom|slack|notion|github|gitlab|adobe|canva|miro|jira|atlassian|asana|trello"
    r"|dropbox|docusign|salesforce|hubspot|zendesk|intercom|mailchimp|datadog|sentry|pagerduty"
    r"|1password|okta|aws|azure|heroku|vercel|cloudflare|digitalocean|godaddy|namecheap|openai"
    r"|chatgpt|grammarly|calendly|airtable|loom|zapier|jetbrains|quickbooks|xero|linkedin|twilio"
    r"|squarespace|webflow|upwork|fiverr|coursera|udemy|airbnb|uber(?! eats)|lyft"
    r"|google (?:workspace|ads|cloud)|(?:microsoft|office) 365)\b"
    r"(?: (?:pro|premium|plus|copilot|creative cloud|photoshop|acrobat)\b)?"
    r"|飞书|钉钉|企业微信|阿里云|腾讯(?:云|会议)|滴滴|携程"
)
# What one holds with a vendor, so that the name before it is the vendor's.
ACCOUNT = (
    r"(?:seat|licen[cs]e|subscription|membership|plan|account|credit|invoice|bill|quote|renewal"
    r"|retainer|receipt)s?\b|会员|订阅|账号|席位|许可证?|授权|账单"
)
TRAVEL = (
    r"\b(?:flight|airfare|hotel|taxi|cab|ride|train|bus|rental car|trip|travel)s?\b"
    r"|机票|车票|高铁票?|酒店|打个?车|出租车"
)
TRADE = (
    r"\b(?:contractor|consultant|freelancer|plumber|electrician|lawyer|attorney|locksmith|painter"
    r"|handyman|bookkeeper|accountant|photographer|designer|translator|recruiter|mover|caterer)"
)
# What a vendor does before it names its price.
CHARGES = r"(?:charge[sd]|quoted|invoiced|billed|is asking(?: for)?)(?: us)?"
_SERVICE = (
    r"\b(?:seat|licen[cs]e|subscription|membership|invoice|bill|renewal|retainer|fee|tax|dues"
    r"|(?:team|pro|business|paid|premium|phone|data) (?:plan|account)|credits"
    r"|deposit|ticket|conference|summit|registration|course|exam|certification|workshop|webinar"
    r"|training|domain|hosting|software|insurance|rent|rental|lease|utilities|internet|sponsorship"
    rf"|donation|{TRADE}|consulting|translation|repair"
    r"|cleaning|maintenance|installation|service|audit|ad|advertising|venue|visa|permit|parking"
    r"|hotel room|(?:conference|day|transit|rail|\w+conf?) pass|coaching|payment)(?:e?s)?\b"
    rf"|{TRAVEL}|{VENDOR}|会员|订阅|席位|许可证|账单|[^免浪自运邮消经]费用?|租金|房租|押金|[定订]金"
    r"|尾款|货款|域名|保险|门票|服务|外包|维修|装修|保洁|广告|课程"
)
# Goods whose names end as a service's does.
_LOOKALIKE = (
    r"\b(?:toilet|car|bike|bicycle|booster|chair|love|saddle|kneeling|stool|wobble) seats?"
    r"|\b(?:raffle|drink|coat check|of) tickets|\btoy |\bcoffee service"
    r"|\b(?:no|without|free|incl\w*|plus(?!$))\b|[不免无]"
)
_REPAY = (
    r"\breimburs\w*|\bexpens(?:e|es|ed|ing)\b(?! (?:it |this |them |these )?to\b)"
    r"|\b(?:pay|paid) (?:me )?back\b|\brepay me\b|\bget (?:that|my money) back\b"
    r"|\bclaim(?:ing)? (?:back|for|it|this|" + PRICE + r")"
    r"|\bout of (?:my own )?pocket|报销|垫付|垫了"
)
_PAID = (
    r"(?:\bi(?:'ve| have| had)? |^)(?:just |already |also |personally )*"
    r"(?:paid|spent|bought|covered|purchased|booked|renewed|fronted|took|picked up|put"
    r"|had to pay)\b|花了|付了|买了|交了"
)
_SETTLED = r"\b(?:reimbursed|repaid|paid back)|(?:垫付|[花付]了).*买|买了"
_OWN_MONEY = r"\bmy (?:own|personal) (?:\w+ )?(?:card|money)|自己"
_NOT_YET = r"\b(?:i'll|i will|i can|let me|going to|then expense|and expense)\b|我先|再报销"
_PAY = (
    r"^(?:pay(?! (?:with|from|using|by|via|up to|no more|less|attention|it myself)\b)|settle|renew"
    r"|subscribe|hire|sponsor|donate"
    r"|register(?= (?:for|the|an?|me|us|our)\b| \S+\.\w)|enroll?|sign (?:\w+ )?up"
    r"|top up|rent|lease|owe"
    r"|book(?= (?:an?|the|me|us|my|our|\d+|two)\b)|reserve)\b"
    rf"|^(?:approve|approval for|authori[sz]e|spend|payment of)? ?{PRICE} to (?!spend)"
    rf"|^(?:approve|approval for|authori[sz]e) (?:\w+ ){{0,2}}{PRICE} \w"
    r"|\b(?:virtual|one-time|single-use) card"
    r"|^(?:支付|付(?:款|给|一下)?|续[费订]|开通|订阅|缴纳?|交(?=.*[费租税金款])|充值|租(?!.{0,3}用的)|报名|赞助)"
    r"|续费|付款|虚拟卡"
)
_ASKING = (
    r"^(?:(?:please|pls|kindly|hi|hey|ok|so|also|and|can|could|may|would|will|you|i'd|we'd|i|we"
    r"|some(?:one|body)|like|love|need|needs|want|have|got|to|should|must|let's|just|still|time|help|me)\b"
    r"[ ,]*|请|麻烦|帮我们?|帮忙|我们?|需?要|想|申请)*"
)
NO_BUSINESS = (
    r"\b(?:bitcoin|btc|ethereum|dogecoin|crypto(?:currency)?|shares|stocks|nfts?|lend)\b"
    r"(?! (?:conference|summit|course|tax|audit))"
    r"|^venmo|\b(?:to|pay|send|wire|venmo) my (?:own |personal |bank |savings )*"
    r"(?:account|rent|mortgage|brother|sister|m[ou]m|mother|dad|father|wife|husband|friend)\b"
    r"|比特币|股票|红包|借给?我"
)
_TRANSFER = r"\b(?:transfer|wire|venmo|send)\b|转|汇款"
COMPANY = r"\b(?:inc|llc|llp|ltd|gmbh|corp|co)\b|公司|事务所|工作室"
_BREAK = r"[,;:!?\n。、(]|\.(?!\w)| - |\bbut\b"
_HEAD_ENDS = (
    r" (?:for|to|from|with|at|in|on|by|of|about|around|under|is|are|was|costs?|that|which|so"
    rf"|and|please|due|next|this|tomorrow|today|now)\b.*| ?(?:{PRICE}|{LINK}|#"
    r"|(?<= )(?!365)[\w-]*\d{3}(?=$| (?:for|from|to)\b)).*"
)
_TALK = r"\b(?:is|are|was|were|love|like(?! to| an?\b)|had|missed|hate|have an?|got)\b|[了吗呢]"
_RECEIPT = r"\breceipts?\b(?! (?:paper|book|roll|print))|收据|小票"
# An earlier purchase that is only the measure of a new one.
_COMPARING = r"\b(?:last time|for mine|like yesterday|same as)\b|上次|一样|换一|再[买来]"
_TITLE = r"(?-i:[A-Z][\w.+-]*(?: [A-Z][\w.+-]*){0,2})"
_WORK = r"^(?:get |have )?(?:the|our) (?:\w+ ){1,3}(?:cleaned|fixed|repaired|painted|serviced)\b"
_NO_THING = rf"{_REPAY}|\b(?:back|paid|approval|up ?front|it|this|that|these|^one)$"
# Money that is asked for as such, or for someone's time.
_OWED = (
    rf"\b(?:needs?|wants|{CHARGES}) (?:about |around |like )?{PRICE} for\b|\b{CHARGES} {PRICE}"
    rf"|\b(?:hours|hrs) (?:at|@|x) {PRICE}|(?:\d nights\b|{TRADE} {_TITLE}).*{PRICE}"
    rf"|{PRICE}.*\b(?:deposit|up ?front)\b"
)
_GOODS = rf"{PRODUCT}|{MEAL}|{BRAND}|\b(?:{UNIT}) of\b|\b(?:order|deliver\w*|restock|ship)\b"
_KEY_WORDS = ("reimburse", "reimbursed", "reimbursement", "expense", "invoice", "subscription")
_REPAYS_ANOTHER = rf"\b(?:reimburse|repay) (?!me\b|my\b|for\b)(?:(?-i:[A-Z][a-z])|{MENTION})"


def clauses_of(text: str) -> list[str]:
    return [tidy(each) for each in pattern(_BREAK).split(text) if tidy(each)]


def respelled(text: str) -> str:
    """With one slip of the fingers put right in each word that tells a payment."""

    def near(word: str) -> set[str]:
        return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}

    def meant(found: re.Match[str]) -> str:
        word = found[0].lower()
        if word.startswith((*_KEY_WORDS, "expanse", "expend")):
            return found[0]
        return next((each for each in _KEY_WORDS if near(each) & near(word)), found[0])

    return pattern(r"(?<!\S)[reis][a-z]{5,13}(?![\w/-]|\.\w)").sub(meant, text)


def is_no_business(text: str) -> bool:
    """Crypto, shares, and money that is sent to someone for nothing."""
    if has(NO_BUSINESS, text):
        return True
    reason = has(rf"{_SERVICE}|{COMPANY}|\bfor \w|{_REPAY}", text)
    return has(_TRANSFER, text) and not reason


def ordered_goods(text: str) -> list[str]:
    """The things after a verb of buying that are no service."""
    heads = [
        _head(each)
        for each in clauses_of(text)
        if bought(without_filler(each))
        and not has(rf"{_PAY}|{_SETTLED}|{_WORK}|^{PRICE} for\b", without(_ASKING, each))
        and not has(r"\battend\b", each)
        and not has(_PAID, each)
    ]
    return [each for each in heads if each and not _is_service(each) and not has(_NO_THING, each)]


def payment_act(
    text: str, context: Context, *, recurring: bool, by_period: bool
) -> Literal["spend", "claim"] | None:
    """For a message whose amounts are replaced by `PRICE`. `by_period`: as in "$10 a month"."""
    subscribes = recurring and by_period and PRICE in text and not has(_GOODS, text)
    if ordered_goods(text) and not subscribes:
        return None
    clauses = clauses_of(text)
    heads = [head for head in map(_head, clauses) if head]
    goods = any(has(rf"(?:{PRODUCT})$|{MEAL}", each) and not _is_service(each) for each in heads)
    if has(_REPAYS_ANOTHER, text):
        return "spend"
    # "A desk, $400, expense it" says how to pay for a desk, and not that anyone did.
    unpaid = not context.has_file and not any(has(_PAID, each) for each in clauses)
    if unpaid and goods and has(PRODUCT, heads[0]) and has(r"\bexpense it\b", text):
        return None
    if _is_claim(text, context):
        return "claim"
    if context.cart:
        return None
    pays = [has(rf"{_PAY}|{_WORK}", without(_ASKING, each)) for each in clauses]
    if subscribes or (any(pays) and (pays[0] or not goods)):
        return "spend"
    if goods and not (context.has_file and has(ACCOUNT, text)):
        return None
    if context.has_file or has(_OWED, text):
        return "spend"
    # "I'd like to go to PyCon" names no thing, and the clause with the price does.
    if has(rf"\b(?:go to|going to|attend)\b.*{PRICE}", text) and any(map(_is_service, heads)):
        return "spend"
    # The first thing that is named decides: a wall mount is goods, though it need installation.
    things = (each for each in heads if _is_service(each) or not has(rf"{PROSE}|^{_TITLE}$", each))
    if _is_service(next(things, "")):
        asks = any(
            bought(without_filler(each))
            or (without(_ASKING, each) != each and not has(_TALK, each))
            for each in clauses
        )
        listed = " " in text and has(f"{ACCOUNT}|{TRAVEL}", text) and not has(PROSE, text)
        return "spend" if asks or listed or has(f"{PRICE}|{LINK}", text) else None
    named = bool(heads) and whole(_TITLE, heads[0]) and not has(rf"{BRAND}|\b(?:{UNIT})", text)
    return "spend" if named and recurring and PRICE in text and not has(PRODUCT, text) else None


def _is_claim(text: str, context: Context) -> bool:
    clauses = clauses_of(text)
    asks = [without(_ASKING, each) for each in clauses]
    shown = PRICE in text or context.has_file
    paid = any(has(_PAID, each) for each in clauses)
    if has(_REPAY, text) and (paid or not has(_NOT_YET, text)):
        asked = any(has(rf"^(?:get |be |submit |file |an? )*(?:{_REPAY})", each) for each in asks)
        return shown or (not context.cart and (asked or paid or has("报销", text)))
    if context.cart or not shown or has(_COMPARING, text):
        return False
    if any(has(_PAY, each) for each in asks):
        return paid and not has(r"\bpay\b|付款|支付", text)
    was = has(_OWN_MONEY, text) and has(r"\bwas\b", text)
    past = has(r"\b(?:yesterday|last night)\b|昨[天晚]", text) and has(f"{TRAVEL}|{MEAL}", text)
    receipt = has(_RECEIPT, text if context.has_file else "".join(clauses[:1]))
    return paid or was or receipt or (past and len(clauses) < 3)


def _head(clause: str) -> str:
    """The thing that a clause is about, without its verb and what follows the noun."""
    clause = without_filler(clause)
    thing = without(_ASKING, bought(clause) or clause)
    thing = without(rf"^(?:{PRICE} (?:for |of )?|(?:an?|the|our|my|this|another|some) )+", thing)
    return tidy(without(r"大[概约]$|左右$|一下$", without(_HEAD_ENDS, thing)))


def _is_service(head: str) -> bool:
    ends = rf"(?:{_SERVICE})$|\bdomain \S+\.\w+$|(?:{VENDOR}).* (?:{ACCOUNT})$"
    return has(ends, head) and not has(_LOOKALIKE, head)
