import tomllib
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from bot.home.folder import Home, HomeError, as_toml, checked
from bot.policy import categorize, expires_at, version
from bot.policy.settings import PolicySettings, Rule
from tests.bot.policy.purchases import policy
from tests.support.settings import LEAST

RULE = '[[policy.rules]]\nname = "fine"\nallow = true\n\n[[policy.rules]]'
NAMED = f'{RULE}\nname = "second"\n'
MANUAL = Path(__file__).parents[3] / "docs" / "policy.md"


def refusal(tmp_path, text, newline="\n"):
    """The one problem, which must be on the line marked with a comment."""
    (tmp_path / "earmark.toml").write_text(text, encoding="utf-8", newline=newline)
    with pytest.raises(HomeError) as raised:
        Home(tmp_path).settings()
    _, problem = str(raised.value).splitlines()
    assert problem.startswith(f"  line {text[: text.index('# here')].count(chr(10)) + 1}, ")
    return problem


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("window_days = -1 # here", "policy.window_days"),
        ('approvers = [\n"UA1",\n# a comment\n"bob", # here\n"UB2",\n]', "not a member id"),
        ('company_rail = "link" # here', "zinc_balance"),
        ('holidays = [2030-01-01,\n"01/02/2030"] # here', "year first"),
        ("escalate_after_hours = 4 # here", "needs escalate_to"),
        ('[policy.delegates]\nUA1 = "UB2"\nbob = "UB2" # here', "delegates.bob: 'bob' is not"),
        ('[policy.delegates]\nUA1 = "UA1" # here', "own stand-in"),
        (f'{RULE} # here\nname = "second"', "exactly one of"),
        (f'{RULE} # here\nname = "second"\nallow = true\nblock = "No."', "exactly one of"),
        (f"{RULE} # here\nallow = true", "rules #2.name"),
        (f'{RULE}\nname = "FINE" # here\nallow = true', "an earlier rule"),
        (NAMED + "allow = false # here", "rules #2.allow"),
        (NAMED + 'block = """\nNo.\nabov = 1"""\nabov = 5 # here', "no such setting"),
        (NAMED + "allow = true\nabove = 1.000 # here", "write 1000 or 1"),
        (NAMED + 'allow = true\nabove = "€5" # here', "not in USD"),
        (NAMED + 'allow = true\ncurrency = "JPY"\nup_to = 5.5 # here', "more decimals"),
        (NAMED + 'allow = true\nup_to = 5\ncurrency = "XYZ" # here', "not a currency"),
        (NAMED + "allow = true\nabove = 5\nup_to = 5 # here", "never matches"),
        (NAMED + 'allow = true\ncategory = "furnitur" # here', "would never match"),
        (NAMED + "allow = true\nmerchant = [] # here", "at least 1"),
        (NAMED + 'allow = true\nrail = "card" # here', "issuing"),
        (NAMED + 'approvers = ["UA1"] # here', "a stage is either"),
        (NAMED + 'approvers = [{any = ["UA1"], all = ["UB2"]}] # here', "a stage is either"),
        (
            NAMED + 'approvers = [\n{any = ["UA1"]},\n{all = [\n"UB2",\n"@sales", # here\n]}]',
            "group",
        ),
    ],
)
def test_a_bad_policy_is_refused_with_its_line(tmp_path, section, cause, newline):
    text = as_toml(LEAST).replace("[policy]\n", f"[policy]\n{section}\n")
    assert cause in refusal(tmp_path, text, newline)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('mode = "test"', 'mode = "sandbox"'),
        ('postal_code = "02134"', 'postal_code = "2134"'),
        ("# port = 3000", 'port = "many"'),
        ("[jobs]", "[job]"),
    ],
)
def test_any_other_bad_setting_is_refused_with_its_line(tmp_path, good, bad):
    assert refusal(tmp_path, as_toml(LEAST).replace(good, f"{bad} # here"))


def test_a_whole_policy_is_written_and_reads_back_the_same(tmp_path):
    stages = [{"any": ["owner"]}, {"all": ["SFINANCE", "UA1"]}]
    rules = [
        {"name": 'The "large" ones', "approvers": stages, "above": Decimal("999.99")},
        {"name": "书", "category": ["书籍"], "block": "No.\nAsk first."},
        {"name": "short", "approvers": [{"any": "UA1"}]},
    ]
    section = {"rules": rules, "delegates": {"UA1": "UB2"}, "categories": {"书籍": ["book"]}}
    given = LEAST | {"policy": section | {"holidays": [date(2030, 1, 1)], "window_days": 0}}
    Home(tmp_path).write(given, {})
    assert Home(tmp_path).settings() == checked(given, "")
    assert Home(tmp_path).settings().policy.rules[0].above == 999_99


def test_the_manual_has_every_setting_and_its_example_is_valid():
    manual = MANUAL.read_text()
    names = [*PolicySettings.model_fields, *Rule.model_fields]
    assert [name for name in names if f"`{name}`" not in manual] == []
    example = tomllib.loads(manual.split("```toml")[1].split("```")[0])
    assert checked(LEAST | example, "").policy.rules


def test_the_version_follows_the_meaning_and_not_the_spelling():
    same = policy('above = "$1,000.00", allow = true', self_approve_up_to="50.00", window_days=7)
    assert version(same) == version(policy("allow = true, above = 1000"))
    others = [same, policy("allow = true, above = 1001"), policy(), policy(holidays="2030-01-01")]
    assert len(set(map(version, others))) == len(others)


@pytest.mark.parametrize(
    ("start", "days", "end"),
    [
        ("2030-01-04 15:00", None, "2030-01-05 15:00"),
        ("2030-01-04 23:00", 1, "2030-01-07 23:00"),
        ("2030-01-06 01:00", 1, "2030-01-08 00:00"),
        ("2030-01-18 15:00", 2, "2030-01-23 15:00"),
        ("2030-03-08 15:00", 1, "2030-03-11 15:00"),
        ("2030-03-09 15:00", None, "2030-03-10 16:00"),
    ],
)
def test_expiry_passes_over_weekends_and_holidays_on_the_offices_clock(start, days, end):
    zone = ZoneInfo("America/New_York")
    start, end = (datetime.fromisoformat(at).replace(tzinfo=zone) for at in (start, end))
    rules = policy(expiry_working_days=days, holidays=["2030-01-21"])
    assert expires_at(rules, start, zone) == end


@pytest.mark.parametrize(
    ("words", "category"),
    [
        ("a box of blue ballpoint PENS", "office supplies"),
        (["an office", "chair"], "furniture"),
        ("a ream of printer paper", "office supplies"),
        ("a laser printer", "electronics"),
        ("两把办公椅", "furniture"),
        ("一台笔记本电脑", "electronics"),
        ("买2个monitor给新同事", "electronics"),
        ("an expensive tablet for the team", None),
        ("", None),
    ],
)
def test_a_category_comes_from_whole_words_in_either_language(words, category):
    assert categorize(policy(), words) == category


def test_a_companys_own_categories_replace_the_built_in_ones():
    rules = policy(categories={"Power": "battery, power bank", "c++": []})
    found = [categorize(rules, words) for words in ("AA batteries", "a C++ book", "a chair")]
    assert found == ["Power", "c++", None]
