"""A policy from TOML, and a purchase to judge by it."""

import tomllib
from decimal import Decimal

from bot.home.settings import PolicySettings
from bot.policy import Facts, decide

GROUPS = {"SFINANCE": ["UF1", "UF2", "UASKER"], "SEMPTY": []}


def policy(*rules, **settings):
    """Each rule is the inside of an inline table, and is named by its place."""
    tables = ", ".join(f'{{name = "{n}", {rule}}}' for n, rule in enumerate(rules, start=1))
    given = {"self_approve_up_to": 50, "approvers": ["UBOSS"]} | settings
    return PolicySettings(**given, **tomllib.loads(f"rules = [{tables}]", parse_float=Decimal))


def facts(**changes):
    fields = {"requester": "UASKER", "ceiling": 100_00, "currency": "USD", "merchant": "amazon"}
    fields |= {"category": "furniture", "rail": "link", "budget": "Ops", "budget_owner": "UOWNER"}
    return Facts(**fields | changes)


def verdict(rules, **changes):
    return decide(rules, facts(**changes), GROUPS)


def asked(rules, **changes):
    """The principals of each step after the requester's, as "stage:people"."""
    first, *steps = verdict(rules, **changes).steps
    assert (first.stage, first.any_of) == (0, (facts(**changes).requester,))
    return [f"{step.stage}:{' '.join(step.asked_first)}" for step in steps]
