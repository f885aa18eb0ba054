"""Each file's definitions, names and words, kept in the index so that it is parsed only once."""

import json
import os
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from handover.code.definitions import Definition, Kind, SourceFile
from handover.code.languages import language_of
from handover.files import encode, source_version
from handover.ledger.index.database import Database, as_json, digest, storable
from handover.ledger.index.file import IN_LIST
from handover.ledger.index.state import Index
from handover.ledger.layout import is_managed
from handover.maps.tree import Tree
from handover.output import with_progress, working
from handover.text.words import terms_of

NAME = re.compile(r"[^\W\d]\w+")
"""An identifier, in any language."""

_DATA = re.compile(
    r"(?:(?<!package)\.jsonl?|\.(?:snap|lock|svg|csv|tsv|map|po|sum|min\.\w+)|-lock\.yaml)$"
)
_LONGEST_TEXT = 400_000
_LONGEST_AVERAGE_LINE = 300
_HEAD_LINES = 5
_MOST_REPEATS = 12
"""A word that is in a file more often than this says no more about it."""
_SETTLED_NS = 50_000_000
"""A file that changed more recently than this may change again and keep its time."""


class Symbol(NamedTuple):
    path: str
    name: str
    """With the types around it, as in `Session.read`."""
    kind: Kind
    line: int
    signature: str
    terms: str
    """The stems of the words in its own lines, with spaces between them."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_member(self) -> bool:
        return "." in self.name


class Source(NamedTuple):
    path: str
    length: int
    """How many words it has."""
    definitions: int
    defines: list[str]
    """The names of its outermost definitions."""


class _Parsed(NamedTuple):
    definitions: list[tuple[str, Kind, int, str, str]]
    names: set[str]
    """Every identifier in it, if it is source code."""
    words: Counter[str]


class Symbols:
    """The index's tables about the files of a working tree, brought up to date."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._paths = {storable(path): path for path in tree.files if not is_managed(path)}
        self._database = Index.load(tree.project).database
        try:
            self._update()
        except sqlite3.Error:
            # The index is busy, read-only or damaged, and the next command may mend it.
            self._database = Database().keep_with(lambda _: None)
            self._update()
        rows = self._database.rows("SELECT source, path, length, count, defines FROM sources")
        self._sources = {
            id: Source(self._paths[path], length, count, defines.split())
            for id, path, length, count, defines in rows
            if path in self._paths
        }

    @property
    def sources(self) -> list[Source]:
        return list(self._sources.values())

    def occurrences(self, term: str) -> dict[str, Counter[str]]:
        """Return, by file, how often a stem is in its `path`, `names` and `body`."""
        query = "SELECT doc, col, count(*) FROM source_terms WHERE term = ? GROUP BY doc, col"
        found: dict[str, Counter[str]] = {}
        for id, column, times in self._database.rows(query, term):
            if source := self._sources.get(id):
                found.setdefault(source.path, Counter())[column] = times
        return found

    def mentions(self, names: Iterable[str]) -> dict[str, int]:
        """Return how many source files have each name."""
        query = f"SELECT name, files FROM source_names WHERE name {IN_LIST}"
        return dict(self._database.rows(query, set(names)))

    def defined_in(self, paths: Iterable[str]) -> dict[str, list[Symbol]]:
        query = (
            f"SELECT path, definitions FROM sources JOIN source_details USING (source) "
            f"WHERE path {IN_LIST}"
        )
        return {
            self._paths[path]: [Symbol(self._paths[path], *row) for row in json.loads(definitions)]
            for path, definitions in self._database.rows(query, list(paths))
        }

    def names_in(self, paths: Iterable[str]) -> set[str]:
        """Return every identifier that these files have."""
        query = f"SELECT names FROM sources JOIN source_details USING (source) WHERE path {IN_LIST}"
        texts = self._database.column(query, list(paths))
        return {name for text in texts for name in text.split()}

    @working("Indexing symbols")
    def _update(self) -> None:
        version = source_version("code", "maps/symbols")
        rows = self._database.rows("SELECT path, stamp, digest FROM sources")
        known = {path: (stamp, content) for path, stamp, content in rows}
        stamps = {key: f"{version} {self._stamp(path)}" for key, path in self._paths.items()}
        touched = [key for key in stamps if known.get(key, ("", ""))[0] != stamps[key]]
        removed = known.keys() - stamps.keys()
        if not touched and not removed:
            return
        # Parsing comes before the lock, which `add` and the hooks wait for.
        paths = (self._paths[key] for key in touched if not _DATA.search(key))
        # A partial clone would download, one by one, the files that a sparse checkout hides.
        texts = self.tree.texts(path for path in paths if not self.tree.files[path])
        digests, parsed = {}, {}
        for key in with_progress(touched, "Parsing files"):
            text = texts.get(self._paths[key], "")
            digests[key] = digest(version + text)
            if known.get(key, ("", ""))[1] != digests[key]:
                parsed[key] = _parse(key, text)
        with self._database.writing():
            self._replace({*removed, *parsed}, parsed)
            self._database.run_for_each(
                "UPDATE sources SET stamp = ?, digest = ? WHERE path = ?",
                [(stamps[key], digests[key], key) for key in touched],
            )

    def _stamp(self, path: str) -> str:
        """Return a text that changes whenever a file does."""
        now = time.time_ns()
        with suppress(OSError):
            status = os.lstat(f"{self.tree.project.root}/{path}")
            if now - status.st_ctime_ns < _SETTLED_NS:
                return f"unsettled {now}"
            return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return self.tree.files[path] or ""

    def _replace(self, outdated: set[str], parsed: dict[str, _Parsed]) -> None:
        database = self._database
        old = f"SELECT source FROM sources WHERE path {IN_LIST}"
        difference: Counter[str] = Counter()
        for names in database.column(
            f"SELECT names FROM source_details WHERE source IN ({old})", outdated
        ):
            difference.subtract(names.split())
        database.run(f"DELETE FROM source_texts WHERE rowid IN ({old})", outdated)
        database.run(f"DELETE FROM sources WHERE path {IN_LIST}", outdated)
        for path, file in parsed.items():
            self._insert(path, file)
            difference.update(file.names)
        database.run(
            "INSERT INTO source_names SELECT key, value FROM json_each(?) WHERE value "
            "ON CONFLICT DO UPDATE SET files = files + excluded.files",
            as_json(difference),
        )

    def _insert(self, path: str, file: _Parsed) -> None:
        names = [name for name, *_ in file.definitions]
        id = self._database.run(
            "INSERT INTO sources (path, length, count, defines) VALUES (?, ?, ?, ?)",
            path,
            file.words.total(),
            len(names),
            " ".join({name for name in names if "." not in name}),
        )
        details = (id, as_json(file.definitions), " ".join(file.names))
        self._database.run("INSERT INTO source_details VALUES (?, ?, ?)", *details)
        self._database.run(
            "INSERT INTO source_texts (rowid, path, names, body) VALUES (?, ?, ?, ?)",
            id,
            " ".join(terms_of(path)),
            " ".join(term for name in names for term in _terms(name.rpartition(".")[2])),
            "".join(f"{term} " * min(times, _MOST_REPEATS) for term, times in file.words.items()),
        )


def _parse(path: str, text: str) -> _Parsed:
    is_generated = len(text) > min(_LONGEST_TEXT, _LONGEST_AVERAGE_LINE * (text.count("\n") + 10))
    if is_generated or "\0" in text:
        return _Parsed([], set(), Counter())
    names = Counter(NAME.findall(text))
    words: Counter[str] = Counter()
    for name, times in names.items():
        for term in _terms(name):
            words[term] += times
    if not language_of(path):
        return _Parsed([], set(), words)
    file = SourceFile(path, encode(text))
    definitions = [
        (found.name, found.kind, found.line, found.signature, _own_terms(file, found))
        for found in file.definitions
    ]
    return _Parsed(definitions, set(names), words)


def _own_terms(file: SourceFile, definition: Definition) -> str:
    """Return a definition's stems. A type's are of its head, as its members have their own."""
    last = definition.last
    if definition.kind == "type":
        last = min(last, definition.line + _HEAD_LINES)
    names = set(NAME.findall("\n".join(file.lines[definition.first - 1 : last])))
    return " ".join(set().union(*map(_terms, names)))


_terms = lru_cache(maxsize=1 << 17)(terms_of)
