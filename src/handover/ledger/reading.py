"""Reading every entry quickly: an entry whose text was parsed before is not parsed again."""

from datetime import datetime
from typing import Any, NamedTuple

from handover.findings import Finding
from handover.ledger.blocks import Block
from handover.ledger.cache import Cache, digest
from handover.ledger.damage import damage
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.model import LIST_FIELDS, Entry, Item
from handover.project import Project

_WORTH_SAVING = 50
"""Fewer entries than this are parsed sooner than the cache is written."""
_LISTS = [Entry._fields.index(field) for field in LIST_FIELDS]
_SCOPE, _TIME, _UPDATED = map(Entry._fields.index, ("scope", "time", "updated"))


class _Place(NamedTuple):
    """A block of a file, and its entry as `_pack` gives it if that is known."""

    line: int
    start: int
    end: int
    digest: str
    packed: list[Any] | None


def read_state(project: Project, commit: str | None = None) -> State:
    """All entries of the working tree, or of a commit."""
    snapshot = Snapshot.of_commit(project, commit) if commit else Snapshot.of_worktree(project)
    return state_of(snapshot, remember=not commit)


def state_of(snapshot: Snapshot, *, remember: bool = True) -> State:
    """For looking things up only: checks and edits parse the files themselves."""
    cache = Cache(snapshot.project)
    saved = cache.load("entries")
    files: dict[str, tuple[str, list[Any]]] = {}
    records: list[Record] = []
    problems: list[Finding] = []
    parsed, stale = 0, not saved.keys() <= snapshot.files.keys()
    for path, text in snapshot.texts().items():
        problems += damage(path, text)
        was, places = saved.get(path, ("", []))
        if (now := digest(text)) != was:
            known = {place.digest: place.packed for place in map(_Place._make, places)}
            places = [_place(block, known) for block in snapshot.blocks([path])]
            stale |= not known.keys() <= {place.digest for place in places}
        for position, (line, start, end, key, packed) in enumerate(places):
            block = Block(path, line, start, text[start:end])
            if packed:
                records.append(_unpack(packed, block))
                continue
            found, faults = snapshot.read([block])
            records += found
            problems += faults
            if found and _stands_alone(found[0]):
                places[position] = _Place(line, start, end, key, _pack(found[0]))
                parsed += 1
        files[path] = now, places
    # Text that has left the ledger may have been redacted, so it leaves the cache too.
    if remember and (stale or parsed >= _WORTH_SAVING):
        cache.save("entries", files)
    return State(records, problems)


def _place(block: Block, known: dict[str, list[Any] | None]) -> _Place:
    key = digest(block.text.rstrip())
    return _Place(block.line, block.start, block.end, key, known.get(key))


def _stands_alone(record: Record) -> bool:
    """Whether its text says it all. A pending entry that names no ledger depends on the config."""
    return record.ledger in (record.path, record.entry.ledger)


def _pack(record: Record) -> list[Any]:
    entry = record.entry
    packed: list[Any] = [*entry, record.ledger]
    packed[_TIME] = entry.time.isoformat()
    packed[_UPDATED] = entry.updated and entry.updated.isoformat()
    return packed


def _unpack(packed: list[Any], block: Block) -> Record:
    *values, ledger = packed
    for position in _LISTS:
        items = values[position]
        values[position] = tuple(map(Item._make, items)) if items else ()
    values[_SCOPE] = tuple(values[_SCOPE])
    values[_TIME] = datetime.fromisoformat(values[_TIME])
    values[_UPDATED] = values[_UPDATED] and datetime.fromisoformat(values[_UPDATED])
    return Record(Entry._make(values), block, ledger)
