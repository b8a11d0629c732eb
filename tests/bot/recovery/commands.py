"""Running `earmark` inside the test's process."""

import json

from typer.testing import CliRunner

from bot.cli import app
from bot.home.folder import Home, HomeError

OFFICE = {
    "label": "Main office",
    "first_name": "Front",
    "last_name": "Desk",
    "line1": "1 Example Way",
    "city": "Salem",
    "state": "OR",
    "postal_code": "97301",
    "phone": "5032174410",
}


def small_home(folder, secrets, **settings):
    base = {"mode": "sandbox", "time_zone": "UTC", "offices": [OFFICE]}
    # Nothing here calls them.
    unused = "http://127.0.0.1/unused"
    base |= {"link": {"api_url": unused, "login_url": unused}, "zinc": {"url": unused}}
    Home(folder).write(base | {"finance": {"members": ["UFINANCE"]}} | settings, secrets)
    return Home(folder)


def run(home, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--home", str(home)])


def earmark(home, *arguments):
    result = run(home, *arguments)
    assert result.exit_code == 0, result.exc_info and result.exception
    return " ".join(result.stdout.split())


def refusal(home, *arguments):
    result = run(home, *arguments)
    assert isinstance(result.exception, HomeError), (result.output, result.exception)
    return str(result.exception)


def reconciled(home, *arguments):
    result = run(home, "ledger", "reconcile", "--format", "json", *arguments)
    assert result.stdout, result.exception
    found = json.loads(result.stdout)
    assert result.exit_code == (0 if found["agrees"] else 1)
    return found


def open_exceptions(home):
    return json.loads(run(home, "exceptions", "--format", "json").stdout)["exceptions"]
