"""The audit of the gate: every release follows a full approval of its hash, once and in time.

It replays the entries by itself and does not use Record, so that a fault in what the gate reads
is not repeated here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from ledger.canonical import canonical, sha256
from ledger.entry import Entry
from ledger.findings import Finding, Problem, about
from ledger.intent import Intent, open_steps
from ledger.tables import authorizations

TERMS = ("order_hash", "amount", "currency", "send_by")


@dataclass(slots=True)
class _Purchase:
    first_seq: int
    intent_hash: str | None = None
    # Kept only while it can be released, so that a long journal fits in little memory.
    intent: Intent | None = None
    approved_by: dict[int, str] = field(default_factory=dict)
    live_release: str | None = None
    ended: bool = False


@dataclass(slots=True)
class _Release:
    seq: int
    purchase: str
    terms: tuple[object, ...]


class ReleaseAudit:
    def __init__(self) -> None:
        # Purchases with a finding. What follows from that one finding is not reported again.
        self.damaged: set[str] = set()
        self.last_missing_seq = 0
        # The first intent of each mode.
        self.modes: dict[str, int] = {}
        self._purchases: dict[str, _Purchase] = {}
        self._releases: dict[str, _Release] = {}

    def add(self, entry: Entry) -> Finding | None:
        """Take the next sound entry."""
        if entry.purchase is None or entry.purchase in self.damaged:
            return None
        purchase = self._purchases.setdefault(entry.purchase, _Purchase(entry.seq))
        match entry.type:
            case "intent.proposed":
                return self._propose(purchase, entry)
            case "intent.approved" if _counts(purchase, entry):
                purchase.approved_by[entry.data["step"]] = entry.actor
            case "intent.superseded":
                purchase.intent = None
            case "purchase.ended":
                purchase.intent, purchase.ended = None, True
            case "authorization.released":
                return self._release(purchase, entry)
            case "authorization.voided" if entry.data["intent_hash"] == purchase.live_release:
                purchase.live_release = None
            case "payment.charged" | "refund.confirmed" if type(entry.data["amount"]) is not int:
                return about(entry.seq, Problem.MALFORMED, "has an amount that is not an integer")
        return None

    def compare_table(self, connection: Connection) -> Iterator[Finding]:
        """After the last entry: each row of `authorizations` is one release, and the reverse."""
        problem, unmatched = Problem.AUTHORIZATION_DIFFERS, dict(self._releases)
        for row in connection.execute(select(authorizations).execution_options(yield_per=1000)):
            release = unmatched.pop(row.intent_hash, None)
            if self._in_doubt(release.purchase if release else row.purchase):
                continue
            if release is None:
                text = f"no release backs authorization {row.intent_hash} of {row.purchase}"
                yield Finding(problem=problem, text=text)
                continue
            live = self._purchases[release.purchase].live_release == row.intent_hash
            signed = (release.purchase, release.purchase if live else None, *release.terms)
            if signed != (row.purchase, row.live_purchase, *(getattr(row, name) for name in TERMS)):
                yield about(release.seq, problem, "differs from its row in authorizations")
        for release in unmatched.values():
            if release.purchase not in self.damaged:
                yield about(release.seq, problem, "is a release with no row in authorizations")

    def _propose(self, purchase: _Purchase, entry: Entry) -> Finding | None:
        if sha256(canonical(entry.data["intent"])) != entry.data["intent_hash"]:
            return about(entry.seq, Problem.WRONG_INTENT_HASH, "gives a wrong hash for its intent")
        intent = Intent.model_validate(entry.data["intent"])
        if intent.purchase != entry.purchase:
            return about(entry.seq, Problem.MALFORMED, "carries another purchase's intent")
        self.modes.setdefault(intent.mode, entry.seq)
        purchase.intent_hash, purchase.approved_by = entry.data["intent_hash"], {}
        purchase.intent = None if purchase.ended else intent
        return None

    def _release(self, purchase: _Purchase, entry: Entry) -> Finding | None:
        name, intent_hash = str(entry.purchase), entry.data["intent_hash"]
        earlier = self._releases.get(intent_hash) or self._releases.get(purchase.live_release or "")
        objection = _objection(purchase, entry)
        terms = tuple(entry.data[term] for term in TERMS)
        self._releases[intent_hash] = _Release(entry.seq, name, terms)
        purchase.live_release, purchase.intent = intent_hash, None
        if self._in_doubt(name):
            return None
        if earlier:
            text = f"is a second release for {name}, after entry {earlier.seq}"
            return about(entry.seq, Problem.SECOND_RELEASE, text)
        if objection:
            return about(entry.seq, Problem.UNAPPROVED_RELEASE, f"releases {name} {objection}")
        return None

    def _in_doubt(self, name: str) -> bool:
        """Whether a damaged or missing entry could explain what looks wrong with a purchase."""
        purchase = self._purchases.get(name)
        since = purchase.first_seq if purchase and purchase.intent_hash else 0
        return name in self.damaged or self.last_missing_seq > since


def _counts(purchase: _Purchase, approval: Entry) -> bool:
    intent, step = purchase.intent, approval.data["step"]
    return (
        intent is not None
        and approval.data["intent_hash"] == purchase.intent_hash
        and step in open_steps(intent, purchase.approved_by)
        and approval.actor in intent.approvers[step].any_of
        and approval.actor not in purchase.approved_by.values()
        and _in_time(approval, intent)
    )


def _objection(purchase: _Purchase, release: Entry) -> str | None:
    intent, data = purchase.intent, release.data
    if intent is None or data["intent_hash"] != purchase.intent_hash:
        return "for an intent that was not the current one"
    if len(purchase.approved_by) < len(intent.approvers):
        return "without a full, in-time approval by the people its intent names"
    if not _in_time(release, intent):
        return "after its intent expired"
    if data["currency"] != intent.currency or data["amount"] > intent.ceiling:
        return "for more than the approved ceiling, or in another currency"
    return None


def _in_time(entry: Entry, intent: Intent) -> bool:
    return datetime.fromisoformat(entry.data.get("clock", entry.at)) < intent.expires_at
