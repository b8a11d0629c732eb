import tomllib
from datetime import UTC, datetime

from bot import policy
from bot.home.folder import HomeError, checked
from bot.typed import person_id, plain
from tests.support.damage import read_all, texts, trees

SETTINGS = """
mode = "live"
time_zone = "Pacific"
retention_days = 90
[[offices]]
label = "Main"
first_name = "Front"
last_name = "Desk"
line1 = "1 Example Way"
city = "Salem"
state = "Oregon"
postal_code = "97301"
phone = "(503) 217-4410"
[finance]
members = "U024BE7LH, U0G9QF9C6"
channel = "C024BE7LH"
[zinc]
url = "https://zinc.example"
largest_fee = "$10.00"
[stripe]
cardholder = "ich_1"
api_url = "https://stripe.example"
descriptors = {shop = "SHOP"}
[jobs]
poll_seconds = 2
[policy]
self_approve_up_to = "$50"
approvers = ["U024BE7LH"]
expiry_working_days = 2
holidays = ["2030-12-25"]
remind_after_hours = 4
escalate_after_hours = 24
escalate_to = ["U0G9QF9C6"]
delegates = {U024BE7LH = "U061F7AUR"}
rules = [
  {name = "No auctions", merchant = "ebay", block = "Not from auctions."},
  {name = "Large", rail = "company", above = 1000, approvers = [{any = ["owner"]}]},
  {name = "Stationery", category = "office supplies", up_to = 100, allow = true},
]
"""
NOW = datetime(2030, 1, 4, tzinfo=UTC)


def test_damaged_settings_are_refused_by_name_or_can_be_used():
    def use(settings):
        found = checked(settings, "the settings")
        policy.version(found.policy)
        return policy.expires_at(found.policy, NOW, found.time_zone)

    for _, expires_at in read_all(use, trees(tomllib.loads(SETTINGS), 400), HomeError):
        assert expires_at > NOW


def test_a_member_id_is_read_only_from_text_that_holds_it():
    pasted = ["U024BE7LH", "<@U024BE7LH|pat>", "@u024be7lh", "https://x.example/team/U024BE7LH"]
    for typed, found in read_all(person_id, texts(pasted, 1500), ValueError):
        assert found.isascii() and found.isalnum()
        assert found in plain(typed).upper()
