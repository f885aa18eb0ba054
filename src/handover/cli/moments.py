"""A time as it is typed after `--since`."""

import re
from datetime import datetime, timedelta

from handover.errors import HandoverError

_HOURS = {"h": 1, "d": 24, "w": 7 * 24}


def parse_moment(typed: str) -> datetime:
    """`12h`, `7d` or `2w` ago, or an ISO date or time, which is local unless it says otherwise."""
    try:
        if ago := re.fullmatch(r"(\d+) ?([hdw])", typed.strip().lower()):
            return datetime.now().astimezone() - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
        return datetime.fromisoformat(typed.strip()).astimezone()
    except (ValueError, OverflowError) as error:
        hint = "Give an age such as 12h, 7d or 2w, or a date such as 2026-03-09."
        raise HandoverError(f"cannot read {typed!r} as a time", hint=hint) from error
