import pytest

from commerce.listing import Listing, Wish
from commerce.matching import rank
from sandbox.zinc.catalogue import PRODUCTS

# As a search returns them: no description, tags or delivery.
RESULTS = [
    Listing(
        merchant=product.retailer,
        product_id=product.id,
        url=product.url,
        title=product.title,
        price=product.price,
        currency="USD",
        rating=product.stars,
        reviews=product.reviews,
        available=product.available,
    )
    for product in PRODUCTS
]


@pytest.mark.parametrize("spend_limit", [None, 2500])
@pytest.mark.parametrize("query", ["blue ballpoint pens", "蓝色圆珠笔"])
def test_the_reference_pens_come_first(query, spend_limit):
    best = rank(Wish(query=query, spend_limit=spend_limit), RESULTS)[0]
    assert (best.listing.price, best.exact, best.pack_size) == (1499, True, 12)


def test_the_best_office_chair_is_a_chair_and_not_its_mat():
    best = rank(Wish(query="office chair"), RESULTS)[0]
    assert (best.listing.price, best.exact) == (18900, True)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("batteries", "AA Alkaline Batteries, 24 Pack"),
        ("AAA batteries", "AAA Alkaline Batteries, 24 Pack"),
        ("tape", "Invisible Office Tape"),
        ("staples", "Standard Staples"),
        ("订书机", "Desktop Stapler"),
        ("printer paper", "Letter Printer Paper, 8.5 x 11 in, 500 Sheets"),
        ("coffee beans", "Whole Bean Coffee"),
        ("wireless mouse", "Wireless Mouse"),
    ],
)
def test_an_everyday_request_gets_the_everyday_product(query, title):
    best = rank(Wish(query=query), RESULTS)[0]
    assert best.exact
    assert title in best.listing.title


@pytest.mark.parametrize(("query", "stranger"), [("trash bags", "Tea"), ("desk lamp", "Standing")])
def test_one_shared_word_does_not_make_an_alternative(query, stranger):
    assert not [one for one in rank(Wish(query=query), RESULTS) if stranger in one.listing.title]
