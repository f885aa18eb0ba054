"""The dates that people give to `--since` and `--until`, and the ages that views print."""

import re
from datetime import UTC, datetime, timedelta

from handover.errors import HandoverError

_HOURS = {"h": 1, "d": 24, "w": 24 * 7}


def find_moment(typed: str, *, end_of_day: bool = False) -> datetime | None:
    """An ISO date or time, `today`, `yesterday`, or a span back from now such as `7d`."""
    text, now = typed.strip().lower(), datetime.now(UTC).astimezone()
    if span := re.fullmatch(r"([0-9]{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?", text):
        return now - timedelta(hours=int(span[1]) * _HOURS[span[2]])
    days = {"today": now, "yesterday": now - timedelta(days=1)}
    text = f"{days[text]:%Y-%m-%d}" if text in days else text.upper()
    if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        return None
    whole_day = end_of_day and len(text) == len("2026-03-09")
    try:
        return datetime.fromisoformat(f"{text}T23:59:59.999999" if whole_day else text).astimezone()
    except (ValueError, OverflowError):
        return None


def moment(typed: str, option: str, *, end_of_day: bool = False) -> datetime:
    """The same, for an option that takes nothing else."""
    if found := find_moment(typed, end_of_day=end_of_day):
        return found
    raise HandoverError(
        f"{option}: {typed!r} is not a date",
        hint="Write 2026-03-09, 2026-03-09T14:05, today, or a span such as 12h, 7d or 2w.",
    )


def age_in_days(time: datetime) -> int:
    return max(0, (datetime.now(UTC) - time).days)
