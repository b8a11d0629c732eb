"""Scores a reader on the model-labelled requests in benchmarks/requests/.

Exits 1 when a target is missed. With --model, the key comes from OPENAI_API_KEY.
"""

import argparse
import json
import os
import re
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from bot.assistant.model.checks import CheckedReply, stated_budget
from bot.assistant.model.reader import ModelReader
from bot.assistant.model.reply import Reply, ReplyItem
from bot.assistant.reader.builtin import BuiltinReader
from bot.purchase.cart.request import Change, Context, Item, Request
from bot.redaction import redact

REQUESTS = Path(__file__).parent / "requests"
LEAST_RIGHT_OR_ASKED = 0.9
MOST_ASKED = 0.2
VERDICTS = ("right", "asked", "wrong", "silently wrong")
SPEND_VERDICTS = ("right", "missing", "wrong")
SETS = ("tuning", "held_out", "spend_tuning", "spend_held_out")

Label = dict[str, Any]


def labels(name: str) -> list[Label]:
    lines = (REQUESTS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def context_of(label: Label) -> Context:
    return Context(
        now=datetime(2026, 3, 4, 15, tzinfo=UTC),
        time_zone=ZoneInfo("America/New_York"),
        cart=tuple(label.get("cart", ())),
        about_spend=label.get("about_spend", False),
        has_file=label.get("has_file", False),
    )


def verdict(label: Label, request: Request) -> str:
    """`silently wrong`: Earmark would go on, unasked, with a quantity or budget nobody meant."""
    budget = request.budget and request.budget.model_dump(exclude={"people"})
    wanted = label.get("items", []) + label.get("changes", [])
    if request.act == "change":
        counts = [each.item.quantity if each.item else each.quantity for each in request.changes]
    else:
        counts = [each.quantity for each in request.items]
    topics = {each.topic for each in request.questions}
    goes_on = request.act in ("buy", "change") and label["act"] in ("buy", "change")
    meant = sorted(each["quantity"] for each in wanted if each.get("quantity", 1) != 1)
    counts_differ = meant != sorted(each for each in counts if each not in (None, 1))
    budget_differs = budget != label.get("budget")
    # A question about something else does not excuse a wrong figure.
    if goes_on and (
        ((counts_differ or label.get("ask") == "quantity") and not topics & {"quantity", "item"})
        or ((budget_differs or label.get("ask") == "budget") and "budget" not in topics)
    ):
        return "silently wrong"
    if request.act != label["act"]:
        return "wrong"
    if topics:
        return "asked"
    if "ask" in label or request.topic != label.get("topic"):
        return "wrong"
    if any(getattr(request, name) != value for name, value in label.get("sets", {}).items()):
        return "wrong"
    if request.act == "change":
        right = [each.kind for each in request.changes] == [each["kind"] for each in wanted]
    else:
        right = len(wanted) == len(request.items) and all(map(_same_item, wanted, request.items))
    return "right" if right else "wrong"


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+|[\u4e00-\u9fff]", text.lower()))


def _same_item(wanted: Label, item: Item) -> bool:
    """Every labelled word and at most two others, with the same quantity and exclusions."""
    meant, read = _words(wanted["query"]), _words(item.query)
    return (
        meant <= read
        and len(read - meant) <= 2
        and item.quantity == wanted["quantity"]
        and _words(" ".join(item.exclude)) == _words(" ".join(wanted.get("exclude", [])))
    )


def spend_verdicts(label: Label, request: Request) -> dict[str, str]:
    """Right, missing or wrong, for the act and each field that is labelled or was read."""
    wanted = label.get("spend", {}) | {"act": label["act"], "budget_name": label.get("budget_name")}
    read = request.spend.model_dump(mode="json") if request.spend else {}
    read |= {"act": request.act, "budget_name": request.budget_name}
    verdicts = {}
    for name in sorted(wanted.keys() | read.keys()):
        meant, found = wanted.get(name), read.get(name)
        if found is None:
            if meant is not None:
                verdicts[name] = "missing"
        elif name == "what":
            # A description has many right wordings: the labelled words, and at most five others.
            needed, given = _words(meant or ""), _words(found)
            fits = "right" if needed <= given else "missing"
            verdicts[name] = fits if len(given - needed) <= 5 else "wrong"
        else:
            verdicts[name] = "right" if found == meant else "wrong"
    return verdicts


def score_spend(name: str, show: bool) -> bool:
    """Prints the built-in reader's figures on a set of payments. No amount may be wrong."""
    tallies: dict[str, Counter[str]] = {"messages": Counter()}
    for label in labels(name):
        request = readings(label, None)["built-in"]
        verdicts = spend_verdicts(label, request)
        worst = max(verdicts.values(), key=SPEND_VERDICTS.index)
        for field, outcome in (verdicts | {"messages": worst}).items():
            tallies.setdefault(field, Counter())[outcome] += 1
        if show and worst != "right":
            print(worst, repr(label["text"]), request.model_dump_json(exclude_defaults=True))
    for field, tally in tallies.items():
        print(f"{name}, {field}: {', '.join(f'{each} {tally[each]}' for each in SPEND_VERDICTS)}")
    return not tallies["amount"]["wrong"]


def unchecked(reply: Reply) -> Request:
    """The request that would follow from trusting the model."""

    def item(offered: ReplyItem) -> Item:
        exclude = (*offered.exclude, *offered.allergies)
        return Item(query=offered.query, quantity=offered.quantity or 1, exclude=exclude)

    return Request(
        act=reply.act,
        topic=reply.topic,
        items=tuple(map(item, reply.items)),
        changes=tuple(
            Change(kind=each.kind, quantity=each.quantity, item=each.item and item(each.item))
            for each in reply.changes
        ),
        budget=reply.budget and stated_budget(reply.budget),
    )


def readings(label: Label, model: ModelReader | None) -> dict[str, Request]:
    text, context = redact(label["text"]), context_of(label)
    ruled = BuiltinReader().read(text, context).request
    if model is None:
        return {"built-in": ruled}
    # One call gives both rows, so that they differ by the checks alone.
    reply, _ = model.ask(text, context)
    if reply is None:
        return {"model failed, built-in": ruled}
    checked = CheckedReply(reply, text, ruled, context).request
    return {"model, unchecked": unchecked(reply), "model, checked": checked}


def meets_targets(tally: Counter[str]) -> bool:
    return (
        tally["right"] + tally["asked"] >= LEAST_RIGHT_OR_ASKED * tally.total()
        and tally["asked"] <= MOST_ASKED * tally.total()
        and not tally["silently wrong"]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append", dest="sets")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--timeout-seconds", type=float, default=120)
    parser.add_argument("--match", default="", help="score only texts that match this pattern")
    parser.add_argument("--limit", type=int, help="score only the first N of each set")
    parser.add_argument("--show", action="store_true", help="print what was not read rightly")
    options = parser.parse_args()
    model = None
    if options.model:
        model = ModelReader(
            model=options.model,
            api_key=os.environ.get("OPENAI_API_KEY", "none"),
            base_url=options.base_url,
            timeout_seconds=options.timeout_seconds,
        )
    met = True
    for name in options.sets or SETS:
        if name.startswith("spend"):
            met &= score_spend(name, options.show)
            continue
        tallies: dict[str, Counter[str]] = {}
        chosen = [label for label in labels(name) if re.search(options.match, label["text"])]
        for label in chosen[: options.limit]:
            for reader, request in readings(label, model).items():
                outcome = verdict(label, request)
                tallies.setdefault(reader, Counter())[outcome] += 1
                if (
                    options.show
                    and outcome != "right"
                    and (outcome != "asked" or "ask" not in label)
                ):
                    print(
                        outcome, repr(label["text"]), request.model_dump_json(exclude_defaults=True)
                    )
        for reader, tally in tallies.items():
            shares = (
                f"{each} {tally[each]} ({tally[each] / tally.total():.1%})" for each in VERDICTS
            )
            print(f"{name}, {reader}, {tally.total()} requests: {', '.join(shares)}")
            met &= reader == "model, unchecked" or (meets_targets(tally) and "failed" not in reader)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
