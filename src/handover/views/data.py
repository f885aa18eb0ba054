"""Entries, items and dates as plain data: what `--json` prints and templates are given."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from handover.errors import HandoverError
from handover.ledger.ids import refs_linked_by
from handover.ledger.places import Places
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.model import KINDS, LINK_FIELDS, REF_LETTERS

Data = dict[str, Any]

_HOURS_PER_UNIT = {"h": 1, "d": 24, "w": 24 * 7}


def timestamp(time: datetime) -> str:
    return time.isoformat(timespec="seconds")


def item_data(found: ItemState) -> Data:
    """An item as its entry lists it."""
    item = found.item
    data: Data = {
        "ref": found.ref,
        "kind": KINDS[found.field].noun,
        "text": item.text,
        "why": item.why,
        "about": list(found.about),
        "status": found.status,
        "ended_by": [record.entry.id for record in found.ended_by],
    }
    if found.field == "backlog":
        data |= {"priority": item.priority, "done": item.done or found.status == "closed"}
    if found.field == "validation":
        data |= {"commit": item.commit, "observed": item.observed}
    return data


def origin_data(record: Record) -> Data:
    """Who wrote an entry, when, and about what."""
    entry = record.entry
    return {
        "time": timestamp(entry.time),
        "agent": entry.agent,
        "task": entry.task,
        "scope": list(entry.scope),
        "module": record.module,
        "ledger": record.ledger,
    }


def placed_item_data(found: ItemState) -> Data:
    """An item with the id and origin of its entry, for lists that mix entries."""
    return item_data(found) | {"entry": found.record.entry.id} | origin_data(found.record)


def current_item_data(places: Places, found: ItemState) -> Data:
    """Like `placed_item_data`, but a module that was renamed has its present name."""
    return placed_item_data(found) | {"module": places.module(found.record)}


def account_data(places: Places, record: Record) -> Data:
    """An entry without its items."""
    account = {"id": record.entry.id, "completed": record.entry.completed}
    return account | origin_data(record) | {"module": places.module(record)}


def entry_data(state: State, record: Record) -> Data:
    """A whole entry, with what has become of each item."""
    entry = record.entry
    return {
        "id": entry.id,
        **origin_data(record),
        "completed": entry.completed,
        **{field: list(map(item_data, state.items(field, [record]))) for field in REF_LETTERS},
        **{field: refs_linked_by(entry, field) for field in LINK_FIELDS},
        "notes": "\n".join(filter(None, (entry.notes, entry.unknown, entry.remarks))),
        "author": entry.author,
        "session": entry.session,
        "rev": entry.rev,
        "updated": timestamp(entry.updated) if entry.updated else None,
        "path": record.path,
        "line": record.line,
        "pending": record.pending,
        "archived": record.archived,
    }


def find_moment(typed: str, *, end_of_day: bool = False) -> datetime | None:
    """Read an ISO date or time, `today`, `yesterday`, or a span back from now such as `7d`."""
    text, now = typed.strip().lower(), datetime.now(UTC).astimezone()
    if span := re.fullmatch(r"([0-9]{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?", text):
        return now - timedelta(hours=int(span[1]) * _HOURS_PER_UNIT[span[2]])
    days = {"today": now, "yesterday": now - timedelta(days=1)}
    text = f"{days[text]:%Y-%m-%d}" if text in days else text.upper()
    if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        return None
    whole_day = end_of_day and len(text) == len("2026-03-09")
    try:
        time = datetime.fromisoformat(f"{text}T23:59:59.999999" if whole_day else text)
        # Windows knows no local time before 1970.
        return time.astimezone() if time.year > 1970 else time.replace(tzinfo=time.tzinfo or UTC)
    except (ValueError, OverflowError):
        return None


def moment(typed: str, option: str, *, end_of_day: bool = False) -> datetime:
    """Like `find_moment`, but raise an error that names the option if it is not a date."""
    if found := find_moment(typed, end_of_day=end_of_day):
        return found
    raise HandoverError(
        f"{option}: {typed!r} is not a date",
        hint="Write 2026-03-09, 2026-03-09T14:05, today, or a span such as 12h, 7d or 2w.",
    )


def age_in_days(time: datetime) -> int:
    return max(0, (datetime.now(UTC) - time).days)
