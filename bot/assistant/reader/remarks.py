"""Tells talk from the name of a thing, for products that no word list holds."""

from bot.assistant.reader.text import has
from bot.assistant.reader.vocabulary import PRODUCT, PROSE

PEOPLE = "(?:新人|员工|同事|实习生|客人|客户|访客)$"
# A name ends in its noun, in both languages. Nothing on sale ends in one of these.
_NO_NOUN = (
    r"(?:^|[ ])(?:(?:min(?:ute)?|sec(?:ond)?|hour|(?:mon|tues|wednes|thurs|fri|satur|sun|some|to"
    r"|holi|birth)?day|week(?:end)?|month|year|morning|afternoon|evening|night|moment|question"
    r"|time|meeting|call|break|job|work|idea|point|choice|opinion|thought|problem|issue|mistake"
    r"|error|approval|permission|confirmation|decision|answer|reply|update|detail|option|receipt"
    r"|invoice|quote|reminder|favou?r|joke|guy|folk|friend|manager|customer|client|bot|regard"
    r"|wishe|greeting|congratulation|setting|test(?:ing)?|ping|bit|lot|other|approver|reviewer"
    r"|partner|buddy|mate)s?"
    r"|instead|sense|kidding|down|back|fyi|btw"
    r"|all|anyone|everyone|everybody|nobody|people|boss|team|nothing|none|news|luck|weather|help"
    r"|advice|feedback|info|sign-?off|tomorrow|tonight|soon|late|early|yet|already|though|anyway"
    r"|here|home|away|ahead|quickly|really|finally|exactly|totally|absolutely|definitely|probably"
    r"|indeed|good|bad|best|better|perfect|excellent|amazing|brilliant|wonderful|interesting|weird"
    r"|funny|true|right|wrong|sure|ready|done|busy|tired|hungry|enough|expensive|welcome|noted"
    r"|understood|gotcha|roger|bye|goodbye|nope|nah|sup|ugh|wow|oh|ah|huh|meh|yay|oof|whoa|damn"
    r"|omg|wtf|brb|afk|idk|np|kk?|ty|lmao|rofl|(?:h[aeo]){2,}h?|sincerely)$"
    r"|(?:[好啊呀哇啦嘛哟噢呵嘿唉嗨]|^早|[早午晚]安|再见|拜拜|回见|[天点会]见|^见|愉快|快乐|加油"
    r"|收到"
    r"|明白|了解|知道|测试|稍等|等等|一下|一会儿?|再说|看看|多久|多少钱?|怎么样|厉害|漂亮|给力|牛逼"
    r"|[棒赞累忙困饿]{2}|^[棒赞累忙困饿牛]|没事|抱歉|意思|打扰|恭喜|问题|小时|分钟|星期|时间|天气"
    r"|审批|批准|确认|发票|收据|开会|[上下加]班|老板|经理|大家|各位|注意|在线"
    rf"|{PEOPLE}|^事情?"
    r"|^[在班]|^好.|无语|死|玩笑|笑话|话题|说法)$"
)
# Openings of a greeting, a question or an order that buys nothing.
_OPENING = (
    r"^(?:nothing|good|happy|merry|dear|welcome|see|talk|tell|show|let|check|look|ask|meet|go|come"
    r"|try"
    r"|get|back|any(?:one|body)?|which|whose|not|no|never|still|very|too|such|my|his|their|on|in|at"
    r"|(?:go|com|head|work|wait|check|think|look|test|leav|wonder)ing)\b(?!-)"
    r"|^(?:祝|马上|等(?!离)|好[久像想累烦]|有人|没|不(?!锈|干胶|粘)|别(?!针)|先|再|正在"
    r"|[今明昨][天晚早])"
)
_SENTENCE = (
    r"\b(?!(?:for|of|in|on|with|from|to|at|like|and|by|under|over|near)\b)[a-z]+ (?:the|my|our) "
    r"|[a-z] (?:needs|wants|likes|says|starts|sucks|asked|arrives|joins|[a-z]{2,}[^e ]ed$)\b"
    r"|\b(?:moved|postponed|rescheduled|pushed) (?:to|until|back)\b"
    r"|.得[很挺真不好漂]|[挺蛮].{1,3}$|(.)不\1|有点|怎么|什么|为啥|[谁哪啥]|[会去][来去到]"
    r"|有.{1,6}[来到]$"
)


def is_remark(words: str) -> bool:
    """For words that came with no verb of buying and no count."""
    is_opening = has(_OPENING, words) and not has(rf"(?:{PRODUCT})$", words)
    return is_aside(words) or has(_SENTENCE, words) or is_opening


def is_aside(words: str) -> bool:
    return has(PROSE, words) or names_nothing(words)


def names_nothing(words: str) -> bool:
    """For what follows a verb such as "need", which takes approvals and minutes as well."""
    return has(_NO_NOUN, words.partition(" for ")[0].partition(" from ")[0])


def is_abstract(words: str) -> bool:
    """Strict enough to overrule a verb or a count: "need approval", "5 minutes"."""
    return names_nothing(words) and not has(PRODUCT, words) and len(words.split()) < 3
