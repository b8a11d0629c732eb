"""What is read from a page's markup."""

import json

import httpx
import pytest

from commerce.pages.page import ProductPage, Unreadable
from commerce.pages.reader import read_page
from tests.commerce.pages.web import Web

LINK = "https://www.shop.test/anvil"


def script(data):
    text = data if isinstance(data, str) else json.dumps(data)
    return f'<script type="application/ld+json">{text}</script>'


def meta(properties):
    return "".join(
        f'<meta property="{key}" content="{value}">' for key, value in properties.items()
    )


def offer(price, currency="USD", **more):
    return {"@type": "Offer", "price": price, "priceCurrency": currency, **more}


def product(offers, name="Anvil", **more):
    return {"@type": "Product", "name": name, "offers": offers, **more}


def read(page, link=LINK):
    return read_page(link, Web({"/anvil": page}).fetcher())


def test_a_product_with_its_seller():
    page = script(product(offer(119.99, seller={"name": "Acme &amp; Co"})))
    assert read(page) == ProductPage(LINK, "Anvil", 11999, "USD", "Acme & Co")


@pytest.mark.parametrize(
    ("offers", "price"),
    [
        (offer("19.990"), 1999),
        (offer("1,299.00"), 129900),
        (offer("1.299,00", "eur"), 129900),
        (offer(1200, "JPY"), 1200),
        ([offer(5), offer("5.00")], 500),
        ({"lowPrice": 5, "highPrice": 5, "priceCurrency": "USD"}, 500),
        ({"priceSpecification": [offer(9, priceType="StrikethroughPrice"), offer(7)]}, 700),
        *((offer(bad), None) for bad in ("1,299", 0, -5, 19.999, "2 for $5", True, 1e300, [])),
        (offer(5, "$"), None),
        ([offer(5), offer(6)], None),
        ({"lowPrice": 5, "priceCurrency": "USD"}, None),
    ],
)
def test_a_price_is_exact_or_unread(offers, price):
    page = read(script(product(offers)))
    assert (page.title, page.price, page.seller) == ("Anvil", price, "shop.test")
    assert (page.currency is None) == (price is None)


def test_references_in_a_graph_are_followed():
    graph = [
        product({"@id": "#offer"}),
        offer(5, **{"@id": "#offer", "seller": {"@id": "#us"}}),
        {"@id": "#us", "name": "Acme"},
    ]
    assert read(script({"@graph": graph})) == ProductPage(LINK, "Anvil", 500, "USD", "Acme")


def test_a_related_product_is_not_taken_for_the_page():
    page = read(script([product(offer(1), "Tongs", url="/tongs"), product(offer(5), url="/anvil")]))
    assert (page.title, page.price) == ("Anvil", 500)


def test_a_variant_has_a_price_only_if_the_link_names_it():
    variants = [product(offer(kg, url=f"/anvil?kg={kg}"), f"Anvil {kg} kg") for kg in (5, 9)]
    page = script({"@type": "ProductGroup", "name": "Anvil", "hasVariant": variants})
    page += meta({"og:price:amount": "5", "og:price:currency": "USD"})
    assert read(page).price is None
    chosen = read(page, f"{LINK}?kg=9&utm_source=mail")
    assert (chosen.title, chosen.price) == ("Anvil 9 kg", 900)


def test_a_conference_is_sold_by_its_organizer():
    event = {"@type": "BusinessEvent", "name": "Forge", "offers": offer(450), "organizer": "Guild"}
    assert read(script(event)) == ProductPage(LINK, "Forge", 45000, "USD", "Guild")


def test_broken_json_loses_only_its_own_block():
    noisy = "/* theme */" + json.dumps(product(offer(5), url=LINK))[:-1] + ",}"
    assert read(script("{oops") + script("[" * 5000) + script(noisy)).price == 500


def test_open_graph():
    names = {"og:title": "Anvil | Acme", "og:site_name": "Acme"}
    page = meta(names | {"product:price:amount": "17.99", "product:price:currency": "GBP"})
    assert read(page) == ProductPage(LINK, "Anvil", 1799, "GBP", "Acme")


@pytest.mark.parametrize(
    ("header", "tag", "encoding"),
    [("; charset=gbk", "", "gbk"), ("", '<meta charset="gbk">', "gbk"), ("", "", "utf-8")],
)
def test_text_is_decoded_as_declared(header, tag, encoding):
    content = (tag + meta({"og:title": "铁砧"})).encode(encoding)
    reply = httpx.Response(200, headers={"Content-Type": f"text/html{header}"}, content=content)
    assert read(reply).title == "铁砧"


def test_a_title_is_one_short_line():
    title = read(script(product([], "A\n\u202eB" + "x" * 999))).title
    assert (title[:4], len(title)) == ("A Bx", 200)


@pytest.mark.parametrize(
    "page",
    [b"", b"\0\xff\xfe", "<title>Just a moment</title>", '<meta charset="hex">', script([1, None])],
)
def test_a_page_that_names_nothing(page):
    assert read(page) is Unreadable.NO_PRODUCT


@pytest.mark.parametrize(
    ("query", "cart", "expected"),
    [
        ("?variant=2", '{"currency": "JPY"}', ("Anvil (Large)", 900, "JPY")),
        ("?variant=2", "<html>", ("Anvil (Large)", None, None)),
        ("?variant=3", '{"currency": "JPY"}', ("Anvil", None, None)),
        ("", '{"currency": "JPY"}', ("Anvil", None, None)),
    ],
)
def test_shopify(query, cart, expected):
    variants = [{"id": 1, "price": 50000}, {"id": 2, "title": "Large", "price": 90000}]
    pages = {
        "/ja/products/anvil": "<html>",
        "/ja/products/anvil.js": json.dumps({"title": "Anvil", "variants": variants}),
        "/ja/cart.js": cart,
    }
    page = read_page(f"https://shop.test/ja/products/anvil{query}", Web(pages).fetcher())
    assert (page.title, page.price, page.currency) == expected
