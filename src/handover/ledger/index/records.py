"""Storing a record in the index, and getting it back without parsing it."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from handover.findings import Finding
from handover.ledger.blocks import Block
from handover.ledger.index.database import Database, as_json
from handover.ledger.index.file import IN_LIST
from handover.ledger.snapshot import Record
from handover.model import LIST_FIELDS, Entry, Item

NEWEST_FIRST = "entries.moment DESC, copies.path DESC, copies.position DESC"
"""The order of `State.records`, for a query that joins `entries` and `copies`."""


def load(database: Database, ids: Iterable[str] | None = None) -> list[Record]:
    """Return those of the entries that exist, or all, newest first."""
    query = """
        SELECT coalesce(merged, packed), line, start
        FROM entries JOIN copies USING (copy) JOIN records USING (copy)
    """
    if ids is None:
        rows = database.rows(f"{query} ORDER BY {NEWEST_FIRST}")
    else:
        rows = database.rows(
            f"{query} WHERE entries.id {IN_LIST} ORDER BY {NEWEST_FIRST}", set(ids)
        )
    return [unpack(*row) for row in rows]


def has_session(database: Database, session: str) -> bool:
    """Whether any entry has this session. It searches the packed text, and unpacks nothing."""
    member = as_json({"session": session}).strip("{}")
    return bool(database.column("SELECT 1 FROM records WHERE instr(packed, ?) LIMIT 1", member))


def first_line_in(database: Database, path: str) -> int | None:
    """Return the line of a file's first entry, if it has one."""
    lines: list[int | None] = database.column("SELECT min(line) FROM copies WHERE path = ?", path)
    return lines[0]


def pack(record: Record) -> str:
    return as_json([record.path, record.ledger, record.block.text, fields_of(record.entry)])


def fields_of(entry: Entry) -> dict[str, Any]:
    """Return an entry as plain data, without the fields that it leaves empty."""
    defaults = Entry._field_defaults
    fields = {name: value for name, value in entry._asdict().items() if value != defaults[name]}
    times = {"time": entry.time, "updated": entry.updated}
    return fields | {name: time.isoformat() for name, time in times.items() if time}


def unpack(packed: str, line: int, start: int) -> Record:
    path, ledger, text, fields = json.loads(packed)
    for name, value in fields.items():
        if name in LIST_FIELDS:
            fields[name] = tuple(Item._make(map(_frozen, item)) for item in value)
        elif name in ("time", "updated"):
            fields[name] = datetime.fromisoformat(value)
        else:
            fields[name] = _frozen(value)
    return Record(Entry(**fields), Block(path, line, start, text), ledger)


def pack_findings(findings: list[Finding]) -> str | None:
    return as_json(findings) if findings else None


def unpack_findings(packed: str) -> list[Finding]:
    return list(map(Finding._make, json.loads(packed)))


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
