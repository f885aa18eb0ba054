"""Comparing items with the code: inferring their places, and judging what they rest on."""

import json
import sqlite3
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from handover.code.basis import Basis, Verdict, basis_of, judge, spans_of
from handover.code.places import Place, infer, spelt
from handover.code.revision import Code
from handover.git import walk
from handover.git.repo import GitError
from handover.ledger.index import mentions, waiting
from handover.ledger.index.database import as_json
from handover.ledger.index.file import IN_LIST, stamp_of
from handover.ledger.index.origins import origins
from handover.ledger.index.waiting import NEEDS_A_LOOK
from handover.ledger.state import ItemState
from handover.model import KINDS
from handover.output import with_progress

if TYPE_CHECKING:
    from handover.ledger.index.state import Index

_BATCH = 100
NO_HISTORY = "this clone lacks the history since it was written"


class Examined(NamedTuple):
    """A row of `bases`."""

    origin: str
    until: str
    basis: Basis


def examine(index: "Index", refs: list[str]) -> None:
    """Bring items up to date in this order, until the index's deadline.

    The work is done between short writes, so that hooks and other commands can go on meanwhile.
    """
    # An index that is locked or read-only, or a partial clone that is offline, leaves them waiting.
    with Code(index.project) as code, suppress(sqlite3.OperationalError, GitError):
        examiner = _Examiner(index, code)
        for done, ref in enumerate(with_progress(refs, "Comparing notes with the code")):
            if time.monotonic() > index.deadline:
                break
            if done % _BATCH == 0:
                examiner.save()
                examiner.load(refs[done : done + _BATCH])
            examiner.examine(ref)
        examiner.save()


def examined(index: "Index", refs: list[str]) -> dict[str, Examined]:
    """Return, by ref, what the items rest on, for those that have been examined."""
    query = f"""
        SELECT ref, origin, until, basis FROM bases
        WHERE ref {IN_LIST} AND (origin != '' OR until IN (?, ?))
    """
    valid = waiting.until_committed(index.places), waiting.until_fetched(index.places)
    return {
        ref: Examined(origin, until, Basis.from_json(json.loads(basis)))
        for ref, origin, until, basis in index.database.rows(query, refs, *valid)
    }


class _Examiner:
    """Takes items a batch at a time, because one search of history finds all their commits."""

    def __init__(self, index: "Index", code: Code) -> None:
        self.index, self.code = index, code
        self.database, self.places = index.database, index.places
        self.now = code.at(index.places.commit)
        self.items: dict[str, ItemState] = {}
        self.known: dict[str, Examined] = {}
        self.origins: dict[str, str] = {}
        self.rows: dict[str, tuple[int, str]] = {}
        self.results: list[tuple[str, Examined, Verdict]] = []

    def load(self, refs: list[str]) -> None:
        self.rows = self._rows(refs)
        self.items = {item.ref: item for item in self.index.find(self.rows)}
        self.known = examined(self.index, refs)
        new = [item for ref, item in self.items.items() if ref not in self.known]
        self.origins = {}
        with suppress(GitError):
            self.origins = origins(self.code, new, self.places.tip)

    def examine(self, ref: str) -> None:
        if item := self.items.get(ref):
            found = self.known.get(ref) or self._first_look(item)
            verdict = judge(found.basis, self.now, self.index.follow)
            if found.until == waiting.until_fetched(self.places):
                verdict = verdict._replace(state="unknown", reason=NO_HISTORY)
            self.results.append((ref, found, verdict))

    def save(self) -> None:
        if not self.results:
            return
        with self.database.writing():
            # Another command may have changed or removed an item meanwhile.
            rows = self._rows(list(self.rows))
            for ref, found, verdict in self.results:
                if rows.get(ref) == self.rows[ref]:
                    self._write(ref, found, verdict)
        self.results = []

    def _rows(self, refs: list[str]) -> dict[str, tuple[int, str]]:
        """Return each item's rowid, which any change to it renews, and its stored places."""
        query = f"SELECT ref, rowid, about FROM items WHERE ref {IN_LIST}"
        return {ref: (rowid, about) for ref, rowid, about in self.database.rows(query, refs)}

    def _first_look(self, item: ItemState) -> Examined:
        origin = self.origins.get(item.ref)
        if origin and origin not in self._cut_off:
            with suppress(GitError):
                return Examined(origin, "", self._basis(item, origin))
        until = waiting.until_fetched if origin else waiting.until_committed
        return Examined("", until(self.places), self._basis(item, self.places.commit))

    def _basis(self, item: ItemState, commit: str | None) -> Basis:
        then, text = self.code.at(commit), f"{item.item.text} {item.item.why}"
        scope = self.places.ever(self.places.scope(item.record))
        stored = json.loads(self.rows[item.ref][1])
        places = list(map(Place.read, stored)) or infer(then, text, scope)
        is_fault = KINDS[item.field].role in ("caution", "work")
        return basis_of(then, text, places, scope, is_fault=is_fault)

    def _write(self, ref: str, found: Examined, verdict: Verdict) -> None:
        database, is_placed = self.database, found.basis.is_placed
        # An item that rests on nothing keeps the marks of age of its entry's scope.
        state = verdict.state if is_placed or verdict.state != "unknown" else ""
        # Finding the commits is slow, so they are kept for as long as the verdict is the same.
        statement = """
            REPLACE INTO bases VALUES (?1, ?2, ?3, ?4, ?5, (
                SELECT commits FROM bases JOIN items USING (ref)
                WHERE ref = ?1 AND origin = ?2 AND lost = ?5 AND reason = ?6
            ))
        """
        row = ref, found.origin, found.until, as_json(found.basis), as_json(verdict.lost)
        database.run(statement, *row, verdict.reason)
        statement = "UPDATE items SET examined = 1, state = ?, reason = ? WHERE ref = ?"
        database.run(statement, state, verdict.reason, ref)
        files = verdict.files
        if verdict.state in NEEDS_A_LOOK:
            # Whoever took its code from where it was last seen has yet to be asked.
            files = files.union(database.column("SELECT path FROM watched WHERE ref = ?", ref))
        database.run("DELETE FROM watched WHERE ref = ?", ref)
        root = self.index.project.root
        stamps = [(ref, path, stamp_of(f"{root}/{path}")) for path in files]
        database.run_for_each("INSERT INTO watched VALUES (?, ?, ?)", stamps)
        database.run("DELETE FROM spans WHERE ref = ?", ref)
        spans = [(ref, *span) for span in spans_of(found.basis, verdict.places, self.now)]
        database.run_for_each("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?)", spans)
        if is_placed:
            stored = json.loads(self.rows[ref][1])
            places = [spelt(self.now, place) for place in verdict.places]
            places = places or stored or [str(anchor.place) for anchor in found.basis.anchors]
            mentions.replace(database, ref, places, "about" if stored else "inferred")

    @cached_property
    def _cut_off(self) -> list[str]:
        return walk.cut_off(self.index.project.repo, self.places.tip or "")
