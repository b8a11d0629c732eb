"""Logging. Text from outside can hold a token or an address, so it is never written."""

import logging
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import structlog

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def where(error: BaseException) -> str:
    """An exception's type and call stack, without its message."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    stack = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {stack}"


class _Libraries(logging.Handler):
    """Libraries put payloads into their messages. Only who complained, and where, is kept."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        place = where(error) if error else f"{record.filename}:{record.lineno}"
        log.warning("library.warning", library=record.name, where=place)


class _Lines:
    """A log that cannot be written, as on a full disk, must not stop the work that it is about."""

    def write(self, line: str) -> None:
        with suppress(OSError):
            sys.stderr.write(line + "\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = write


def configure_logs(level: int = logging.INFO, as_json: bool = False) -> None:
    logfmt = structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer() if as_json else logfmt,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=_Lines,
    )
    logging.basicConfig(handlers=[_Libraries(logging.WARNING)], level=logging.WARNING, force=True)
    # DBOS would otherwise add a handler of its own, which prints whole messages.
    engine_log = logging.getLogger("dbos")
    engine_log.handlers, engine_log.propagate = [_Libraries(logging.WARNING)], False
