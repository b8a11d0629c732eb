import shutil
from contextlib import closing

import pytest

from tests.bot.recovery.commands import earmark
from tests.support.office import Office


@pytest.fixture
def backup(tmp_path):
    def make(office):
        earmark(office.home.folder, "backup", tmp_path / "kept.backup")
        return tmp_path / "kept.backup"

    return make


@pytest.fixture
def restored(open_office, tmp_path):
    """Loses an office, and opens another from the backup, with only the keys and secrets kept."""
    opened = []

    def restore(lost, file, database_url=None, *options):
        lost.close()
        folder = tmp_path / "fresh"
        folder.mkdir()
        secrets = lost.home.secrets_file.read_text()
        secrets += f"EARMARK_DATABASE_URL={database_url or ''}\n"
        (folder / ".env").write_text(secrets)
        keys = shutil.copytree(lost.home.keys_folder, tmp_path / "safe")
        earmark(folder, "restore", file, "--keys", keys, *options)
        opened.append(office := Office(lost.sandbox, folder))
        office.settings = lost.settings
        office.open().jobs.run()
        return office

    yield restore
    for one in opened:
        with closing(one), closing(one.http):
            assert one.findings() == []
