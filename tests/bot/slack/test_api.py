"""Ways in which Slack's own behaviour could double a message or misdirect a reader."""

from bot.slack import api
from bot.slack.views import blocks
from tests.support.office import PENS


def test_a_link_keeps_its_query_and_cannot_leave_its_brackets():
    url = "https://shop.example/?id=7&name=a+b&x=%20|<!here>"
    shown = "<https://shop.example/?id=7&amp;name=a+b&amp;x=%20%7C%3C!here%3E|Pens>"
    assert blocks.link(url, "Pens") == shown


def test_a_lost_post_is_found_past_the_first_page_of_its_thread(office, monkeypatch):
    monkeypatch.setattr(api, "LOOK_BACK_MESSAGES", 1)
    office.fault("slack_lost_post")
    office.say(PENS)
    office.wait(2)
    assert len(office.cards()) == 1


def test_a_message_that_is_edited_long_after_is_not_carried_out_again(office):
    ts = office.say("help")
    office.wait(8 * 24 * 3600)
    office.post("edit", user="UREQUESTER", ts=ts, text=f"<@UEARMARK> {PENS}")
    assert office.purchases() == []
