"""Requests built from parts, so that the quantity and budget of each are known."""

import random

ENGLISH = {
    "counts": {"2": 2, "3": 3, "seven": 7, "14": 14, "forty": 40, "twenty two": 22, "a dozen": 12},
    "things": (
        "staplers", "trombones", "13 inch sleeves", "Pixel 8 chargers", "Casio 991 calculators",
        "2-drawer cabinets", "Formula 409 sprays", "6-packs of seltzer", "boxes of 50 masks",
        "CR2032 batteries", "0.7 pencils", "4K dongles", "750 ml flasks", "Xbox 360 pads",
    ),
    "orders": (
        "buy {n} {t}", "{n} {t}", "{t} x {n}", "{t}, {n} of them", "we could use {n} {t}",
        "{t}: {n}", "{t}, need {n}", "sort out {n} {t}", "get {t}, {n} should do",
        "{t} - {n} pcs", "I want {t}, make it {n}", "order {t} ({n} total)", "{t} {n}",
        "get {t}, say {n}", "qty {n} - {t}", "get {t} and I think {n} is right",
    ),
    "asides": (
        "{}", "{}", "{}", "{}", "{}", "{}", "we only have 5 left, {}", "{} for floor 6",
        "{} by 5pm", "{}, the old ones lasted 8 months", "9 people asked, {}", "room 31 here. {}",
        "{}, ticket 4471", "5 of ours broke so {}", "{}, they were $11 last time",
        "{}, I have a $10 coupon", "{}. We already own 6",
    ),
    "amounts": {"85": 85, "240": 240, "9": 9, "sixty": 60, "17.50": 17.5, "1,100": 1100},
    "limits": {
        "total": (
            ", under ${}", ", {} dollars tops", ", ceiling of {}", ", {} is all I have",
            ", finance approved {}", ", don't let it pass {}", " for {}", ", stay south of {}",
            ", {} or thereabouts", ", <{}", ", we can stretch to {}", ", {} all told",
            ". Allowance: {}", " within {}", ", max{}", ", {}usd",
        ),
        "item": (
            ", ${} each", ", unit price under {}", ", each one should be below ${}", " at {} a pop",
            ", ${} max for a single one", ", none above ${}", ", ${} or less for one",
            ", per item limit is {}", ", up to ${} (each)", ", every one under {} bucks",
        ),
    },
    "corrections": (
        "make it {n}", "{n} please", "let's go with {n}", "I need {n} of those", "can we do {n}",
        "change the quantity from 5 to {n}", "{n}, not 5", "5 is wrong, I want {n}",
        "up it to {n}", "only need {n}", "sorry, {n} in total", "{n} would be better",
    ),
    "currency": "USD",
}  # fmt: skip
CHINESE = {
    "counts": {"2": 2, "两": 2, "七": 7, "14": 14, "四十": 40, "二十二": 22},
    "things": (
        "订书机", "长号", "13寸内胆包", "红米12手机壳", "卡西欧991计算器", "三层文件柜",
        "六神花露水", "50只装口罩", "CR2032电池",
        "0.7铅芯", "4K采集卡", "750毫升水壶", "九阳豆浆机", "百洁布",
    ),
    "orders": (
        "买{n}个{t}", "{n}盒{t}", "{t}来{n}件", "{t}，要{n}个", "{t} {n}个", "{t}，数量是{n}",
        "想弄{n}套{t}", "{t}，{n}个就够", "买{t}，大概{n}个吧", "{t}：{n}", "安排{n}份{t}",
        "{t}要{n}", "买{n}提{t}", "买{n}坨{t}", "{t}，先拿{n}个试试",
    ),
    "asides": (
        "{}", "{}", "{}", "{}", "{}", "{}", "库房只剩5个了，{}", "{}，送6楼", "{}，下午5点前到",
        "{}，旧的用了8个月", "有9个人要用，{}", "{}，工单4471", "坏了5个，{}", "{}，上次是11元",
        "{}，我有10元优惠券", "{}，现在有6个",
    ),
    "amounts": {"85": 85, "240": 240, "9": 9, "六十": 60, "17.5": 17.5, "一千三": 1300},
    "limits": {
        "total": (
            "，{}以内", "，不要超{}", "，财务批了{}", "，{}块搞定", "，就{}块钱", "，额度{}",
            "，{}元顶天了", "，撑死{}", "，预算只有{}", "，{}能拿下吗", "，小于{}", "，{}rmb",
            "，别高过{}块", "，报销上限是{}",
        ),
        "item": (
            "，每个{}以内", "，单价{}", "，{}元一个", "，单个别高过{}元", "，平均{}块钱",
            "，一个{}块左右", "，每件的价格要低于{}", "，{}元/个", "，一个的话{}元以内",
            "，均价{}元",
        ),
    },
    "corrections": (
        "改成{n}个", "要{n}个", "{n}个吧", "数量从5改到{n}",
        "不要5个，要{n}个", "5个不对，{n}个",
        "一共{n}个", "凑够{n}个", "只留{n}个", "数量{n}", "加到{n}个", "减到{n}个",
    ),
    "currency": "CNY",
}  # fmt: skip


def phrasings(count, seed):
    """Labels in the benchmark's form."""
    chance = random.Random(seed)
    for _ in range(count):
        parts = chance.choice((ENGLISH, CHINESE))
        written, quantity = chance.choice(list(parts["counts"].items()))
        thing = chance.choice(parts["things"])
        if chance.random() < 0.15:
            text = chance.choice(parts["corrections"]).format(n=written)
            changes = [{"kind": "quantity", "quantity": quantity}]
            label = {"act": "change", "cart": [thing], "changes": changes}
        else:
            text = chance.choice(parts["orders"]).format(n=written, t=thing)
            text = chance.choice(parts["asides"]).format(text)
            label = {"act": "buy", "items": [{"query": thing, "quantity": quantity}]}
        if per := chance.choice((None, "total", "item")):
            written, amount = chance.choice(list(parts["amounts"].items()))
            text += chance.choice(parts["limits"][per]).format(written)
            budget = {"amount": round(amount * 100), "currency": parts["currency"], "per": per}
            label["budget"] = budget
        yield {"text": text, **label}
