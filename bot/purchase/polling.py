"""How long to wait before looking again. A wait is polled at a tenth of its age."""

from datetime import datetime

from bot.home.settings import JobSettings
from commerce.merchant import Traits
from ledger.values.canonical import now

BACK_OFF = 10
LONGEST_LOOK_SECONDS = 6 * 3600


def poll_seconds(jobs: JobSettings, since: datetime) -> float:
    return max(jobs.poll_seconds, min(_backed_off(since), jobs.longest_poll_seconds))


def look_seconds(jobs: JobSettings, merchant: Traits, since: datetime) -> float:
    """For a look at an order."""
    costly = merchant.look_seconds and min(_backed_off(since), LONGEST_LOOK_SECONDS)
    return max(poll_seconds(jobs, since), merchant.look_seconds, costly)


def _backed_off(since: datetime) -> float:
    return (now() - since).total_seconds() / BACK_OFF
