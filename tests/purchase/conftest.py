import time

import pytest
import time_machine

from bot.logs import configure_logs
from sandbox.server import Sandbox
from sandbox.world import Clock
from tests.purchase.office import Office


@pytest.fixture
def open_office(tmp_path, capsys):
    """Opens an office. Whatever the test does, no secret may leak and the ledger must verify."""
    configure_logs()
    with time_machine.travel(time.time(), tick=True) as traveller:
        sandbox = Sandbox(clock=Clock(traveller.shift))
        sandbox.start()
        opened = []

        def open_one(database_url=None, **settings):
            opened.append(Office(sandbox, tmp_path / "home", database_url))
            return opened[-1].open(**settings)

        try:
            yield open_one
            logs = capsys.readouterr().err
            for office in opened:
                assert office.leaks(logs) == []
                assert office.tampered or not office.findings()
                assert office.tampered or "level=error" not in logs, logs
        finally:
            for office in opened:
                office.close()
                office.http.close()
            sandbox.stop()


@pytest.fixture
def office(open_office):
    return open_office()
