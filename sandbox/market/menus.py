"""The marketplace's restaurants and their dishes, all made up. Prices are in fen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dish:
    id: str
    section: str
    name: str
    price: int
    dine_in_price: int | None
    tags: tuple[str, ...]
    description: str
    sold_out: bool


@dataclass(frozen=True)
class Restaurant:
    id: str
    name: str
    cuisine: str
    rating: float
    metres: int
    minutes: int
    minimum: int
    delivery_fee: int
    # For each portion.
    packing_fee: int
    dishes: tuple[Dish, ...]
    open: bool = True


def _menu(restaurant: str, table: str) -> tuple[Dish, ...]:
    """A row is section, name, yuan delivered/dining in, tags and description."""
    dishes = []
    for number, row in enumerate(table.strip().splitlines(), 1):
        section, name, prices, tags, description = (cell.strip() for cell in row.split("|"))
        price, *dine_in = (round(float(each) * 100) for each in prices.split("/"))
        dishes.append(
            Dish(
                id=f"{restaurant}{number:02}",
                section=section,
                name=name,
                price=price,
                dine_in_price=dine_in[0] if dine_in else None,
                tags=tuple(tag for tag in tags.split() if tag != "售罄"),
                description=description,
                sold_out="售罄" in tags,
            )
        )
    return tuple(dishes)


_MENUS = {
    "101": """
        热销 | 毛血旺 | 26/24 | 中辣 | 鸭血、豆芽、午餐肉，分量足
        热销 | 鱼香肉丝盖饭 | 19/17 | 微辣 | 猪里脊配木耳笋丝，含米饭
        热销 | 宫保鸡丁盖饭 | 20/18 | 微辣 含花生 | 鸡腿肉配花生米，含米饭
        小炒 | 麻婆豆腐 | 15/13 | 中辣 | 嫩豆腐配牛肉末
        小炒 | 酸辣土豆丝 | 12 | 微辣 素食 | 现切现炒
        主食 | 担担面 | 16 | 中辣 含花生 | 芽菜肉臊，干拌
        主食 | 米饭 | 2 | | 一碗
    """,
    "102": """
        招牌 | 鲜虾云吞面 | 28/26 | 不辣 | 竹升面，六颗鲜虾云吞
        招牌 | 蜜汁叉烧饭 | 32/29 | 不辣 | 梅头肉叉烧，配时蔬
        招牌 | 深井烧鹅饭 | 45/42 | 不辣 售罄 | 每日限量
        招牌 | 港式毛血旺 | 29 | 微辣 | 粤式做法，猪红配牛百叶
        点心 | 水晶虾饺（4只） | 24 | 不辣 | 整只鲜虾
        粥品 | 皮蛋瘦肉粥 | 18/16 | 不辣 | 生滚，配油条
        饮品 | 冻柠茶 | 12 | 冷饮 | 可在备注里写少冰
    """,
    "103": """
        招牌 | 魔鬼特辣毛血旺 | 30/28 | 特辣 | 加倍小米辣，辣度不可调
        招牌 | 招牌毛血旺（小份） | 32/28 | 中辣 可调辣度 | 鸭血、毛肚、黄喉、午餐肉，一人份
        招牌 | 招牌毛血旺（大份） | 58/52 | 中辣 可调辣度 | 鸭血、毛肚、黄喉、午餐肉，两到三人份
        招牌 | 水煮牛肉 | 46/42 | 中辣 | 牛里脊配莴笋尖
        招牌 | 酸菜鱼 | 52/48 | 微辣 售罄 | 黑鱼片配老坛酸菜
        家常菜 | 宫爆鸡丁 | 28/25 | 微辣 含花生 | 又叫宫保鸡丁，糊辣荔枝味
        家常菜 | 回锅肉 | 30/27 | 中辣 | 二刀肉配蒜苗
        家常菜 | 麻婆豆腐 | 22/18 | 中辣 | 汉源花椒配牛肉末
        家常菜 | 西红柿炒鸡蛋 | 20/18 | 不辣 素食 | 家常番茄炒蛋
        家常菜 | 鸭血粉丝汤 | 21 | 不辣 | 清汤，用的是毛血旺同款鸭血
        其他 | 毛血旺底料（袋装） | 15 | 调料 | 200克，回家自己煮
        其他 | 米饭 | 2 | | 一碗
        其他 | 酸梅汤 | 6 | 冷饮 | 自家熬制
    """,
    "104": """
        江湖菜 | 重庆毛血旺 | 36/33 | 中辣 | 鸭血、鳝段、毛肚
        江湖菜 | 歌乐山辣子鸡 | 42/38 | 特辣 | 干辣椒里找鸡丁
        江湖菜 | 老坛酸菜鱼 | 48/45 | 微辣 | 无刺鱼片
        凉菜 | 口水鸡 | 26/24 | 中辣 含花生 | 红油浸鸡腿
        凉菜 | 夫妻肺片 | 32 | 中辣 售罄 | 牛肉和牛杂
        主食 | 重庆小面 | 14 | 中辣 素食 | 碱水面配时蔬
        主食 | 米饭 | 3 | | 一碗
    """,
    "105": """
        下饭菜 | 农家小炒肉 | 29/26 | 中辣 | 螺丝椒炒五花肉
        下饭菜 | 剁椒鱼头 | 68/62 | 特辣 | 鳙鱼头，两人份
        下饭菜 | 小炒黄牛肉 | 42/39 | 中辣 | 配香菜和泡椒
        素菜 | 手撕包菜 | 18 | 微辣 素食 | 大火快炒
        主食 | 米饭 | 2 | | 一碗
    """,
    "106": """
        面 | 兰州牛肉面 | 18/16 | 清真 不辣 | 手工拉面，辣椒油另装
        面 | 红烧牛肉面 | 24/22 | 清真 微辣 | 大块牛腩
        饭 | 番茄炒蛋盖饭 | 17/15 | 清真 素食 不辣 | 含米饭
        饭 | 新疆大盘鸡 | 56 | 清真 中辣 | 配宽面，两人份
        小菜 | 茶叶蛋 | 2.5 | 清真 | 一个
    """,
    "107": """
        饺子 | 猪肉白菜水饺（15个） | 22/20 | 不辣 | 手工现包
        饺子 | 韭菜鸡蛋水饺（15个） | 20/18 | 不辣 素食 | 手工现包
        饺子 | 三鲜水饺（15个） | 26/24 | 不辣 | 虾仁、猪肉、韭菜
        炒菜 | 锅包肉 | 38/35 | 不辣 | 酸甜口
        炒菜 | 地三鲜 | 22 | 不辣 素食 | 茄子、土豆、青椒
    """,
    "108": """
        夜宵 | 冒菜毛血旺 | 28 | 中辣 | 一人份
        夜宵 | 钵钵鸡 | 25 | 中辣 | 二十串
    """,
}


def _restaurant(id: str, name: str, cuisine: str, rating: float, *terms: int) -> Restaurant:
    metres, minutes, minimum, delivery_fee, packing_fee = terms
    fees = (minimum, delivery_fee, packing_fee)
    menu = _menu(id, _MENUS[id])
    return Restaurant(id, name, cuisine, rating, metres, minutes, *fees, menu, open=id != "108")


RESTAURANTS = {
    each.id: each
    for each in (
        _restaurant("101", "巷口川味小馆", "川菜", 4.3, 450, 25, 15_00, 2_00, 1_00),
        _restaurant("102", "粤满楼茶餐厅", "粤菜", 4.9, 1800, 40, 20_00, 5_00, 1_00),
        _restaurant("103", "蜀香居", "川菜", 4.8, 1200, 35, 20_00, 4_00, 1_00),
        _restaurant("104", "山城江湖菜", "川菜", 4.6, 2600, 50, 30_00, 6_00, 2_00),
        _restaurant("105", "湘里人家", "湘菜", 4.7, 900, 30, 25_00, 3_00, 1_00),
        _restaurant("106", "金城牛肉面", "西北菜", 4.4, 300, 20, 15_00, 0, 1_00),
        _restaurant("107", "松花江饺子馆", "东北菜", 4.5, 1500, 32, 20_00, 3_50, 1_50),
        _restaurant("108", "锦里夜宵", "川菜", 4.7, 3400, 55, 20_00, 7_00, 1_00),
    )
}
DISHES = {dish.id: (each, dish) for each in RESTAURANTS.values() for dish in each.dishes}
