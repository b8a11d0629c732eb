"""How things stand, read from the database at each scrape. Every replica reports the same."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import column, func, select, table
from sqlalchemy.exc import SQLAlchemyError

from bot.purchase.states import State
from bot.purchase.tables import purchases
from bot.runtime.lanes import QUEUES
from bot.runtime.replicas import count_replicas
from bot.slack.tables import inbox
from ledger.journal import pause
from ledger.journal.entry import JournalDamaged
from ledger.journal.journal import Journal
from ledger.journal.tables import head
from ledger.purchase import exceptions
from ledger.values.canonical import now


class Gauges:
    def __init__(self, journal: Journal) -> None:
        self._database, self._keys = journal.database, journal.keys

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(self._read())
        except (SQLAlchemyError, JournalDamaged):
            gauges = []
        yield _gauge("ledger_readable", "0 if the database is down or damaged.", bool(gauges))
        yield from gauges

    def _read(self) -> Iterator[GaugeMetricFamily]:
        trusted = self._keys.trusted
        schema = None if self._database.is_sqlite else "dbos"
        # DBOS lists jobs, and has no call that counts them.
        jobs = table("workflow_status", column("queue_name"), column("status"), schema=schema).c
        due = select(jobs.queue_name, func.count()).where(jobs.status == "ENQUEUED")
        states = select(purchases.c.state, func.count()).group_by(purchases.c.state)
        unhandled = select(func.min(inbox.c.received_at)).where(inbox.c.handled_at.is_(None))
        yield _gauge("replicas", "Servers that hold a lease.", count_replicas(self._database))
        with self._database.read() as connection:
            counted = dict(connection.execute(states).all())
            in_state = {state.value: counted.get(state.value, 0) for state in State}
            yield _labelled("purchases", "Purchases in each state.", "state", in_state)
            counted = dict(connection.execute(due.group_by(jobs.queue_name)).all())
            in_queue = {name: counted.get(name, 0) for name in QUEUES}
            yield _labelled("jobs_due", "Jobs that wait for a worker.", "queue", in_queue)
            oldest = connection.scalar(unhandled)
            age = (now() - datetime.fromisoformat(oldest)).total_seconds() if oldest else 0
            yield _gauge("unanswered_seconds", "Age of the oldest message not yet handled.", age)
            still_open = len(exceptions.all_open(connection, trusted))
            yield _gauge("open_exceptions", "Exceptions that wait for finance.", still_open)
            paused = pause.in_force(connection, trusted) is not None
            yield _gauge("paused", "1 while payments are paused.", paused)
            entries = connection.scalar(select(head.c.seq)) or 0
            yield _gauge("journal_entries", "The length of the journal.", entries)


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"earmark_{name}", meaning, float(value))


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"earmark_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
