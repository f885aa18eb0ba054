"""What is true now, asked of the index. It is for looking things up: checks parse the files."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from handover.errors import HandoverError
from handover.findings import Finding
from handover.git.repo import GitError
from handover.ledger.blocks import Block
from handover.ledger.index import entries, mentions, records, waiting
from handover.ledger.index.database import Database
from handover.ledger.index.file import IN_LIST
from handover.ledger.index.records import NEWEST_FIRST
from handover.ledger.places import Places, scope_path
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import ItemState, State
from handover.model import REF_LETTERS, Field, Item, Priority
from handover.output import working
from handover.paths import OUR_FOLDER
from handover.project import Project

_TEXT_WEIGHTS = "10, 4, 1, 4"
"""How much a word counts in each column of `texts`."""


class Summary(NamedTuple):
    """Enough of a live item to rank it, without loading its entry."""

    ref: str
    entry: str
    field: Field
    priority: Priority
    text: str
    why: str
    ledger: str
    has_places: bool
    """Whether it has places of its own, and not just its entry's scope."""

    @classmethod
    def of(cls, found: ItemState) -> "Summary":
        item, record = found.item, found.record
        said = found.field, item.priority, item.text, item.why
        return cls(found.ref, record.entry.id, *said, record.ledger, bool(found.about))


class Match(NamedTuple):
    """An item or an entry's account that fits a full-text query."""

    ref: str
    entry: str
    status: str | None
    """None for an entry."""
    score: float


