import shutil

import pytest

from tests.support.ledger_office import open_office


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    with open_office(f"sqlite:///{folder / 'earmark.db'}", folder / "keys"):
        return folder / "earmark.db"


@pytest.fixture
def office(migrated, tmp_path):
    shutil.copy(migrated, tmp_path)
    with open_office(f"sqlite:///{tmp_path / 'earmark.db'}", tmp_path / "keys") as opened:
        yield opened
        assert getattr(opened, "tampered", False) or not opened.findings()
