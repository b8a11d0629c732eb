import pytest

from tests.support.ledger_office import open_office


@pytest.fixture
def office(database_url, tmp_path):
    with open_office(database_url, tmp_path / "keys") as opened:
        yield opened
