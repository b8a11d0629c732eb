from contextlib import closing

import pytest
import time_machine

from tests.released.people import People
from tests.released.support import WRITTEN_AT, Home, stand_ins


@pytest.fixture(autouse=True)
def clock():
    """It is the moment at which the released home was written, here and in every command."""
    with time_machine.travel(WRITTEN_AT) as traveller:
        yield traveller


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def sandbox():
    with stand_ins(0) as sandbox:
        yield sandbox


@pytest.fixture
def people(sandbox):
    people = People(sandbox)
    with closing(people.http):
        yield people
