"""What a card says of a web shop's order: which of the three proofs Earmark has."""

from bot.messages import Said, cash, said
from bot.purchase.snapshot import Snapshot
from ledger import sightings
from ledger.sightings import Sighting


def proofs(snapshot: Snapshot) -> list[Said]:
    record = snapshot.record
    seen = sightings.of(record)
    if not seen:
        return []
    latest = {one.proof: one for one in seen}
    lines = [
        _page(name, latest.get(name), record.intent.currency)
        for name in ("success_page", "order_list")
    ]
    status = next((one.status for one in reversed(seen) if one.status), None)
    shown = said("proof.status", status=said(f"shop_status_is.{status}")) if status else None
    return [said("proof.heading"), *lines, shown or said("proof.no_status")]


def _page(name: str, seen: Sighting | None, currency: str) -> Said:
    if seen is None:
        return said(f"proof.no_{name}")
    amount = None if seen.total is None else cash(seen.total, seen.currency or currency)
    return said(
        f"proof.{name}",
        number=seen.number or said("proof.no_number"),
        amount=amount or said("proof.no_amount"),
    )
