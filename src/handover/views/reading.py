"""Reading every entry quickly: an entry whose text was parsed before is not parsed again."""

from datetime import datetime
from hashlib import blake2b
from typing import Any

from handover.files import encode
from handover.ledger.blocks import Block
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.model import LIST_FIELDS, Entry, Item
from handover.project import Project
from handover.views.cache import Cache

_WORTH_SAVING = 50
"""Fewer entries than this are parsed sooner than the cache is written."""
_LISTS = {Entry._fields.index(field) for field in LIST_FIELDS}
_SCOPE, _TIME, _UPDATED = map(Entry._fields.index, ("scope", "time", "updated"))


def read_state(project: Project, commit: str | None = None) -> State:
    """All entries of the working tree, or of a commit."""
    snapshot = Snapshot.of_commit(project, commit) if commit else Snapshot.of_worktree(project)
    blocks = {_digest(block): block for block in snapshot.blocks()}
    cache = Cache(project)
    rows = cache.load("entries")
    parsed, problems = snapshot.read(block for key, block in blocks.items() if key not in rows)
    fresh = {_digest(record.block): record for record in parsed}
    records = {
        key: fresh[key] if key in fresh else _unpack(rows[key], block)
        for key, block in blocks.items()
        if key in fresh or key in rows
    }
    # Text that has left the ledger may have been redacted, so it leaves the cache too.
    stale = not rows.keys() <= blocks.keys()
    if not commit and (stale or sum(map(_stands_alone, parsed)) >= _WORTH_SAVING):
        kept = {key: record for key, record in records.items() if _stands_alone(record)}
        cache.save("entries", {key: rows.get(key) or _pack(kept[key]) for key in kept})
    return State(records.values(), problems)


def _digest(block: Block) -> str:
    return blake2b(encode(block.path + block.text), digest_size=12).hexdigest()


def _stands_alone(record: Record) -> bool:
    """Whether its text says it all. A pending entry that names no ledger depends on the config."""
    return record.ledger in (record.path, record.entry.ledger)


def _pack(record: Record) -> list[Any]:
    entry = record.entry
    row: list[Any] = [*entry, record.ledger]
    row[_TIME], row[_UPDATED] = entry.time.isoformat(), entry.updated and entry.updated.isoformat()
    return row


def _unpack(row: list[Any], block: Block) -> Record:
    *values, ledger = row
    for position in _LISTS:
        items = values[position]
        values[position] = tuple(map(Item._make, items)) if items else ()
    values[_SCOPE] = tuple(values[_SCOPE])
    values[_TIME] = datetime.fromisoformat(values[_TIME])
    values[_UPDATED] = values[_UPDATED] and datetime.fromisoformat(values[_UPDATED])
    return Record(Entry._make(values), block, ledger)
