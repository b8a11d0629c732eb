"""What all the stand-ins share: the people, the clock and the faults."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

TEAM = "TSANDBOX"
ORGANIZATION = "ESANDBOX"
CHANNEL = "CGENERAL"
FINANCE_CHANNEL = "CFINANCE"
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")


@dataclass
class Person:
    id: str
    name: str
    role: str
    team: str = TEAM
    guest: bool = False
    bot: bool = False
    deleted: bool = False
    time_zone: str = "America/Los_Angeles"
    # On Enterprise Grid, the organization's workspaces that they are in. `team` can then be any
    # of its workspaces, or the organization itself.
    grid_teams: tuple[str, ...] | None = None

    @property
    def outsider(self) -> bool:
        return TEAM not in ((self.team,) if self.grid_teams is None else self.grid_teams)


def default_people() -> dict[str, Person]:
    people = [
        Person("UREQUESTER", "Requester", "asks for things; wallet connected"),
        Person("UAPPROVER", "Approver", "approves above $50"),
        Person("UFINANCE", "Finance", "reads the ledger", time_zone="America/New_York"),
        Person("UBYSTANDER", "Bystander", "a colleague; no wallet yet"),
        Person("UGUEST", "Guest", "a guest account", guest=True),
        Person("UOUTSIDER", "Outsider", "from another workspace", team="TELSEWHERE"),
    ]
    return {person.id: person for person in people}


class Clock:
    """Business time. Signatures and sockets use real time instead."""

    def __init__(self, shift_process: Callable[[float], None] | None = None) -> None:
        self._offset_seconds = 0.0
        self._shift_process = shift_process

    def now(self) -> float:
        return time.time() + self._offset_seconds

    def advance(self, seconds: float) -> None:
        if self._shift_process:
            self._shift_process(seconds)
        else:
            self._offset_seconds += seconds


class Faults:
    """Ways to go wrong. Each stand-in declares its own, with a line for the demo's page."""

    def __init__(self) -> None:
        self.known: dict[str, str] = {}
        self.active: set[str] = set()

    def declare(self, **descriptions: str) -> None:
        self.known.update(descriptions)

    def switch(self, name: str, on: bool = True) -> None:
        """Raises KeyError for a fault that nobody declared."""
        if name not in self.known:
            raise KeyError(name)
        if on:
            self.active.add(name)
        else:
            self.active.discard(name)

    def __contains__(self, name: str) -> bool:
        return name in self.active

    def take(self, name: str) -> bool:
        """For a fault that happens once: true if it was on, and it is now off."""
        was_on = name in self.active
        self.active.discard(name)
        return was_on


@dataclass
class World:
    # Where the sandbox listens, without a trailing slash.
    url: str
    clock: Clock = field(default_factory=Clock)
    faults: Faults = field(default_factory=Faults)
    people: dict[str, Person] = field(default_factory=default_people)
    # Whether the workspace is part of an Enterprise Grid organization.
    grid: bool = False
    # Added to each call that the app makes, for benchmarks.
    latency_seconds: float = 0.0
