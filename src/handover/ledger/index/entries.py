"""Bringing the index's entries and items up to date, at the cost of what has changed.

A file is read if its stat differs, split if its text does, and only its new blocks are parsed.
Which copy of an entry counts, and what has become of an item, is decided by `State`'s own rules.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from handover.ledger.blocks import Block, damage
from handover.ledger.copies import one_copy_each
from handover.ledger.ids import former_id, refs_linked_by
from handover.ledger.index import mentions, records
from handover.ledger.index.database import Database, as_json, digest, storable
from handover.ledger.index.file import IN_LIST
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import ItemState, State
from handover.model import LINK_FIELDS, REDACTED, REF_LETTERS
from handover.output import with_progress

_CLOCK_TICK_SECONDS = 2
"""A file can change twice within a tick of the file system's clock, and keep its stat."""


class _Copy(NamedTuple):
    """A row of `copies`."""

    copy: int
    id: str
    moment: float
    position: int
    line: int
    start: int


def update(database: Database, snapshot: Snapshot) -> bool:
    """Make the index hold the entries of a snapshot. Return whether any text has left it."""
    change = _Change(database)
    if change.read_files(snapshot):
        change.finish()
    return change.removed_text


def add(database: Database, found: Iterable[Record]) -> None:
    """Add entries that are in no file of the index."""
    change = _Change(database)
    change.locate([(change.add_copy(record, ""), record.block) for record in found])
    change.finish()


def digest_here(text: str) -> str:
    """Return a digest that differs by time zone, as a heading without one is read in this one."""
    return digest(_zone() + text)


def _zone() -> str:
    return f"{time.tzname[0]} {time.timezone}"


def _stamp(root: Path, path: str, blob: str | None) -> str:
    """Return a text that differs whenever a file does, or "" if none can be given yet."""
    if blob:
        return f"{blob} {_zone()}"
    found = os.stat(f"{root}/{path}")
    if abs(time.time() - found.st_mtime) < _CLOCK_TICK_SECONDS:
        return ""
    return f"{found.st_mtime_ns} {found.st_ctime_ns} {found.st_size} {found.st_ino} {_zone()}"


