"""A slice of benchmarks/simulation.py. A failure here replays there with its seed and size."""

import pytest

from tests.simulation.planted import BUGS
from tests.simulation.storm import Rates
from tests.simulation.world import simulate


def test_every_promise_holds_through_a_storm():
    result = simulate(seed=1, purchases=14)
    assert result.violations == []
    assert any(ending == "settled" for _, ending in result.endings)
    assert any(fault.startswith("crash") for fault in result.faults)


def test_one_seed_gives_one_history():
    first, again, other = simulate(5, 2), simulate(5, 2), simulate(6, 1)
    assert (first.history, first.digest) == (again.history, again.digest)
    assert first.digest != other.digest


@pytest.mark.parametrize(
    ("bug", "rates", "rule"),
    [
        ("no-budget-check", Rates(), "budget overdrawn"),
        ("silence-means-no", Rates(bad_calls=0.04), "ended, though the order stands"),
        ("cancel-after-send", Rates(clicks=0.015), "taken back after it was paid"),
    ],
)
def test_a_planted_bug_is_found(bug, rates, rule):
    # Any change to the product shifts every history, so no one seed can be relied on.
    with BUGS[bug]():
        worlds = (simulate(seed, 3, rates) for seed in range(60))
        assert any(one.rule == rule for world in worlds for one in world.violations)
