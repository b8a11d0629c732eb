"""Whatever the product can write into the journal has its plain sentence."""

import ast
import importlib
from pathlib import Path

from bot.messages import catalogue
from ledger.journal.entry_types import EntryType
from ledger.reporting import wording

ROOT = Path(__file__).parents[4]


def named_in_calls(function, position):
    """The strings that the product passes there, directly or through a module's constant."""
    found = set()
    for package in ("bot", "ledger", "payments"):
        for path in (ROOT / package).rglob("*.py"):
            source = path.read_text()
            for node in ast.walk(ast.parse(source if f"{function}(" in source else "")):
                if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(function):
                    name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
                    for argument in node.args[position : position + 1]:
                        found |= strings_in(argument, name.removesuffix(".__init__"))
    return found


def strings_in(node, module):
    match node:
        case ast.IfExp(body=first, orelse=second):
            return strings_in(first, module) | strings_in(second, module)
        case ast.Constant(value=str(text)):
            return {text}
        case ast.Name(id=name) if name.isupper():
            return {getattr(importlib.import_module(module), name)}
        case ast.Attribute(value=ast.Name(id=owner), attr=name) if name.isupper():
            return {getattr(getattr(importlib.import_module(module), owner), name)}
    return set()


def test_every_type_of_entry_has_a_sentence():
    types = named_in_calls("journal.append", 1)
    told = "".join(path.read_text() for path in Path(wording.__file__).parent.glob("*.py"))
    assert {"intent.proposed", "reimbursement.paid", "payments.resumed"} <= types
    assert types <= set(EntryType)
    assert {kind for kind in EntryType if f"EntryType.{kind.name}" not in told} == set()


def test_every_kind_of_exception_has_a_sentence():
    keys = (key.partition(".") for key in catalogue("en"))
    kinds = named_in_calls("flag", 3) | {name for part, _, name in keys if part == "exception"}
    assert "above_ceiling" in kinds
    assert kinds - {"other"} - wording.EXCEPTIONS.keys() == set()
