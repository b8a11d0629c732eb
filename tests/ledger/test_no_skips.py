import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("ci", "exit_code"), [("", 0), ("true", 1)])
def test_a_skipped_test_fails_the_run_in_ci_only(tmp_path, ci, exit_code):
    (tmp_path / "test_one.py").write_text("import pytest\ndef test_one(): pytest.skip('lazy')\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.conftest", f"--rootdir={tmp_path}", tmp_path],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == exit_code, done.stdout
    assert ("Nothing may be skipped" in done.stdout) == bool(ci)
