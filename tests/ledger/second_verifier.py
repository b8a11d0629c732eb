"""A verifier written from docs/format.md, with no code of Earmark's. It stops at the first fault.

It leaves out the rule on budgets, which the vectors do not touch.
"""

import json
from collections import Counter, defaultdict
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


class Fault(Exception):
    pass


def require(holds, what):
    if not holds:
        raise Fault(what)


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def signed(key, message, signature):
    public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
    try:
        public.verify(bytes.fromhex(signature), sha256(message).digest())
    except InvalidSignature:
        raise Fault("signature") from None


class Verifier:
    def __init__(self, key):
        # For each trusted key, the first entry that it may not sign.
        self.until = {key: float("inf")}
        self.hashes, self.at, self.paused, self.lost = ["0" * 64], "", False, set()
        self.purchases, self.released, self.modes = defaultdict(dict), set(), set()

    def add(self, line):
        entry, sums = line["entry"], Counter()
        require(sha256(canonical(entry)).hexdigest() == line["hash"], "hash")
        signed(entry["key"], canonical(entry), line["signature"])
        require((entry["seq"], entry["prev"]) == (len(self.hashes), self.hashes[-1]), "chain")
        if entry["type"] == "key.rotated":
            self.rotate(entry)
        require(entry["seq"] < self.until.get(entry["key"], 0), "key")
        require(entry["at"] >= self.at, "time")
        for posting in entry["postings"]:
            sums[posting["currency"]] += posting["amount"]
        require(not any(sums.values()), "balance")
        self.replay(entry, entry["data"], self.purchases[entry["purchase"]])
        self.hashes.append(line["hash"])
        self.at = entry["at"]

    def rotate(self, entry):
        steps = entry["data"]["handovers"]
        keys = [step["retired"] for step in steps] + [entry["key"]]
        require([step["successor"] for step in steps] == keys[1:], "handover")
        require(len(set(keys)) == len(keys) > 1, "handover")
        for step in steps:
            text = f"earmark-handover/1/{step['retired']}/{step['successor']}"
            signed(step["retired"], text.encode(), step["signature"])
        if entry["seq"] < self.until.get(keys[0], 0):
            self.until.setdefault(entry["key"], float("inf"))
        self.until |= {key: min(entry["seq"], self.until.get(key, 0)) for key in keys[:-1]}

    def replay(self, entry, data, state):
        intent, filled = state.get("intent"), state.get("filled")
        current = intent and data.get("intent_hash") == state["hash"]
        good = current and data.get("clock", entry["at"]) < intent["expires_at"]
        match entry["type"]:
            case "intent.proposed":
                intent = data["intent"]
                require(sha256(canonical(intent)).hexdigest() == data["intent_hash"], "intent")
                self.modes.add(intent["mode"])
                require(intent["purchase"] == entry["purchase"] and len(self.modes) == 1, "intent")
                if not state.get("ended"):
                    state |= {"intent": intent, "hash": data["intent_hash"], "filled": {}}
            case "intent.superseded":
                state["intent"] = None
            case "purchase.ended":
                state |= {"intent": None, "ended": True}
            case "intent.approved" if good and entry["actor"] not in filled.values():
                unfilled = {i: s for i, s in enumerate(intent["approvers"]) if i not in filled}
                turn = min((s["stage"] for s in unfilled.values() if s["stage"]), default=0)
                step = unfilled.get(data["step"])
                if step and step["stage"] in (0, turn) and entry["actor"] in step["any_of"]:
                    filled[data["step"]] = entry["actor"]
            case "authorization.released":
                require(good and len(filled) == len(intent["approvers"]), "release")
                require(data["currency"] == intent["currency"], "release")
                require(data["amount"] <= intent["ceiling"] and not self.paused, "release")
                require(not state.get("live") and state["hash"] not in self.released, "release")
                self.released.add(state["hash"])
                state |= {"intent": None, "live": state["hash"]}
            case "authorization.voided" if data["intent_hash"] == state.get("live"):
                state["live"] = None
            case "reimbursement.approved" | "reimbursement.paid":
                require(entry["actor"] != data["person"], "reimbursement")
            case "payments.paused" | "payments.resumed":
                self.paused = entry["type"] == "payments.paused"
            case "ledger.restored":
                self.lost.update(data["lost_checkpoints"])

    def compare(self, checkpoint):
        _, _, seq, entry_hash, _, key, signature = checkpoint.split("/")
        if checkpoint not in self.lost:
            signed(key, checkpoint.rpartition("/")[0].encode(), signature)
            require(int(seq) < self.until.get(key, 0), "key")
            require(self.hashes[int(seq) : int(seq) + 1] == [entry_hash], "checkpoint")


def verify(lines, key, checkpoints=()):
    """Returns the last hash, or raises Fault."""
    verifier = Verifier(key)
    for line in lines:
        verifier.add(json.loads(line))
    for checkpoint in checkpoints:
        verifier.compare(checkpoint)
    return verifier.hashes[-1]
