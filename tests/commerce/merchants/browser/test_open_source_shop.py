"""One real purchase on django-oscar, which the first run installs in ~/.cache/earmark."""

from benchmarks.shops.buying import Result, attempt
from benchmarks.shops.counters import counter


def test_two_boxes_of_pens_are_bought_on_a_shop_that_nobody_here_wrote():
    label = {"text": "24 blue ballpoint pens", "lines": {"Blue Ballpoint Pens, Box of 12": 2}}
    with counter("oscar") as oscar:
        assert attempt(oscar, label) == Result("right order")
        assert [order["total"] for order in oscar.orders()] == [16_40]
