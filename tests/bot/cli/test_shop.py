"""`earmark shop`, without a browser."""

import json

import pytest
from typer.testing import CliRunner

from bot.cli import app
from bot.home.folder import Home, HomeError

HERE = "http://127.0.0.1:1/"
OFFICE = {
    "label": "HQ", "first_name": "Front", "last_name": "Desk", "line1": "1 Main St",
    "city": "Portland", "state": "OR", "postal_code": "97201", "phone": "5036203918",
}  # fmt: skip


@pytest.fixture
def shop(tmp_path):
    def run(*arguments, mode="test"):
        local = {"link": {"api_url": HERE, "login_url": HERE}, "zinc": {"url": HERE}}
        settings = {"mode": mode, "time_zone": "UTC", "offices": [OFFICE]}
        Home(tmp_path / mode).write(settings | local, {})
        return CliRunner().invoke(app, ["shop", *map(str, arguments), "--home", tmp_path / mode])

    return run


def listed(shop):
    return json.loads(shop("list", "--format", "json").stdout)["shops"]


@pytest.mark.parametrize(
    "url", ["https://www.paperco.example/", " paperco.example ", "PaperCo.example"]
)
def test_a_shop_is_listed_by_its_url_however_it_is_typed(shop, url):
    assert shop("add", url, "--payment-host", "https://pay.example/v3").exit_code == 0
    [one] = listed(shop)
    assert (one["name"], one["payment_hosts"], one["has_login"]) == (
        "paperco",
        ["pay.example"],
        False,
    )
    assert sorted(one["hosts"]) == ["paperco.example", "www.paperco.example"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["http://paperco.example"], "https"),
        (["https://me:secret@paperco.example"], "login"),
        (["paperco.example", "--name", "../keys"], "name"),
        (["paperco.example", "--host", "*.example"], "one host"),
        (["paperco.example", "--currency", "dollars"], "ISO"),
        (["paperco.example", "--office", "Mars"], "HQ"),
    ],
)
def test_a_bad_listing_names_its_cause(shop, arguments, cause):
    done = shop("add", *arguments)
    assert done.exit_code == 2 and cause in done.output and "secret" not in done.output
    assert listed(shop) == []


def test_a_listing_is_replaced_only_when_asked_and_can_be_removed(shop):
    shop("add", "paperco.example")
    assert shop("add", "paperco.example", "--pays", "link").exit_code == 1
    assert shop("add", "paperco.example", "--pays", "LINK", "--replace").exit_code == 0
    assert [one["pays"] for one in listed(shop)] == ["link"]
    assert shop("remove", "PaperCo").exit_code == 0 and listed(shop) == []


def test_a_sandbox_home_lists_no_real_shop(shop):
    assert shop("add", "paperco.example", mode="sandbox").exit_code == 1


def test_a_moved_login_is_private_and_holds_only_that_shops_cookies(shop, tmp_path):
    shop("add", "paperco.example")
    cookies = [{"name": "id", "domain": domain} for domain in (".paperco.example", "co.example")]
    (moved := tmp_path / "moved.json").write_text(json.dumps({"cookies": cookies}))
    assert shop("login", "paperco", "--from", moved).exit_code == 0
    kept = tmp_path / "test" / "shops" / "paperco" / "login.json"
    assert json.loads(kept.read_text())["cookies"] == cookies[:1]
    assert kept.stat().st_mode & 0o077 == 0

    for text in ("not json", json.dumps({"cookies": cookies[1:]})):
        moved.write_text(text)
        assert isinstance(shop("login", "paperco", "--from", moved).exception, HomeError)
    assert json.loads(kept.read_text())["cookies"] == cookies[:1]


@pytest.mark.parametrize("text", ["hello there", "pens " * 1000])
def test_a_quote_of_nothing_opens_no_browser(shop, text):
    done = shop("quote", HERE, text)
    assert done.exit_code == 1 and "the request" in done.stderr
