"""When a cart stops being open."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from bot.policy.settings import PolicySettings

SATURDAY = 5
DAY = timedelta(days=1)


def expires_at(policy: PolicySettings, now: datetime, zone: tzinfo) -> datetime:
    """In working days, it is the same time on the office's clock that many working days later."""
    if policy.expiry_working_days is None:
        return now.astimezone(UTC) + timedelta(hours=policy.expiry_hours)
    local = now.astimezone(zone)
    day = local.date()
    for _ in range(policy.expiry_working_days):
        day += DAY
        while not _is_working_day(policy, day):
            day += DAY
    if _is_working_day(policy, local.date()):
        return datetime.combine(day, local.time(), zone).astimezone(UTC)
    # Or a cart from early on Sunday would expire before anyone came in on Monday.
    return datetime.combine(day + DAY, time(), zone).astimezone(UTC)


def _is_working_day(policy: PolicySettings, day: date) -> bool:
    return day.weekday() < SATURDAY and day not in policy.holidays
