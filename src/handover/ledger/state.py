"""What is true now: the replay of all entries, and the cache that makes loading them quick."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import Any, Literal, NamedTuple

from handover.cache import Cache, digest
from handover.errors import HandoverError
from handover.findings import Finding
from handover.ledger.blocks import Block, damage
from handover.ledger.copies import one_copy_each
from handover.ledger.ids import refs_in
from handover.ledger.snapshot import Reading, Record, Snapshot
from handover.model import LIST_FIELDS, PRIORITIES, REF_LETTERS, Entry, Field, Item
from handover.project import Project

Status = Literal["live", "closed", "superseded", "struck"]

_WORTH_SAVING = 50
"""Fewer entries than this are parsed sooner than the cache is written."""
_LISTS = [Entry._fields.index(field) for field in LIST_FIELDS]
_SCOPE, _TIME, _UPDATED = map(Entry._fields.index, ("scope", "time", "updated"))


class ItemState(NamedTuple):
    """An item, and what has become of it."""

    ref: str
    field: Field
    item: Item
    record: Record
    status: Status
    ended_by: tuple[Record, ...]
    """The entries that closed or superseded it, oldest first."""


class State:
    """Entries from any number of places, each counted once."""

    def __init__(self, records: Iterable[Record], problems: Iterable[Finding] = ()) -> None:
        self.by_id, conflicts = one_copy_each(_in_written_order(records))
        self.problems = [*problems, *conflicts]
        """Entries that could not be read, and copies that disagree."""
        oldest_first = sorted(self.by_id.values(), key=lambda record: record.entry.time)
        self.records = oldest_first[::-1]
        """Newest first."""
        self._closed = _links(oldest_first, "closes")
        self._superseded = _links(oldest_first, "supersedes")

    @classmethod
    def load(cls, project: Project, commit: str | None = None) -> "State":
        """Read the ledgers, archive and pending entries of the working tree, or of a commit."""
        snapshot = Snapshot.of_commit(project, commit) if commit else Snapshot.of_worktree(project)
        return cls(*read_through_cache(snapshot, remember=not commit))

    def items(self, field: Field, records: Iterable[Record] | None = None) -> Iterator[ItemState]:
        """A field's items with their status; by default of all entries, newest first."""
        for record in self.records if records is None else records:
            for ref, item in record.entry.numbered(field):
                yield self._state_of(ref, field, item, record)

    def live(self, field: Field, records: Iterable[Record] | None = None) -> list[ItemState]:
        """Return the items that are not closed, superseded or struck."""
        return [state for state in self.items(field, records) if state.status == "live"]

    def backlog(self, records: Iterable[Record] | None = None) -> list[ItemState]:
        """The open to-dos: by priority, then the newest entry's first, in their written order."""
        todos = self.live("backlog", records)
        return sorted(todos, key=lambda todo: PRIORITIES.index(todo.item.priority))

    def record(self, ref: str) -> Record:
        """The entry that a ref names or is part of. A unique start of its id is enough."""
        id = ref.strip().lower().partition(".")[0]
        if id in self.by_id:
            return self.by_id[id]
        matches = [known for known in self.by_id if len(id) >= 4 and known.startswith(id)]
        if len(matches) == 1:
            return self.by_id[matches[0]]
        raise HandoverError(
            f"{'ambiguous' if matches else 'unknown'} ref {ref!r}",
            hint="`handover log` lists entries and `handover backlog` open items, with their refs.",
        )

    def item(self, ref: str) -> ItemState:
        """The item that a ref such as `k3x9q2mf.t2` names."""
        record = self.record(ref)
        items = {state.ref: state for field in REF_LETTERS for state in self.items(field, [record])}
        if found := items.get(f"{record.entry.id}.{ref.strip().lower().partition('.')[2]}"):
            return found
        raise HandoverError(
            f"unknown ref {ref!r}: the entry at {record.path}:{record.line} has no such item",
            hint=f"Its items are {', '.join(items)}." if items else "It has no items.",
        )

    def _state_of(self, ref: str, field: Field, item: Item, record: Record) -> ItemState:
        id = record.entry.id
        superseded = self._superseded.get(ref, ()) + self._superseded.get(id, ())
        closed = self._closed.get(ref, ()) + self._closed.get(id, ())
        status: Status = "live"
        if item.struck:
            status = "struck"
        elif superseded:
            status = "superseded"
        elif closed or item.done:
            status = "closed"
        return ItemState(ref, field, item, record, status, superseded or closed)


def _links(records: list[Record], field: Field) -> dict[str, tuple[Record, ...]]:
    links: dict[str, tuple[Record, ...]] = {}
    for record in records:
        for link in record.entry.items(field):
            for ref in refs_in(link):
                links[ref] = (*links.get(ref, ()), record)
    return links


def _in_written_order(records: Iterable[Record]) -> Iterator[Record]:
    """Position breaks ties of time, so a file that is kept newest first is read backwards."""
    for _, group in groupby(records, key=lambda record: record.path):
        file = list(group)
        yield from reversed(file) if file[0].entry.time > file[-1].entry.time else file


class _Place(NamedTuple):
    """A block of a file, and its entry as `_pack` gives it if that is known."""

    line: int
    start: int
    end: int
    digest: str
    packed: list[Any] | None


def read_through_cache(snapshot: Snapshot, *, remember: bool = True) -> Reading:
    """Read every entry, and parse only the texts that were not parsed before.

    Checks do not use this: a refusal never depends on a cache.
    """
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
            if found and _is_cacheable(found[0]):
                places[position] = _Place(line, start, end, key, _pack(found[0]))
                parsed += 1
        files[path] = now, places
    # Text that has left the ledger may have been redacted, so it leaves the cache too.
    if remember and (stale or parsed >= _WORTH_SAVING):
        cache.save("entries", files)
    return Reading(records, problems)


def _place(block: Block, known: dict[str, list[Any] | None]) -> _Place:
    key = digest(block.text.rstrip())
    return _Place(block.line, block.start, block.end, key, known.get(key))


def _is_cacheable(record: Record) -> bool:
    """A pending entry that names no ledger depends on the config, and not on its text alone."""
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
