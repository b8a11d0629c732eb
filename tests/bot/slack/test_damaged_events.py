import html
import re

from bot.purchase.cart.request import LARGEST_QUANTITY
from bot.slack.incoming import plain_text
from bot.slack.orders.forms import read_quantities, read_resolution
from bot.slack.views.address import read_form
from bot.slack.views.forms import LARGEST_CEILING, Invalid, read_edit
from bot.slack.views.renderer import LONGEST_VALUE, clip, escape
from tests.support.damage import read_all, texts

MESSAGES = [
    "<@UEARMARK> buy <https://shop.example/p?a=1&amp;b=2|these> for <#C024BE7LH|office> &lt; $5",
    "<!channel> *pens* & `ink` ~now~ <mailto:a@example.com|a@example.com> 🖊️ 蓝色圆珠笔",
]
HOME = {
    "first_name": "Pat",
    "last_name": "Example",
    "line1": "1 Example Way",
    "city": "Salem",
    "state": "oregon",
    "postal_code": "97301-1234",
    "phone": "+1 (503) 217-4410",
}


def filled_in(answers, rounds):
    """The form with each field in turn damaged. Slack sends only text, under the form's names."""
    return [answers | {name: text} for name in answers for text in texts([answers[name]], rounds)]


def test_any_message_unwraps_to_text_that_is_no_longer():
    for sent, text in read_all(plain_text, texts(MESSAGES, 1500), ()):
        assert len(text) <= len(sent)


def test_typed_signs_come_back_from_slacks_escapes():
    for typed in texts(["pens < $5 & ink > 2 &amp; <b>"], 500):
        assert plain_text(html.escape(typed, quote=False)).split() == typed.split()


def test_no_text_from_outside_becomes_markup_or_passes_a_limit():
    for text in texts(MESSAGES, 1000):
        shown = escape(text)
        assert not re.search(r"[<>*`~\n]|&(?!amp;|lt;|gt;)", shown)
        assert len(html.unescape(shown)) <= LONGEST_VALUE
        assert len(clip(text, 40).encode("utf-16-le")) <= 80


def test_the_edit_form_refuses_or_keeps_within_its_limits():
    answers = {"quantity": "2", "query": "pens", "quantity_2": "0", "ceiling": "25.50"}
    for _, edit in read_all(lambda one: read_edit(one, "USD"), filled_in(answers, 400), Invalid):
        assert [0 <= line.quantity <= LARGEST_QUANTITY for line in edit.lines] == [True, True]
        assert edit.ceiling is None or 0 < edit.ceiling <= LARGEST_CEILING * 100


def test_the_address_form_refuses_or_gives_one_that_zinc_takes():
    for _, address in read_all(read_form, filled_in(HOME, 150), Invalid):
        tidy = f"{address.state} {address.postal_code} {address.phone}"
        assert re.fullmatch(r"[A-Z]{2} [0-9]{5}(-[0-9]{4})? [0-9]{10}", tidy)


def test_the_return_and_resolution_forms_refuse_or_keep_within_their_limits():
    for _, counts in read_all(read_quantities, filled_in({"count_0_of_3": "2"}, 500), Invalid):
        assert 0 < counts[0] <= 3
    answers = {"reason": "found it", "total": "$1,021.18"}
    for _, resolution in read_all(read_resolution, filled_in(answers, 300), Invalid):
        assert resolution.total is None or resolution.total * 100 % 1 == 0 <= resolution.total
