"""Earmark as a user gets it: from a wheel, with the checkout out of reach."""

import json
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.processes import ENVIRONMENT, eventually, stand_ins

CHECKOUT = Path(__file__).parents[3]
PACKAGES = ("bot", "commerce", "ledger", "payments", "sandbox")
REQUEST = "office supplies budget is $25 max, get me a box of blue ballpoint pens"


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder, *options):
    build = (sys.executable, "-m", "build", "--no-isolation", "--outdir", folder)
    run(*build, *options, CHECKOUT, folder=folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


def files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("wheel"), "--wheel")


def install(wheel, folder):
    """Into a new environment that borrows this one's libraries. Returns its folder of programs."""
    venv.create(folder, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin" / "python")
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel, folder=folder)
    (site_packages,) = folder.glob("lib/*/site-packages")
    # Python reads no .pth files in a folder added this way, so the editable checkout stays out.
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


def buy_the_pens(earmark, home):
    def act(name, **body):
        return http.post(f"/sandbox/{name}", json={"user": "UREQUESTER", **body})

    def card_is_shown():
        messages = http.get("/sandbox/messages").json()["messages"]
        return [each for each in messages if '"action_id": "approve"' in json.dumps(each)]

    def wallet_approves():
        return act("wallet", action="approve").is_success

    def refund_is_booked():
        entries = http.get("/sandbox/ledger").json()["entries"]
        return any(entry["type"] == "refund.confirmed" for entry in entries)

    with stand_ins("demo", home, earmark) as http:
        act("say", text=REQUEST).raise_for_status()
        (card,) = eventually(card_is_shown)
        act("click", ts=card["ts"], action_id="approve").raise_for_status()
        eventually(wallet_approves)
        eventually(refund_is_booked)
        (charge,) = http.get("/sandbox/world").json()["charges"]
    assert (charge["amount"], charge["refunded"]) == (2300, 82)

    report = run(earmark, "ledger", "report", "--format", "json", "--home", home, folder=home)
    (purchase,) = json.loads(report)["purchases"]
    figures = [purchase[name] for name in ("authorized", "spent", "refund_due", "refunded")]
    assert figures == [2300, 2218, 0, 82]
    run(earmark, "ledger", "verify", "--home", home, folder=home)


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(wheel):
    def source(folder, packed_as):
        found = (path for path in (CHECKOUT / folder).rglob("*") if path.is_file())
        kept = (path for path in found if "__pycache__" not in path.parts and path.name[0] != ".")
        return {f"{packed_as}/{path.relative_to(CHECKOUT / folder)}" for path in kept}

    expected = source("alembic", "bot/migrations").union(*map(source, PACKAGES, PACKAGES))
    assert {name for name in files(wheel) if "/." not in name} == expected


def test_a_wheel_built_from_the_sdist_is_the_same(wheel, tmp_path):
    assert files(build(tmp_path)) == files(wheel)


def test_the_installed_demo_buys_the_pens_and_proves_it(wheel, tmp_path):
    programs = install(wheel, tmp_path / "environment")
    locate = f"for name in {PACKAGES}: print(__import__(name).__file__)"
    loaded = run(programs / "python", "-c", locate, folder=tmp_path).splitlines()
    assert [Path(each).is_relative_to(programs.parent) for each in loaded] == [True] * len(PACKAGES)
    buy_the_pens(programs / "earmark", tmp_path / "home")
