"""Which dish on a Chinese menu is the one that was asked for."""

import re
import unicodedata
from collections.abc import Iterable

from commerce.listing import Listing, Wish
from commerce.matching.check import Check, Kind, Match, Verdict, match_of
from commerce.matching.restrictions import check_allergy

_SAME = {
    "宫爆": "宫保",
    "西红柿": "番茄",
    "马铃薯": "土豆",
    "洋芋": "土豆",
    "鸡蛋": "蛋",
    "馄饨": "云吞",
    "抄手": "云吞",
    "盖浇饭": "盖饭",
    "白米饭": "米饭",
    "白饭": "米饭",
    "水饺": "饺子",
    "冒血旺": "毛血旺",
    "麻辣豆腐": "麻婆豆腐",
}
_PORTION = re.compile(r"[大中小][份碗杯]")
_ASIDE = re.compile(r"[(\[【].*?[)\]】]")
_PRAISE = re.compile(r"招牌|秘制|特色|经典|正宗|精品|家常|传统|私房|老")
# The dish served as a meal. Any other ending names another thing: 毛血旺底料 is a sauce.
_AS_A_MEAL = re.compile(r"(?:盖饭|饭|套餐|便当|单人餐)")
_OTHER_NAME = re.compile(r"(?:又叫|又名|也叫|别名|俗称)(\w+)")
_HEAT = (r"不辣|免辣", r"微辣|小辣", r"中辣|麻辣|香辣", r"特辣|重辣|[超爆]辣|变态辣|魔鬼")
_ADJUSTABLE = re.compile(r"(?<!不)可(?:调|选|做)")
_ANY_MEAL = re.compile(
    r"(?:工作|[早午中晚])[饭餐]|夜宵|外卖|便当|简餐|(?:随便|点)?.{0,3}吃的|饭|辣的?"
    r"|(?:a |some |my )?(?:lunch|dinner|supper|meal|food|takeaway|takeout)"
    r"|(?:some|any)thing(?: \w+)?",
    re.IGNORECASE,
)
_SIDE = re.compile(r"^米饭|[茶奶汁汤酒水乐碧]$|饮|底料|调料|酱$|小吃|凉菜|甜品|加料|餐具")
_STAPLE = re.compile(r".[饭面粉线餐]$|饺|含米饭")
_LEVELS = ("none", "low", "medium", "high")


def is_chinese(text: str) -> bool:
    return bool(re.search("[\u3400-\u9fff]", text))


def _name(text: str) -> str:
    name = _PORTION.sub("", _ASIDE.sub("", unicodedata.normalize("NFKC", text)))
    for spelling, usual in _SAME.items():
        name = name.replace(spelling, usual)
    return re.sub(r"[\W_的]", "", name).casefold()


def _said(listing: Listing) -> str:
    return " ".join((listing.title, *listing.tags, listing.description))


def is_any_meal(query: str) -> bool:
    """ "Lunch" asks for no dish in particular."""
    return bool(_ANY_MEAL.fullmatch(query.strip()))


def _distance(query: str, listing: Listing) -> int | None:
    """0 for the dish itself, 1 for a style of it, 2 for it as a meal. None for another thing."""
    if is_any_meal(query):
        labels = (_name(listing.title), *listing.description.split("\n")[1:])
        is_side = any(map(_SIDE.search, labels))
        if is_side or (re.search("辣|spicy", query) and not _heat(listing)):
            return None
        return 0 if _STAPLE.search(_name(listing.title)) else 1
    wanted = _PRAISE.sub("", _name(query)) or _name(query)
    names = [listing.title, *_OTHER_NAME.findall(_said(listing))]
    found = []
    for name in (_PRAISE.sub("", _name(name)) for name in names):
        before, there, after = name.partition(wanted) if wanted else ("", "", "")
        # One character is a kind of food, and "配" and "送" join a side to another dish.
        if not there or (before and (len(wanted) < 2 or before[-1] in "配送含加+")):
            continue
        if not after:
            found.append(1 if before else 0)
        elif _AS_A_MEAL.fullmatch(after):
            found.append(2)
    return min(found, default=None)


def _heat(listing: Listing) -> int | None:
    said = _said(listing)
    return max((level for level, words in enumerate(_HEAT) if re.search(words, said)), default=None)


def _too_hot_by(spice: str | None, listing: Listing) -> int:
    if spice is None or _ADJUSTABLE.search(_said(listing)):
        return 0
    return max((_heat(listing) or 0) - _LEVELS.index(spice), 0)


def _avoided(kind: Kind, thing: str, listing: Listing) -> Check:
    said, name = _said(listing), re.escape(thing.removesuffix("过敏"))
    if re.search(rf"(?<!不含)(?<!不放)(?<!无){name}", said):
        return Check(kind, thing, "missed", thing)
    if re.search(rf"(?:不含|不放|无){name}", said):
        return Check(kind, thing, "confirmed")
    check = check_allergy(thing, listing)
    return Check(kind, thing, check.verdict, check.found)


def _judge(wish: Wish, spice: str | None, listing: Listing, distance: int | None) -> Match:
    verdict: Verdict = "missed" if distance is None else "inferred" if distance else "confirmed"
    checks = [Check("product", wish.query, verdict, None if distance == 0 else listing.title)]
    if asked := _PORTION.search(f"{wish.size or ''} {wish.query}"):
        sold = _PORTION.search(listing.title)
        if sold:
            verdict = "confirmed" if sold[0][0] == asked[0][0] else "missed"
        else:
            verdict = "missed" if asked[0][0] == "大" else "inferred"
        checks.append(Check("size", asked[0], verdict, sold[0] if sold else None))
    if wish.colour and wish.colour.removesuffix("色") not in listing.title:
        checks.append(Check("colour", wish.colour, "missed"))
    if wish.brand and wish.brand not in _said(listing):
        checks.append(Check("brand", wish.brand, "missed"))
    # A note to the kitchen can take a dish down one level, but cannot take all the chilli out.
    if _too_hot_by(spice, listing) > (0 if spice == "none" else 1):
        checks.append(Check("exclude", "辣", "missed", "辣"))
    checks += [_avoided("exclude", thing, listing) for thing in wish.exclude]
    checks += [_avoided("allergy", thing, listing) for thing in wish.allergies]
    return match_of(wish, listing, checks, pack_size=None)


def is_served_as_meal(wish: Wish, listing: Listing) -> bool:
    return _distance(wish.query, listing) == 2


def rank_dishes(wish: Wish, spice: str | None, listings: Iterable[Listing]) -> list[Match]:
    """Best first, near misses last. A dish with something that must be avoided is left out."""
    ranked = []
    for listing in listings:
        distance = _distance(wish.query, listing)
        if distance is None and len(set(_name(wish.query)) & set(_name(listing.title))) < 2:
            continue
        match = _judge(wish, spice, listing, distance)
        if any(c.kind in ("exclude", "allergy") and c.verdict == "missed" for c in match.checks):
            continue
        fit = (distance or 0, _too_hot_by(spice, listing), not match.within_limit)
        ranked.append(((not match.exact, *fit, listing.price, listing.title), match))
    return [match for _, match in sorted(ranked, key=lambda pair: pair[0])]
