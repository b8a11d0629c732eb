import re
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest

from bot.home.folder import Home, HomeError, as_toml, checked, variable
from bot.home.settings import STATES, Secrets, Section, Settings
from commerce.address import Address
from tests.support.settings import LEAST, OFFICE


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in Secrets.model_fields:
        monkeypatch.delenv(variable(name), raising=False)
    home = Home(tmp_path / "home")
    home.write(LEAST, {})
    return home


def read(**changes):
    return checked(LEAST | changes, "earmark.toml")


def refusal(**changes):
    with pytest.raises(HomeError) as raised:
        read(**changes)
    return str(raised.value)


@pytest.mark.parametrize(
    "typed",
    [
        ["U024BE7LH", "WABC"],
        [" u024be7lh ", "@WABC", "U024BE7LH"],
        ["<@U024BE7LH|some one>", "https://example.slack.com/team/WABC"],
        "U024BE7LH,WABC,",
        "@U024BE7LH and @WABC",
        "<@U024BE7LH|one, some>; <@WABC>",
        '["U024BE7LH", "WABC"]',
        "\u200bU024BE7LH，\u00a0WABC",
    ],
)
def test_people_are_read_however_they_are_listed(typed):
    assert read(policy={"approvers": typed}).policy.approvers == ("U024BE7LH", "WABC")


@pytest.mark.parametrize("typed", ["@ursula", "William", "C024BE7LH", "U1@example.com"])
def test_a_name_is_never_taken_for_a_member_id(typed):
    assert f"policy.approvers #2: {typed!r} is not a member id" in refusal(
        policy={"approvers": ["UFIRST", typed]}
    )


def test_a_channel_is_its_id_mention_or_link_but_not_its_name():
    for typed in ("C024BE7LH", "<#C024BE7LH|money>", "https://a.slack.com/archives/C024BE7LH"):
        assert read(finance={"channel": typed}).finance.channel == "C024BE7LH"
    assert read(finance={"channel": " "}).finance.channel is None
    assert "not a channel id" in refusal(finance={"channel": "#general"})


@pytest.mark.parametrize(
    ("typed", "dollars"),
    [(50, "50"), (49.99, "49.99"), ("$50", "50"), ("US$ 1,250.50", "1250.5"), ("50 usd", "50")],
)
def test_dollars_are_read_with_their_sign_and_commas(typed, dollars):
    assert read(policy={"self_approve_up_to": typed}).policy.self_approve_up_to == Decimal(dollars)


@pytest.mark.parametrize("typed", ["1.000", "50,00", "0,500", "€50", "-5", "1e3", "nan", True, ""])
def test_an_amount_that_could_be_misread_is_refused(typed):
    assert "amount of US dollars" in refusal(policy={"self_approve_up_to": typed})


def test_a_thousand_written_with_a_point_is_not_one_dollar(home):
    text = home.settings_file.read_text()
    home.settings_file.write_text(text.replace("[policy]", "[policy]\nself_approve_up_to = 1.000"))
    with pytest.raises(HomeError, match="amount of US dollars"):
        home.settings()


@pytest.mark.parametrize(
    ("typed", "zone"),
    [
        ("AMERICA/NEW_YORK", "America/New_York"),
        (" america/los angeles", "America/Los_Angeles"),
        ("new york", "America/New_York"),
        ("Pacific Time", "US/Pacific"),
        ("utc", "UTC"),
    ],
)
def test_a_time_zone_is_read_in_any_case(typed, zone):
    assert read(time_zone=typed).time_zone.key == zone


@pytest.mark.parametrize("typed", ["EST", "PST", "GMT+5", "America", ""])
def test_a_time_zone_that_would_be_wrong_for_half_the_year_is_refused(typed):
    assert "America/New_York" in refusal(time_zone=typed)


@pytest.mark.parametrize(
    ("field", "typed", "clean"),
    [
        ("state", "new  hampshire", "NH"),
        ("state", "n.y.", "NY"),
        ("state", "Washington, D.C.", "DC"),
        ("state", "Washington", "WA"),
        ("postal_code", 94607, "94607"),
        ("postal_code", "02134 1234", "02134-1234"),
        ("phone", "+1 (617) 555-0142", "6175550142"),
    ],
)
def test_an_address_is_put_in_the_merchants_form(field, typed, clean):
    assert getattr(read(offices=[OFFICE | {field: typed}]).offices[0], field) == clean


def test_every_state_and_territory_is_known():
    assert len(STATES) == len(set(STATES.values())) == 50 + 1 + 5