class Index(State):
    """A `State` that loads an entry when it is asked for, and can be asked which to load."""

    by_id: "_Entries"  # type: ignore[assignment]

    def __init__(self, places: Places) -> None:
        self.places, self.project, self.database = places, places.project, places.database
        self.by_id = _Entries(self.database)
        self.deadline = 0.0
        """By `time.monotonic`, when to stop comparing items with the code."""
        self._links_by_target: dict[str, list[tuple[Field, str, str]]] = {}

    @classmethod
    @working("Indexing the ledger")
    def load(
        cls,
        project: Project,
        commit: str | None = None,
        *,
        snapshot: Snapshot | None = None,
        seconds: float = 20,
        in_memory: bool = False,
        afresh: bool = False,
    ) -> "Index":
        """Bring the index up to date with the working tree, or build one in memory for a commit.

        A caller that holds the ledger's lock may give its snapshot, to spare listing the files.
        Items that are not compared with the code within `seconds` wait for the next command.
        An index `in_memory` starts from the stored one, and one built `afresh` from nothing.
        """

        def update(database: Database) -> None:
            if commit:
                files = Snapshot.of_commit(project, commit)
            else:
                files = snapshot or Snapshot.of_worktree(project)
            cls(Places(project, database, commit)).update(files)

        def opened(database: Database) -> Index:
            index = cls(Places(project, database.keep_with(update), commit))
            if seconds:
                index.examine(seconds=seconds)
            return index

        # A repository that does not use handover gets nothing written into it.
        if not commit and not afresh and (project.root / OUR_FOLDER).is_dir():
            if not in_memory:
                with suppress(sqlite3.Error, OSError, HandoverError):
                    return opened(Database.on_disk(project))
            with suppress(sqlite3.Error, OSError):
                return opened(Database.copy_in_memory(project))
        try:
            return opened(Database())
        except sqlite3.OperationalError as error:
            hint = "Use a Python whose SQLite was built with FTS5 and JSON."
            raise HandoverError(f"cannot index the entries: {error}", hint=hint) from error

    def update(self, snapshot: Snapshot) -> None:
        """Make the tables agree with a snapshot and with the tree. Call it while writing."""
        if entries.update(self.database, snapshot):
            mentions.forget_unused(self.database)
            # The words of deleted rows stay in a full-text table until its parts are merged.
            self.database.run("INSERT INTO texts (texts) VALUES ('optimize')")
        # A partial clone that is offline cannot tell where a file went.
        with suppress(GitError):
            mentions.follow(self.database, self.places)
        if self.database.path:
            self._make_searchable()
        waiting.follow_head(self.places)

    def examine(self, refs: Collection[str] | None = None, seconds: float = 0) -> None:
        """Bring the places and states of these items, or of the newest entries', up to date.

        This stops at the deadline, or if that is later after `seconds`.
        """
        self.deadline = max(self.deadline, time.monotonic() + seconds)
        if found := waiting.waiting(self.places, refs):
            from handover.ledger.index.examine import examine

            examine(self, found)

    def follow(self, path: str) -> list[str]:
        """Return what a path is called now."""
        return self.places.now([path])

    def of_others(self, found: Iterable[Record]) -> "Index":
        """Return an index in memory of entries from elsewhere, with their places in this tree."""
        other = Index(Places(self.project, Database(), self.places.commit))
        with other.database.writing():
            entries.add(other.database, found)
            mentions.follow(other.database, self.places)
        return other

    @cached_property
    def records(self) -> list[Record]:  # type: ignore[override]
        """Every entry, newest first. Use `records_of` where fewer will do."""
        return self.by_id.keep(records.load(self.database))

    @cached_property
    def problems(self) -> list[Finding]:  # type: ignore[override]
        packed = self.database.column("""
            SELECT problems FROM files WHERE problems IS NOT NULL
            UNION ALL SELECT conflicts FROM entries WHERE conflicts IS NOT NULL
        """)
        return [finding for findings in packed for finding in records.unpack_findings(findings)]

    def records_of(self, ids: Iterable[str]) -> list[Record]:
        """Return those of the entries that exist, newest first."""
        return self.by_id.keep(records.load(self.database, ids))

    def find(self, refs: Iterable[str]) -> list[ItemState]:
        """Return those of the items that exist, in the order given."""
        refs = list(refs)
        rows = self.database.rows(f"SELECT entry, field FROM items WHERE ref {IN_LIST}", refs)
        loaded = {record.entry.id: record for record in self.records_of(id for id, _ in rows)}
        found = {
            item.ref: item
            for id, field in set(rows)
            if id in loaded
            for item in self.items(field, [loaded[id]])
        }
        return [found[ref] for ref in refs if ref in found]

    def summaries(
        self, ids: Iterable[str] | None = None, fields: Iterable[Field] = REF_LETTERS
    ) -> list[Summary]:
        """Return the live items of these entries, or of all, the newest entry's first."""
        chosen = "" if ids is None else f"AND entries.id {IN_LIST}"
        query = f"""
            SELECT ref, entry, field, priority, text, why, ledger, EXISTS (
                SELECT 1 FROM mentions WHERE mentions.ref = items.ref AND source != 'scope'
            )
            FROM entries JOIN copies USING (copy) JOIN items ON entry = entries.id
            WHERE status = 'live' AND field {IN_LIST} {chosen} ORDER BY {NEWEST_FIRST}, number
        """
        rows = self.database.rows(query, list(fields), *([] if ids is None else [set(ids)]))
        return list(map(Summary._make, rows))

    def newest_ids(self, ids: Iterable[str] | None = None, limit: int | None = None) -> list[str]:
        """Return these ids, or all, newest first."""
        query = "SELECT entries.id FROM entries JOIN copies USING (copy)"
        order = f"ORDER BY {NEWEST_FIRST} LIMIT {-1 if limit is None else limit:d}"
        if ids is None:
            return self.database.column(f"{query} {order}")
        return self.database.column(f"{query} WHERE entries.id {IN_LIST} {order}", set(ids))

    @cached_property
    def ledgers(self) -> list[str]:
        """The ledgers that hold an entry, or that a pending or archived one belongs to."""
        return self.database.column("SELECT DISTINCT ledger FROM entries")

    def ids_in_ledgers(self, ledgers: Iterable[str]) -> list[str]:
        return self.database.column(f"SELECT id FROM entries WHERE ledger {IN_LIST}", set(ledgers))

    def newest_of_each_ledger(self) -> list[Record]:
        rows = self.database.rows("SELECT id, max(moment) FROM entries GROUP BY ledger")
        return self.records_of(id for id, _ in rows)

    def in_files(self, paths: Iterable[str]) -> list[Record]:
        """Return the entries whose copy that counts is in one of these files."""
        query = f"SELECT entries.id FROM copies JOIN entries USING (id, copy) WHERE path {IN_LIST}"
        return self.records_of(self.database.column(query, set(paths)))

    def written_since(self, seconds: float) -> list[Record]:
        """Return the entries that were written or amended at or after a time."""
        return self.records_of(
            self.database.column("SELECT id FROM entries WHERE written >= ?", seconds)
        )

    def unknown(self, blocks: list[Block]) -> list[Block]:
        """Return the blocks whose text the file of the same name here lacks."""
        query = f"SELECT digest FROM copies WHERE path {IN_LIST}"
        known = set(self.database.column(query, {block.path for block in blocks}))
        return [block for block in blocks if entries.digest_here(block.text) not in known]

    def matches(self, query: str) -> list[Match]:
        """Return what fits an FTS5 query, the newest entry's first."""
        if not self.database.path:
            self._make_searchable()
        statement = f"""
            SELECT documents.ref, documents.entry, status, -bm25(texts, {_TEXT_WEIGHTS})
            FROM texts JOIN documents ON document = texts.rowid
            JOIN entries ON entries.id = documents.entry JOIN copies USING (copy)
            LEFT JOIN items ON items.ref = documents.ref
            WHERE texts MATCH ? ORDER BY {NEWEST_FIRST}, status IS NULL, document
        """
        return list(map(Match._make, self.database.rows(statement, query)))

    def files_matching(self, query: str) -> list[str]:
        """Return the files that hold a copy of an entry that fits an FTS5 query."""
        ids = {match.entry for match in self.matches(query)}
        return self.database.column(f"SELECT DISTINCT path FROM copies WHERE id {IN_LIST}", ids)

    def states(self, refs: Iterable[str]) -> dict[str, tuple[str, str]]:
        """By ref, the state and its reason, for those of the live items that were examined."""
        query = f"""
            SELECT ref, state, reason FROM items
            WHERE state != '' AND status = 'live' AND ref {IN_LIST}
        """
        return {ref: (state, reason) for ref, state, reason in self.database.rows(query, set(refs))}

    def linking(self, field: Field, target: str) -> tuple[Record, ...]:
        id = target.partition(".")[0]
        if id not in self._links_by_target:
            query = "SELECT field, target, entry FROM links WHERE target_entry = ?"
            self._links_by_target[id] = self.database.rows(query, id)
        ids = [link[2] for link in self._links_by_target[id] if link[:2] == (field, target)]
        if len(ids) > 1:
            ids = self.newest_ids(ids)[::-1]
        return tuple(filter(None, map(self.by_id.get, ids)))

    def superseded_twice(self) -> list[str]:
        return self.database.column("""
            SELECT target_entry FROM links WHERE field = 'supersedes'
            GROUP BY target_entry HAVING count(*) > 1
        """)

    def _state_of(self, ref: str, field: Field, item: Item, record: Record) -> ItemState:
        query = """
            SELECT written, path, name
            FROM mentions JOIN whereabouts USING (written, ledger)
            WHERE ref = ? AND source != 'scope' ORDER BY mentions.rowid
        """
        about = tuple(_spelt(*place) for place in self.database.rows(query, ref))
        return super()._state_of(ref, field, item, record)._replace(about=about)

    def _make_searchable(self) -> None:
        if ids := self.database.column("SELECT id FROM entries WHERE NOT searchable"):
            # A hook that finds nothing new should not pay for loading the stemmer.
            from handover.ledger.index import texts

            texts.add(self.database, ids)


class _Entries(Mapping[str, Record]):
    """The index's entries by id, each loaded once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: dict[str, Record] = {}

    def keep(self, found: list[Record]) -> list[Record]:
        return [self._loaded.setdefault(record.entry.id, record) for record in found]

    def __getitem__(self, id: str) -> Record:
        if id not in self._loaded:
            self.keep(records.load(self._database, [id]))
        return self._loaded[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._database.column("SELECT id FROM entries"))

    def __len__(self) -> int:
        return int(self._database.column("SELECT count(*) FROM entries")[0])


def _spelt(written: str, path: str, name: str) -> str:
    """Return a place as it was written, but under its present name."""
    if path and path != scope_path(written):
        written = f"{path}/" if written.endswith("/") else path
    return f"{written}#{name}" if name else written
