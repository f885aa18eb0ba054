"""Ranked search of items and entries. The index is a cache that is rebuilt when in doubt."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from handover.cache import Cache, digest
from handover.errors import HandoverError
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.model import REF_LETTERS
from handover.project import Project
from handover.text import words
from handover.views.data import Data, current_item_data, origin_data
from handover.views.places import Places

_SCHEMA = """
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS refs (ref TEXT, digest TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(
        text, why, context, names, content='', tokenize='unicode61'
    );
"""
_QUERY = """
    SELECT ref, -bm25(texts, 10, 4, 1, 4) FROM texts JOIN refs ON refs.rowid = texts.rowid
    WHERE texts MATCH ?
"""
_WEIGHT_WHEN_ENDED = 0.7
_MOST_TERMS = 40


class Hit(NamedTuple):
    ref: str
    record: Record
    item: ItemState | None
    """None where the entry's own account matched."""
    score: float


def search(
    project: Project, state: State, typed: str, paths: Sequence[str] = (), limit: int | None = 20
) -> list[Data]:
    """What has all the words, or failing that any, best first, and whether it still stands."""
    if not typed.strip():
        raise HandoverError("nothing to search for", hint="Give some words, a name or a path.")
    places = Places(project)
    if named := _named(state, typed.strip().lower()):
        return [_hit_data(places, named) | {"all_words": True}]
    records = places.within(state.records, paths) if paths else state.records
    wanted = {record.entry.id for record in records}
    for joint in ("AND", "OR") if len(_query_terms(typed)) > 1 else ("AND",):
        found = hits(Cache(project), state, typed, joint)
        if found := [hit for hit in found if hit.record.entry.id in wanted]:
            return [_hit_data(places, hit) | {"all_words": joint == "AND"} for hit in found[:limit]]
    return []


def hits(cache: Cache | None, state: State, typed: str, joint: str) -> list[Hit]:
    """All that match the words joined by AND or OR. Of equal ones, the newest comes first."""
    query = f" {joint} ".join(_query_terms(typed))
    scores = dict(_scores(cache, state, query)) if query else {}
    ids = {ref.partition(".")[0] for ref in scores}
    found = []
    for record in (record for record in state.records if record.entry.id in ids):
        items = {i.ref: i for field in REF_LETTERS for i in state.items(field, [record])}
        for ref, item in (*items.items(), (record.entry.id, None)):
            if ref in scores:
                weight = _WEIGHT_WHEN_ENDED if item and item.status != "live" else 1
                found.append(Hit(ref, record, item, scores[ref] * weight))
    return sorted(found, key=lambda hit: -hit.score)


def _named(state: State, ref: str) -> Hit | None:
    """Refs are not indexed, or `v1` would find every first validation."""
    record = state.by_id.get(ref.partition(".")[0])
    items = (
        item for field in REF_LETTERS for item in state.items(field, [record] if record else [])
    )
    return next((Hit(ref, item.record, item, 1) for item in items if item.ref == ref), None)


def _hit_data(places: Places, hit: Hit) -> Data:
    if hit.item:
        return current_item_data(places, hit.item)
    account = {"ref": hit.ref, "kind": "entry", "text": hit.record.entry.completed, "why": ""}
    rest = {"status": "history", "ended_by": [], "entry": hit.ref}
    return account | rest | origin_data(hit.record) | {"module": places.module(hit.record)}


def _scores(cache: Cache | None, state: State, query: str) -> list[tuple[str, float]]:
    # With the seal in its name, no database that a repository ships is ever opened.
    if cache and (file := cache.file(f"search-{digest(cache.seal + _SCHEMA)}.db")):
        with suppress(OSError):
            for old in set(file.parent.glob("search-*.db")) - {file}:
                old.unlink()
        try:
            return _ask(str(file), state, query)
        except sqlite3.Error:
            with suppress(OSError):
                file.unlink()
    try:
        return _ask(":memory:", state, query)
    except sqlite3.Error as error:
        raise HandoverError(
            f"cannot search: {error}", hint="Use a Python whose SQLite was built with FTS5."
        ) from error


def _ask(database: str, state: State, query: str) -> list[tuple[str, float]]:
    with closing(sqlite3.connect(database, isolation_level=None)) as connection, connection:
        connection.executescript(_SCHEMA)
        connection.execute("BEGIN IMMEDIATE")
        _update(connection, state)
        return connection.execute(_QUERY, [query]).fetchall()


def _update(connection: sqlite3.Connection, state: State) -> None:
    records = {digest(record.block.text.rstrip()): record for record in state.records}
    indexed = {key for (key,) in connection.execute("SELECT digest FROM refs")}
    # Starting again is rare, and leaves no word of a redacted entry behind.
    if not indexed <= records.keys():
        connection.execute("DELETE FROM refs")
        connection.execute("INSERT INTO texts (texts) VALUES ('delete-all')")
        indexed = set()
    for key in records.keys() - indexed:
        for ref, *texts in _documents(records[key]):
            names = " ".join(words.camel_case_names(" ".join(texts))).lower()
            row = connection.execute("INSERT INTO refs VALUES (?, ?)", [ref, key]).lastrowid
            connection.execute(
                "INSERT INTO texts (rowid, text, why, context, names) VALUES (?, ?, ?, ?, ?)",
                [row, *map(_indexed, [*texts, names])],
            )


def _documents(record: Record) -> Iterator[tuple[str, str, str, str]]:
    """(ref, text, why, context) for an entry and for each of its items."""
    entry = record.entry
    context = " ".join([entry.task, *entry.scope])
    yield (
        entry.id,
        entry.completed,
        f"{entry.notes} {entry.unknown} {entry.remarks}",
        f"{context} {entry.id} {entry.agent}",
    )
    for field in REF_LETTERS:
        for ref, item in entry.numbered(field):
            yield ref, item.text, item.why, context


def _indexed(text: str) -> str:
    """Return a text's stems. In a script without spaces, each character counts as a word."""
    spaced = re.sub(f"({words.UNSPACED})", r" \1 ", " ".join(words.words_of(text)))
    return " ".join(map(words.stem, spaced.split()))


def _query_terms(typed: str) -> list[str]:
    """Return an FTS5 expression for each word. Punctuation is dropped, so it is never syntax."""
    runs = re.sub(f"({words.UNSPACED}+)", r" \1 ", unicodedata.normalize("NFKC", typed)).split()
    pieces = [piece for run in runs for piece in _pairs(run) if _indexed(piece)]
    telling = [piece for piece in pieces if piece.lower() not in words.FILLER_WORDS]
    return list(dict.fromkeys(map(_query_term, telling or pieces)))[:_MOST_TERMS]


def _pairs(run: str) -> list[str]:
    """Cut text without spaces into overlapping pairs of characters."""
    if len(run) > 2 and re.match(words.UNSPACED, run):
        return [run[start : start + 2] for start in range(len(run) - 1)]
    return [run]


def _query_term(piece: str) -> str:
    """Match a name both taken apart and whole, and a word also as the start of a longer one."""
    phrases = dict.fromkeys([_indexed(piece), _indexed(piece.lower())])
    ending = "*" if len(piece) >= 3 and piece[-1].isalpha() else ""
    return "(" + " OR ".join(f'"{phrase}"{ending}' for phrase in phrases) + ")"