class _Change:
    """The steps of one update, and what each leaves for the next."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.parsed: dict[int, Record] = {}
        """By copy, the records that this update has parsed."""
        self.chosen: dict[str, Record] = {}
        """By id, the copies that it has found to count."""
        self.unsettled: set[str] = set()
        """The entries that have gained or lost a copy."""
        self.to_replay: set[str] = set()
        """The entries whose items may be new, or have a new status."""
        self.removed_text = False

    def read_files(self, snapshot: Snapshot) -> bool:
        """Update `files` and `copies`. Return whether any file has changed."""
        rows = self.database.rows("SELECT path, stamp, digest FROM files")
        known = {path: (stamp, text_digest) for path, stamp, text_digest in rows}
        stamps = {}
        for path, blob in snapshot.files.items():
            was = known.pop(storable(path), ("", ""))
            stamp = _stamp(snapshot.project.root, path, blob)
            if not stamp or stamp != was[0]:
                stamps[path] = stamp, was
        changed = bool(known)
        for path in known:
            self._drop(self.database.rows("SELECT copy, id FROM copies WHERE path = ?", path))
            self.database.run("DELETE FROM files WHERE path = ?", path)
        for path, text in with_progress(snapshot.texts(stamps).items(), "Reading ledgers"):
            stamp, (old_stamp, old_digest) = stamps[path]
            if digest_here(text) != old_digest:
                self._read_file(snapshot, path, text, stamp)
                changed = True
            elif stamp != old_stamp:
                self.database.run("UPDATE files SET stamp = ? WHERE path = ?", stamp, path)
        return changed

    def finish(self) -> None:
        """Update the tables that are derived from `copies`."""
        # The findings of a conflict name lines, which any change to a file may shift.
        in_conflict = self.database.column("SELECT id FROM entries WHERE conflicts IS NOT NULL")
        for id in with_progress(sorted(self.unsettled.union(in_conflict)), "Indexing entries"):
            self._settle(id)
        self._replay()

    def _read_file(self, snapshot: Snapshot, path: str, text: str, stamp: str) -> None:
        known: defaultdict[str, list[_Copy]] = defaultdict(list)
        query = f"SELECT digest, {', '.join(_Copy._fields)} FROM copies WHERE path = ?"
        for block_digest, *row in self.database.rows(query, path):
            known[block_digest].append(_Copy._make(row))
        problems, text_digest = damage(path, text), digest_here(text)
        found: list[tuple[_Copy, Block]] = []
        for block in snapshot.blocks([path]):
            if same := known.get(block_digest := digest_here(block.text)):
                found.append((same.pop(), block))
                continue
            reading = snapshot.read([block])
            problems += reading.problems
            for record in reading.records:
                # The ledger of a pending entry that names none depends on the config and the tree.
                if record.ledger not in (record.path, record.entry.ledger):
                    stamp = text_digest = block_digest = ""
                found.append((self.add_copy(record, block_digest), block))
        self._drop((copy.copy, copy.id) for copies in known.values() for copy in copies)
        self.locate(found)
        row = path, stamp, text_digest, records.pack_findings(problems)
        self.database.run("REPLACE INTO files VALUES (?, ?, ?, ?)", *row)

    def add_copy(self, record: Record, block_digest: str) -> _Copy:
        id, moment = record.entry.id, record.entry.time.timestamp()
        insert = "INSERT INTO copies (path, digest, id, moment) VALUES (?, ?, ?, ?)"
        copy = self.database.run(insert, record.path, block_digest, id, moment)
        self.database.run("INSERT INTO records VALUES (?, ?)", copy, records.pack(record))
        self.parsed[copy] = record
        self.unsettled.add(id)
        return _Copy(copy, id, moment, position=-1, line=0, start=0)

    def _drop(self, copies: Iterable[tuple[int, str]]) -> None:
        for copy, id in copies:
            self.database.run("DELETE FROM copies WHERE copy = ?", copy)
            self.unsettled.add(id)

    def locate(self, found: list[tuple[_Copy, Block]]) -> None:
        """Note where a file's copies are now. One that is kept newest first is read backwards."""
        if found and found[0][0].moment > found[-1][0].moment:
            found = found[::-1]
        moved = [
            (position, block.line, block.start, copy.copy)
            for position, (copy, block) in enumerate(found)
            if (copy.position, copy.line, copy.start) != (position, block.line, block.start)
        ]
        statement = "UPDATE copies SET position = ?, line = ?, start = ? WHERE copy = ?"
        self.database.run_for_each(statement, moved)

    def _settle(self, id: str) -> None:
        """Choose the copy that counts. An entry that only moved keeps what was derived from it."""
        copies = self._copies_of(id)
        old_digest = self.database.column("SELECT digest FROM entries WHERE id = ?", id)
        if not copies:
            self._delete(id)
            return
        best, conflicts = one_copy_each(copies.values())
        record = self.chosen[id] = best[id]
        fields = records.fields_of(record.entry._replace(ledger=record.ledger))
        if [new_digest := digest(as_json(fields))] != old_digest:
            if old_digest:
                self._delete(id)
            self._insert(record, new_digest)
        place = record.path, record.line
        copy = next(copy for copy, other in copies.items() if (other.path, other.line) == place)
        merged = None if copies[copy] is record else records.pack(record)
        statement = "UPDATE entries SET copy = ?, merged = ?, conflicts = ? WHERE id = ?"
        self.database.run(statement, copy, merged, records.pack_findings(conflicts), id)

    def _copies_of(self, id: str) -> dict[int, Record]:
        query = """
            SELECT copy, packed, line, start FROM copies JOIN records USING (copy)
            WHERE id = ? ORDER BY path, position
        """
        rows = self.database.rows(query, id)
        return {copy: self.parsed.get(copy) or records.unpack(*row) for copy, *row in rows}

    def _delete(self, id: str) -> None:
        targets = self.database.column("SELECT target_entry FROM links WHERE entry = ?", id)
        self.to_replay.update(targets)
        self.database.run("DELETE FROM entries WHERE id = ?", id)
        self.removed_text = True
        # Answers about history name the paths of scopes.
        if id in self.chosen and REDACTED in self.chosen[id].block.text:
            self.database.run("DELETE FROM answers")

    def _insert(self, record: Record, entry_digest: str) -> None:
        entry = record.entry
        row = entry.id, entry_digest, record.ledger, entry.time.timestamp()
        insert = "INSERT INTO entries (id, digest, ledger, moment, written) VALUES (?, ?, ?, ?, ?)"
        self.database.run(insert, *row, entry.written.timestamp())
        links: list[tuple[str, str, str, str]] = [
            (entry.id, field, ref, ref.partition(".")[0])
            for field in LINK_FIELDS
            for ref in refs_linked_by(entry, field)
        ]
        if former := former_id(entry):
            links.append((entry.id, "former", former, former))
        self.database.run_for_each("INSERT INTO links VALUES (?, ?, ?, ?)", links)
        mentions.add_scope(self.database, entry.id, record)
        self.to_replay.update([entry.id], (target_entry for *_, target_entry in links))

    def _replay(self) -> None:
        """Write the items whose row is missing or wrong, given the entries that link to theirs."""
        # A link may name an entry by the id that it had before it was reformatted.
        for both in self.database.rows("SELECT entry, target FROM links WHERE field = 'former'"):
            if not self.to_replay.isdisjoint(both):
                self.to_replay.update(both)
        query = f"SELECT entry FROM links WHERE target_entry {IN_LIST}"
        ids = self.to_replay.union(self.database.column(query, self.to_replay))
        at_hand = [self.chosen[id] for id in sorted(ids & self.chosen.keys())]
        state = State([*records.load(self.database, ids - self.chosen.keys())[::-1], *at_hand])
        query = f"SELECT ref, status, about, confirmed FROM items WHERE entry {IN_LIST}"
        known = set(self.database.rows(query, self.to_replay))
        replayed = [record for record in state.records if record.entry.id in self.to_replay]
        for record in reversed(replayed):
            for field in REF_LETTERS:
                for number, found in enumerate(state.items(field, [record]), 1):
                    if _standing(found) not in known:
                        self._write_item(found, number)

    def _write_item(self, found: ItemState, number: int) -> None:
        entry, item = found.record.entry, found.item
        statement = """
            REPLACE INTO items (
                ref, status, about, confirmed,
                entry, time, agent, field, number, priority, text, why
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """
        origin = entry.id, entry.time.isoformat(timespec="seconds"), entry.agent
        said = found.field, number, item.priority, item.text, item.why
        self.database.run(statement, *_standing(found), *origin, *said)
        mentions.replace(self.database, found.ref, found.about, "about")
        if not found.about:
            mentions.add_scope(self.database, found.ref, found.record)


def _standing(found: ItemState) -> tuple[str, str, str, str]:
    """Return an item's ref, and what other entries can change about it."""
    confirmed = found.confirmed_by[-1].entry.id if found.confirmed_by else ""
    return found.ref, found.status, as_json(found.about), confirmed
