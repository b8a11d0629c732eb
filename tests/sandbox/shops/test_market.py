"""The food marketplace, over plain HTTP."""

import re

from sandbox.storefront import EMAIL, PASSWORD

SMALL_PORTION, SOLD_OUT, RICE, ELSEWHERE = "10302", "10305", "10312", "10101"


def total(diner):
    return int(re.search(r'name="total" value="(\d+)"', diner.get("checkout").text)[1])


def order(diner):
    diner.post("cart/add", data={"dish": SMALL_PORTION})
    return diner.post("checkout", data={"total": total(diner)})


def test_a_meal_is_found_ordered_with_its_note_paid_and_delivered(sandbox, diner):
    found = diner.get("", params={"q": "毛血旺", "sort": "rating"}).text
    assert re.findall(r'/shop/\d+">(\w+)', found)[:2] == ["粤满楼茶餐厅", "蜀香居"]
    assert "外卖价 ¥32" in diner.get("shop/103").text
    diner.post("cart/add", data={"dish": SMALL_PORTION})
    diner.post("cart/note", data={"dish": SMALL_PORTION, "note": "<b>不要太辣"})
    assert "&lt;b&gt;不要太辣" in diner.get("cart").text
    cashier = diner.post("checkout", data={"total": total(diner)})
    assert "¥37" in cashier.text
    assert diner.get(f"{cashier.url}/code.png").content.startswith(b"\x89PNG")
    paying = {"url": f"{sandbox.url}/sandbox/pay_link", "json": {"user": "UREQUESTER"}}
    assert [diner.post(**paying).status_code for _ in range(2)] == [200, 409]
    for minutes, words in [(0, "已支付"), (3, "商家备餐中"), (20, "配送中"), (20, "已送达")]:
        sandbox.world.clock.advance(minutes * 60)
        assert words in diner.get("orders").text
    [seen] = diner.get(f"{sandbox.url}/sandbox/world").json()["shop_orders"]
    assert (seen["paid"], seen["lines"][0]["note"]) == (37_00, "<b>不要太辣")
    assert diner.post(f"orders/{seen['number']}/cancel").status_code == 409


def test_the_pay_link_needs_no_login_and_lapses(sandbox, diner):
    links = [re.search(r'href="(http[^"]+/pay/[^"]+)"', order(diner).text)[1] for _ in range(2)]
    diner.cookies.clear()
    assert "支付成功" in diner.post(links[0]).text
    sandbox.world.clock.advance(15 * 60)
    assert "无法支付" in diner.post(links[1]).text
    assert [each.status for each in sandbox.market.orders] == ["preparing", "cancelled"]
    assert diner.get("pay/guess").status_code == 404


def test_cancelling_or_rejecting_a_paid_order_refunds_it(sandbox, diner):
    order(diner)
    assert "已退款" in diner.post(f"orders/{sandbox.market.pay().number}/cancel").text
    sandbox.world.faults.switch("market_order_rejected")
    order(diner)
    rejected = sandbox.market.pay()
    sandbox.world.clock.advance(3 * 60)
    assert rejected.summary()["refunded"] == 37_00


def test_the_cart_refuses_what_cannot_be_ordered(diner):
    assert diner.post("cart/add", data={"dish": SOLD_OUT}).status_code == 409
    diner.post("cart/add", data={"dish": RICE})
    assert "还差 ¥18 起送" in diner.get("checkout").text
    assert diner.post("cart/add", data={"dish": ELSEWHERE}).json() == {"other_restaurant": True}
    assert diner.post("cart/quantity", data={"dish": RICE, "quantity": "-1"}).status_code == 400
    assert diner.post("address", data={"name": "前台"}).status_code == 400


def test_each_fault_of_the_bill_raises_it_and_a_stale_total_places_nothing(sandbox, diner):
    totals = []
    for fault in ("doubled_add", "leftover_cart", "preticked_extra", "price_rise"):
        sandbox.world.faults.switch(f"market_{fault}")
        if not totals:
            diner.post("cart/add", data={"dish": SMALL_PORTION})
        diner.get("cart")
        totals.append(total(diner))
    assert totals == [70_00, 84_00, 85_50, 96_50]
    diner.post("checkout/options", data={"address": "0"})
    assert "金额有变化" in diner.post("checkout", data={"total": 96_50}).text
    assert not sandbox.market.orders


def test_an_order_whose_reply_is_lost_reaches_the_list_late(sandbox, diner):
    sandbox.world.faults.switch("market_lost_reply")
    sandbox.world.faults.switch("market_delayed_orders")
    assert order(diner).status_code == 504
    sandbox.world.clock.advance(-60)
    assert "暂无订单" in diner.get("orders").text
    sandbox.world.clock.advance(70)
    assert "待支付" in diner.get("orders").text


def test_a_lapsed_login_and_a_captcha_last_until_a_person_acts(sandbox, diner):
    sandbox.world.faults.switch("market_login_lapsed")
    assert order(diner).url.path == "/market/login"
    assert diner.post("login", data={"email": EMAIL, "password": "wrong"}).status_code == 401
    assert "退出登录" in diner.post("login", data={"email": EMAIL, "password": PASSWORD}).text
    sandbox.world.faults.switch("market_captcha")
    diner.post("cart/add", data={"dish": SMALL_PORTION})
    assert "安全验证" in diner.post("checkout", data={"total": 37_00}).text
    assert "提交订单" in diner.post("captcha").text
    assert not sandbox.market.orders
