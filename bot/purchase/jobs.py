"""Durable jobs. Each is short, names its subject by id alone, and is safe to run again."""

import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any, Protocol

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy.exc import SQLAlchemyError
from structlog.contextvars import bound_contextvars

from bot.logs import log, where
from ledger.canonical import now, timestamp
from ledger.database import Database, Transaction

APPLICATION = "earmark"
# Pinned: DBOS strands the jobs of any other version, and by default hashes the source for one.
VERSION = "1"
QUEUE = "earmark"
WORKFLOW = "job"
WORKERS = 16
QUEUE_POLL_SECONDS = 0.5
WAKE_AFTER_SECONDS = 0.03
LONGEST_RETRY_SECONDS = 300
HISTORY = timedelta(hours=1)
PRUNE_BATCH = 500


@dataclass(frozen=True)
class Job:
    kind: str
    subject: str
    token: str = ""
    failures: int = 0


class TryLater(Exception):
    """An expected hold-up, such as a rate limit. The message is ours, and safe to log."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class Jobs(Protocol):
    def enqueue(
        self, transaction: Transaction, job: Job, delay_seconds: float = 0, once: str | None = None
    ) -> None:
        """The job commits with the transaction. Those of one kind and subject never overlap.

        Of several jobs with the same `once`, only the first is kept.
        """

    def start(self, runner: "Runner") -> None: ...

    def stop(self) -> None: ...

    def prune(self) -> None:
        """Forget finished jobs."""


class Runner:
    """Runs a job, and queues it again, later each time, until it succeeds."""

    def __init__(self, database: Database, jobs: Jobs) -> None:
        self._database, self._jobs = database, jobs
        self.handlers: dict[str, Callable[[Job], None]] = {}

    def run(self, job: Job) -> None:
        with bound_contextvars(job=job.kind, subject=job.subject):
            delay: float = min(2 ** min(job.failures, 16), LONGEST_RETRY_SECONDS)
            try:
                self.handlers[job.kind](job)
                return
            except TryLater as holdup:
                log.info("job.postponed", why=str(holdup))
                delay = holdup.seconds or delay
            except Exception as error:
                log.error("job.failed", error=where(error))
            with self._database.write() as transaction:
                self._jobs.enqueue(transaction, replace(job, failures=job.failures + 1), delay)


class DurableJobs:
    """Jobs on DBOS, in the ledger's own database. DBOS allows one of these in a process."""

    def __init__(self, database: Database) -> None:
        self._url = database.url.render_as_string(hide_password=False)
        self._running = False
        self._client = DBOSClient(
            system_database_url=self._url,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            lazy=True,
        )

    def start(self, runner: Runner) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": self._url,
                "application_version": VERSION,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        @DBOS.step(name="run")
        def run(fields: dict[str, Any]) -> None:
            # If not even the retry can be stored, this step is the only memory of the job.
            while True:
                try:
                    return runner.run(Job(**fields))
                except SQLAlchemyError as error:
                    log.error("database.unavailable", error=where(error))
                    time.sleep(QUEUE_POLL_SECONDS * 10)

        @DBOS.workflow(name=WORKFLOW)
        def workflow(fields: dict[str, Any]) -> None:
            run(fields)
            # The next job for this subject can start only once this one is marked as done.
            threading.Timer(WAKE_AFTER_SECONDS, self._wake).start()

        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            partition_concurrency=1,
            worker_concurrency=WORKERS,
            polling_interval_sec=QUEUE_POLL_SECONDS,
        )
        self._running = True

    def stop(self) -> None:
        if self._running:
            self._running = False
            DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=10)
        self._client.destroy()

    def enqueue(
        self, transaction: Transaction, job: Job, delay_seconds: float = 0, once: str | None = None
    ) -> None:
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "queue_partition_key": f"{job.kind}:{job.subject}",
            "app_version": VERSION,
        }
        if once:
            options["workflow_id"] = f"{job.kind}:{once}"
        if delay_seconds > 0:
            options["delay_seconds"] = delay_seconds
        elif self._wake not in transaction.after_commit:
            transaction.after_commit.append(self._wake)
        self._client.enqueue_in_transaction(transaction.connection, options, asdict(job))

    def prune(self) -> None:
        """DBOS keeps every finished job until it is told otherwise."""
        while finished := self._client.list_workflows(
            status="SUCCESS",
            end_time=timestamp(now() - HISTORY),
            limit=PRUNE_BATCH,
            load_input=False,
            load_output=False,
        ):
            self._client.delete_workflows([one.workflow_id for one in finished])

    def _wake(self) -> None:
        if self._running:
            DBOS.wake_queue(QUEUE)
