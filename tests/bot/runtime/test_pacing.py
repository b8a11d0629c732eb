"""Rate limits, as two replicas on one database meet them. Sleeping only moves the clock."""

import time
from contextlib import closing
from email.utils import formatdate

import httpx
import pytest
import time_machine

from bot.home.schema import migrate
from bot.runtime.jobs import TryLater
from bot.runtime.pacing import RateLimit
from bot.slack.limits import SlackLimits
from commerce.merchant import MerchantUnavailable
from commerce.merchants.zinc.api import ZincApi
from ledger.journal.database import Database

START = 1_800_000_000


@pytest.fixture
def clock(monkeypatch):
    with time_machine.travel(START, tick=False) as traveller:
        monkeypatch.setattr(time, "sleep", traveller.shift)
        yield traveller


@pytest.fixture
def database(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'earmark.db'}")) as opened:
        migrate(opened)
        yield opened


def test_two_replicas_share_one_allowance(database_url, request):
    with closing(Database(database_url)) as one, closing(Database(database_url)) as other:
        migrate(one)
        request.getfixturevalue("clock")
        limits, went = [RateLimit(each, "zinc:", 3, 2, 5) for each in (one, other)], []
        for limit in limits * 4:
            assert limit.take_turn() == 0
            went.append(time.time() - START)
        assert went == [0, 0, 0, 2, 2, 2, 4, 4]
        limits[0].hold(60)
        assert limits[1].take_turn() == 60


def test_a_clock_that_is_set_back_leaves_no_wait(database, clock):
    limit = RateLimit(database, "zinc:", 1, 1, 5)
    limit.take_turn()
    clock.shift(-86_400)
    assert (limit.take_turn(), time.time()) == (0, START - 86_400)


def test_a_crowded_channel_holds_up_neither_other_channels_nor_other_methods(database, clock):
    limits = SlackLimits(database, 100)
    limits.hold("chat_postMessage", "CCROWDED", 30)
    limits.take_turn("chat_postMessage", "CQUIET")
    limits.take_turn("chat_update", "CCROWDED")
    with pytest.raises(TryLater) as holdup:
        limits.take_turn("chat_postMessage", "CCROWDED")
    assert (holdup.value.seconds, time.time()) == (30, START)


@pytest.mark.parametrize("retry_after", ["120", "120.0", formatdate(START + 120, usegmt=True)])
def test_no_replica_calls_zinc_before_its_retry_after(database, clock, monkeypatch, retry_after):
    calls = []

    def answer(*_, **__):
        calls.append(time.time() - START)
        return httpx.Response(200 if calls[1:] else 429, headers={"Retry-After": retry_after})

    monkeypatch.setattr(httpx.Client, "request", answer)
    limit = RateLimit(database, "zinc:", 9, 1, 5)
    told, other = (ZincApi("http://127.0.0.1", "zn_test_key", 1, limit) for _ in range(2))
    for send in (told.send, other.send, told.send_once):
        with pytest.raises(MerchantUnavailable):
            send("GET", "/search")
    clock.shift(120)
    assert other.send("GET", "/search").is_success
    assert calls == [0, 120]
