"""Break each of the gate's checks in turn, on a copy of the tree, and see that a test fails.

Run: pip install cosmic-ray && python -m benchmarks.mutation

The mutants are Cosmic Ray's, with one more operator that takes a check out whole. Each is tested
in a fork of one process, since loading the libraries takes longer than most mutants last.
"""

import argparse
import difflib
import importlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import parso
import pytest
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.operator import Operator
from cosmic_ray.plugins import get_operator, operator_names

ROOT = Path(__file__).parent.parent
PACKAGES = ("bot", "commerce", "ledger", "payments", "tests")
TARGETS = ("payments/gate.py", "payments/differences.py", "ledger/purchase/authorization.py")
TESTS = "tests/payments/test_gate.py"
TIMEOUT_SECONDS = 300
# Identity between strings or numbers is an accident of the interpreter, and `|` joins types.
LEFT_OUT = ("_Is", "ReplaceBinaryOperator_BitOr", "RemoveDecorator")
# Mutants that no input can tell from the original, each with the reason.
EQUIVALENT = {
    "if now.unit_price >= line.unit_price:": "equal prices are dropped a few lines on",
    'if moment >= released.get("send_by", "") or record.authorized < authorization.amount:': (
        "an amount below the release's fails the comparison of terms"
    ),
    "return won.rowcount >= 1": "the update names a primary key",
    'fresh_until = moment + SEND_WITHIN if intent.basis >= "quoted" else intent.expires_at': (
        "no basis sorts after this one"
    ),
    "if False or not cited.fully_approved or _asks_earmark(approved):": (
        "nothing is a period of an intent without a term"
    ),
}


class RemoveCheck(Operator):
    """Takes out a condition, a side of `and` or `or`, a call, a row filter or a compared field."""

    def mutation_positions(self, node):
        for _ in self._removals(node):
            yield node.start_pos, node.end_pos

    def mutate(self, node, index):
        place, source = self._removals(node)[index]
        prefix = node.children[place].get_first_leaf().prefix
        node.children[place] = parso.python.tree.Name(source, (0, 0), prefix)
        return node

    @staticmethod
    def _removals(node):
        if node.type == "if_stmt":
            return [(1, "False")]
        if node.type in ("or_test", "and_test"):
            neutral = str(node.type == "and_test")
            return [(place, neutral) for place in range(0, len(node.children), 2)]
        if node.type == "simple_stmt" and node.children[0].type == "atom_expr":
            return [(0, "pass")]
        if node.type == "trailer" and node.get_code() == ".complete_record":
            return [(1, "locked_record")]
        if node.type == "trailer" and _filters(node) and node.children[1].type != "arglist":
            return [(1, "True")]
        if node.type == "arglist" and _filters(node.parent):
            return [(place, "True") for place in range(0, len(node.children), 2)]
        if node.type == "testlist_comp" and node.children[0].type == "string":
            # In a list of the fields to compare, one gives way to its neighbour.
            names = node.children[::2]
            return [(2 * place, names[place - 1].value) for place in range(len(names))]
        return []

    @classmethod
    def examples(cls):
        return ()


def _filters(call):
    return call.get_previous_sibling().get_code().endswith(".where")


def mutants(source):
    """Yields (line number, changed line, whole source), in the order of the file."""
    wanted = (name for name in operator_names() if not any(part in name for part in LEFT_OUT))
    operators = [one() for one in map(get_operator, wanted) if not one.arguments()]
    found = {}
    for operator in (RemoveCheck(), *operators):
        occurrence = 0
        while mutated := mutate_code(source, operator, occurrence):
            occurrence += 1
            before, after = source.splitlines(), mutated.splitlines()
            changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
            _, first, _, start, end = next(one for one in changes if one[0] != "equal")
            line = " ".join(" ".join(after[start:end]).split())
            if "@dataclass" not in line and "repr=" not in line:
                found[mutated] = first + 1, line, mutated
    return sorted(found.values())


