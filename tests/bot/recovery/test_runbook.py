import re
from pathlib import Path

from bot.messages import catalogue
from ledger.reporting.wording import EXCEPTIONS

RUNBOOK = Path(__file__).parents[3] / "docs" / "runbook.md"


def test_each_kind_of_exception_has_a_section_and_a_next_step():
    sections = re.findall(r"^### `(\w+)`$", RUNBOOK.read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(sections) == sorted(EXCEPTIONS)
    for prefix in ("exception.", "next_step."):
        said = {key.removeprefix(prefix) for key in catalogue("en") if key.startswith(prefix)}
        assert said - {"other"} == set(EXCEPTIONS)