@pytest.mark.parametrize(
    ("field", "typed"),
    [("state", "Narnia"), ("postal_code", 2134), ("phone", "555-0142"), ("line1", "x" * 61)],
)
def test_a_bad_address_is_refused_without_being_repeated(field, typed):
    message = refusal(offices=[OFFICE | {field: typed}])
    assert "offices #1" in message and field in message
    assert not re.search(rf"\b{typed}\b", message)


def test_every_mistake_is_named_at_once_and_a_stray_secret_is_not_shown():
    token = "xoxb-1234567890-abcdefghijklmnop"
    message = refusal(mode="prod", policy={"aprovers": [], "approvers": [token]})
    assert "mode:" in message and "policy.aprovers: no such setting" in message
    assert "policy.approvers #1" in message and token not in message


def test_credentials_travel_only_over_tls_or_on_this_machine():
    assert "https://" in refusal(zinc={"url": "http://zinc.example"})
    assert read(zinc={"url": "http://127.0.0.1:1/zinc"}).zinc.url == "http://127.0.0.1:1/zinc"


def test_sandbox_mode_cannot_point_at_real_money():
    assert "must be on this machine" in refusal(mode="sandbox")


def test_what_is_written_reads_back_the_same(home):
    second = OFFICE | {"label": 'The "B" wing \\ 北楼', "line2": "#4"}
    given = LEAST | {
        "offices": [OFFICE, second],
        "policy": {"approvers": ["UA1", "UB2"], "self_approve_up_to": Decimal("49.99")},
        "slack": {"socket_mode": False},
    }
    home.write(given, {})
    assert home.settings() == checked(given, "")


def test_each_commented_out_setting_is_its_default():
    uncommented, count = re.subn(r"(?m)^# (\w+ = )", r"\1", as_toml(LEAST))
    assert count > 15
    assert checked(tomllib.loads(uncommented), "") == read()


def test_files_saved_on_windows_are_read(home):
    before = home.settings()
    text = home.settings_file.read_text()
    home.settings_file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    home.secrets_file.write_text("EARMARK_ZINC_API_KEY = “zn_1” \r\n", encoding="utf-8-sig")
    assert home.settings() == before
    assert home.secrets().zinc_api_key.get_secret_value() == "zn_1"


@pytest.mark.parametrize("line", ["postal_code = 02134", "mode = “test”", 'mode =\u00a0"test"'])
def test_a_line_that_is_not_toml_is_given_by_number_with_the_usual_causes(home, line):
    home.settings_file.write_text(f"\n{line}\n", encoding="utf-8")
    with pytest.raises(HomeError, match=r"line 2.*\n.*curly quotes, a no-break space"):
        home.settings()


def test_the_environment_comes_before_the_file(home, monkeypatch):
    home.write(LEAST, {"zinc_api_key": "zn_file", "slack_bot_token": "xoxb-file"})
    monkeypatch.setenv("EARMARK_ZINC_API_KEY", "zn_environment")
    assert home.secrets().zinc_api_key.get_secret_value() == "zn_environment"
    assert home.secrets().slack_bot_token.get_secret_value() == "xoxb-file"


@pytest.mark.parametrize(
    "line", ["EARMARK_ZINC_API_KEY=zn_ hunter2", "EARMARK_DATABASE_URL=mysql://a:hunter2@b/c"]
)
def test_a_malformed_secret_is_named_but_not_shown(home, line):
    home.secrets_file.write_text(line)
    with pytest.raises(HomeError, match=line.partition("=")[0]) as raised:
        home.secrets()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(("section", "page"), [("policy", "policy.md"), ("stripe", "issuing.md")])
def test_a_section_with_its_own_page_is_listed_there(section, page):
    manual = (Path(__file__).parents[3] / "docs" / page).read_text()
    names = type(Settings.model_fields[section].default).model_fields
    assert [name for name in names if not re.search(rf"[`.]{name}[`\]]", manual)] == []


def test_the_manual_lists_every_setting_and_secret():
    manual = (Path(__file__).parents[3] / "docs" / "configuration.md").read_text()
    names = [*map(variable, Secrets.model_fields), *Address.model_fields]
    for name, field in Settings.model_fields.items():
        if name in ("policy", "stripe"):
            names.append(f"[{name}]")
        elif isinstance(field.default, Section):
            names += [f"{name}.{each}" for each in type(field.default).model_fields]
        else:
            names.append(name)
    assert [name for name in names if f"`{name}`" not in manual] == []
