"""The decision log: each step of a purchase, what went in, what was chosen and why."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, select

from bot.purchase.tables import trace
from ledger.journal.database import Transaction
from ledger.values.canonical import now, timestamp


class Decision(BaseModel):
    step: str
    inputs: dict[str, Any] = {}
    choice: Any = None
    why: str | None = None
    # The outside call that the step made, if any.
    call: str | None = None
    milliseconds: int | None = None
    tokens: int | None = None


class Log(list[Decision]):
    """Decisions that wait for the step's commit."""

    @contextmanager
    def timed(self, step: str, call: str, **inputs: Any) -> Iterator[Decision]:
        decision = Decision(step=step, call=call, inputs=inputs)
        started = time.monotonic()
        yield decision
        decision.milliseconds = round((time.monotonic() - started) * 1000)
        self.append(decision)


def write(transaction: Transaction, purchase: str, decisions: Iterable[Decision]) -> None:
    at = timestamp(now())
    rows = [{"purchase": purchase, "at": at, "body": one.model_dump_json()} for one in decisions]
    if rows:
        transaction.connection.execute(trace.insert(), rows)


def read(connection: Connection, purchase: str) -> list[tuple[str, Decision]]:
    query = select(trace.c.at, trace.c.body).where(trace.c.purchase == purchase)
    rows = connection.execute(query.order_by(trace.c.id))
    return [(row.at, Decision.model_validate_json(row.body)) for row in rows]