def changed_lines(target, commit):
    command = ["git", "diff", "--unified=0", commit, "--", target]
    diff = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))?", diff, re.MULTILINE)
    return {int(first) + n for first, count in hunks for n in range(int(count or 1))}


class FirstFailure:
    """Neighbouring mutants tend to fail the same test, so the latest to fail are run first."""

    def __init__(self, recent):
        self.recent, self.failed = recent, None

    def pytest_collection_modifyitems(self, items):
        order = {name: place for place, name in enumerate(self.recent)}
        items.sort(key=lambda item: order.get(item.nodeid, len(order)))

    def pytest_runtest_logreport(self, report):
        self.failed = self.failed or (report.failed and report.nodeid)


def run_tests(recent):
    """The name of the test that failed, or None."""
    signal.alarm(TIMEOUT_SECONDS)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    plugin = FirstFailure(recent)
    options = ["-xq", "--tb=no", "--assert=plain", "-k", "not postgresql", "-o", "addopts="]
    code = pytest.main([TESTS, *options, "--import-mode=importlib"], [plugin])
    if code and not plugin.failed:
        raise RuntimeError(f"the tests did not run: pytest ended with {code!r}")
    return plugin.failed or None


def in_a_fork(recent):
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(run_tests, recent).result()


def module_of(path):
    return path.removesuffix(".py").replace("/", ".")


def forget(module):
    package, _, name = module.rpartition(".")
    if package in sys.modules:
        delattr(sys.modules[package], name)
    del sys.modules[module]


def migrate_once(folder):
    """Migrating each test's database would take longer than the tests. They are given copies."""
    schema, blank = sys.modules["bot.home.schema"], folder / "blank.db"
    with closing(schema.Database(f"sqlite:///{blank}")) as database:
        schema.migrate(database)
    schema.migrate = lambda database: shutil.copy(blank, database.url.database)


def enter_a_copy(folder):
    for name in (*PACKAGES, "alembic"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    shutil.copy(ROOT / "pyproject.toml", folder)
    os.chdir(folder)
    sys.path[0], os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = str(folder), "1"
    for module in ("tests.conftest", module_of(TESTS)):
        importlib.import_module(module)
    migrate_once(folder)
    for name in [name for name in sys.modules if name.startswith("tests.")]:
        forget(name)
    for target in TARGETS:
        forget(module_of(target))
    # Two mutants of one length, written in one second, would share their compiled form.
    sys.dont_write_bytecode = True
    for target in TARGETS:
        Path(importlib.util.cache_from_source(target)).unlink(missing_ok=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--file", choices=TARGETS, action="append", help="only this one")
    parser.add_argument("--since", metavar="COMMIT", help="only lines changed since then")
    parser.add_argument("--verbose", action="store_true", help="name the test that caught each")
    options, counts, recent = parser.parse_args(), Counter(), []
    with tempfile.TemporaryDirectory(prefix="earmark-mutation-") as folder:
        enter_a_copy(Path(folder))
        if failed := in_a_fork(recent):
            sys.exit(f"{failed} fails with nothing changed")
        for target in options.file or TARGETS:
            source = Path(target).read_text()
            changed = changed_lines(target, options.since) if options.since else None
            for number, line, mutated in mutants(source):
                if changed is not None and number not in changed:
                    continue
                Path(target).write_text(mutated)
                failed = in_a_fork(recent)
                fate = "caught" if failed else "equivalent" if line in EQUIVALENT else "SURVIVED"
                counts[target, fate] += 1
                recent = list(dict.fromkeys([failed, *recent])) if failed else recent
                if options.verbose or not failed:
                    why = failed or EQUIVALENT.get(line, "")
                    print(f"{fate} {target}:{number}: {line}  {why}", flush=True)
            Path(target).write_text(source)
    for (target, fate), count in sorted(counts.items()):
        print(f"{count:>4} {fate:<10} {target}")
    return int(any(fate == "SURVIVED" for _, fate in counts))


if __name__ == "__main__":
    sys.exit(main())
