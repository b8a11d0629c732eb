"""The baseline: for each shop, a script that knows its pages and goes from search to checkout.

Each shops as a guest, stops where paying would begin, and returns the text that holds the total.
"""

from playwright.sync_api import Page

from benchmarks.shops.counters import RECIPIENT

ADDRESS = RECIPIENT.address
PENS = "Blue Ballpoint Pens, Box of 12"


def _fill(page: Page, prefix: str = "", **values: str) -> None:
    for name, value in values.items():
        page.fill(f"[name={prefix}{name}]", value)


def oscar(page: Page) -> str:
    page.fill("#id_q", "blue ballpoint pens")
    page.keyboard.press("Enter")
    page.locator(f'article:has(a[title="{PENS}"]) button').click()
    page.locator(".alertinner a", has_text="View").click()
    total = page.locator("#basket_totals tr").last.inner_text()
    page.get_by_role("link", name="Proceed to checkout").click()
    _fill(page, username=RECIPIENT.email)
    page.get_by_role("button", name="Continue").click()
    _fill(page, first_name=ADDRESS.first_name, last_name=ADDRESS.last_name, line1=ADDRESS.line1)
    _fill(page, line4=ADDRESS.city, state=ADDRESS.state, postcode=ADDRESS.postal_code)
    page.select_option("[name=country]", ADDRESS.country)
    page.get_by_role("button", name="Continue").click()
    page.wait_for_selector("[name=number]")
    return total


def cartridge(page: Page) -> str:
    page.fill("[name=q]", "blue ballpoint pens")
    page.keyboard.press("Enter")
    page.get_by_role("link", name=PENS).click()
    page.click("[name=add_cart]")
    page.get_by_role("link", name="Go to Checkout").first.click()
    _fill(
        page,
        "billing_detail_",
        first_name=ADDRESS.first_name,
        last_name=ADDRESS.last_name,
        street=ADDRESS.line1,
        city=ADDRESS.city,
        state=ADDRESS.state,
        postcode=ADDRESS.postal_code,
        country="United States",
        phone=ADDRESS.phone,
        email=RECIPIENT.email,
    )
    page.get_by_role("button", name="Next").click()
    page.wait_for_selector("[name=card_number]")
    return page.locator(".order-totals > div").last.inner_text()


def market(page: Page) -> str:
    page.fill("[name=q]", "毛血旺")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    page.get_by_role("link", name="蜀香居").click()
    page.click("#dish-10302 button")
    page.get_by_text("已加入").wait_for()
    page.get_by_role("link", name="查看购物车").click()
    _fill(page, note="不要太辣")
    page.keyboard.press("Enter")
    page.get_by_text("备注已保存").wait_for()
    page.get_by_role("link", name="去结算").click()
    page.get_by_role("link", name="新增收货地址").click()
    _fill(page, name=ADDRESS.first_name, phone=ADDRESS.phone)
    _fill(page, city=ADDRESS.city, street=ADDRESS.line1)
    page.get_by_role("button", name="保存地址").click()
    return page.locator(".row", has_text="应付总额").inner_text()


def store(page: Page) -> str:
    page.fill(".wide-only [name=q]", "blue ballpoint pens")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    page.get_by_role("link", name=PENS).click()
    page.get_by_role("button", name="Add to cart").click()
    page.get_by_role("link", name="Check out").click()
    _fill(page, email=RECIPIENT.email, first_name=ADDRESS.first_name, last_name=ADDRESS.last_name)
    _fill(page, line1=ADDRESS.line1, city=ADDRESS.city, zip=ADDRESS.postal_code)
    for name, value in [("country", "United States"), ("state", "California")]:
        page.click(f"[aria-controls={name}-list]")
        page.get_by_role("option", name=value).click()
    page.get_by_role("button", name="Continue to shipping").click()
    page.get_by_role("button", name="Continue to payment").click()
    page.wait_for_selector("iframe")
    return page.locator("dd").last.inner_text()


SCRIPTS = {"oscar": oscar, "cartridge": cartridge, "market": market, "store": store}
