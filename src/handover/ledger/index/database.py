"""The connection to the index, on disk or in memory."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from handover.files import encode, prepare_file, remove_file, remove_tree
from handover.ledger.index import file
from handover.project import Project

_WAIT_SECONDS = 60
"""How long a command waits for another to bring the index up to date."""
_SETTINGS = "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = OFF"
_SCHEMA = Path(__file__).with_name("schema.sql")
_COMPACT = json.JSONEncoder(separators=(",", ":"))
_RELEASED_CACHES = "cache"
"""Release 0.1.0 kept the text of entries in this folder."""


class Database:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        """None for an index in memory."""
        self._connection = self._connect()
        self._update: Callable[[Database], None] = lambda database: None
        self._is_writing = False

    @classmethod
    def on_disk(cls, project: Project) -> "Database":
        """Open this working tree's index. A new one replaces those of other releases."""
        folder = project.local()
        path = Path(file.path_of(str(project.root)))
        if not path.exists():
            for other in [folder / _RELEASED_CACHES, *folder.glob(f"{file.PREFIX}*")]:
                if not other.name.startswith(path.name):
                    with suppress(OSError):
                        remove_tree(other)
        return cls(path)

    @classmethod
    def copy_in_memory(cls, project: Project) -> "Database":
        """Start from the index on disk if it can be read, and never write to that."""
        database = cls()
        if original := file.open_for_reading(str(project.root)):
            with closing(original):
                original.backup(database._connection)
        return database

    def __del__(self) -> None:
        with suppress(AttributeError, sqlite3.Error):
            self._connection.close()

    def keep_with(self, update: Callable[["Database"], None]) -> "Database":
        """Run an update now, and again on an empty index if this one turns out to be damaged."""
        self._update = update
        try:
            with self.writing():
                update(self)
        except sqlite3.Error as error:
            self._recover_from(error)
        return self

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make all the changes of a block or none, while other writers wait."""
        self._connection.executescript(f"{_SETTINGS}; BEGIN IMMEDIATE")
        self._is_writing = True
        try:
            with self._connection:
                if not self.rows("SELECT 1 FROM sqlite_master LIMIT 1"):
                    for statement in _SCHEMA.read_text(encoding="utf-8").split("\n\n"):
                        self.run(statement)
                yield
        finally:
            self._is_writing = False

    def rows(self, query: str, *parameters: object) -> list[Any]:
        try:
            return self._connection.execute(query, _bound(parameters)).fetchall()
        except sqlite3.Error as error:
            if self._is_writing:
                raise
            self._recover_from(error)
        return self._connection.execute(query, _bound(parameters)).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *parameters)]

    def run(self, statement: str, *parameters: object) -> int:
        """Run a statement, and return the rowid of the row that it inserted."""
        return self._connection.execute(statement, _bound(parameters)).lastrowid or 0

    def run_for_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(statement, map(_bound, rows))

    def recall(self, question: str) -> dict[str, Any]:
        """Return the answer that was last remembered, or an empty one."""
        with suppress(sqlite3.Error, ValueError):
            for answer in self.column("SELECT answer FROM answers WHERE question = ?", question):
                return dict(json.loads(answer))
        return {}

    def remember(self, question: str, answer: dict[str, Any]) -> None:
        with suppress(sqlite3.Error):
            self.run("REPLACE INTO answers VALUES (?, ?)", question, as_json(answer))

    def _connect(self) -> sqlite3.Connection:
        if not self.path:
            return sqlite3.connect(":memory:", isolation_level=None)
        return sqlite3.connect(prepare_file(self.path), timeout=_WAIT_SECONDS, isolation_level=None)

    def _recover_from(self, error: sqlite3.Error) -> None:
        if not _is_damage(error):
            raise error
        self._connection.close()
        if self.path:
            remove_file(self.path)
        self._connection = self._connect()
        with self.writing():
            self._update(self)


def _is_damage(error: sqlite3.Error) -> bool:
    """Whether the file itself is at fault, and not a lock, the permissions or the disk."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
    faults = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT)
    return code in (sqlite3.SQLITE_ERROR, *faults)


def digest(text: str) -> str:
    return blake2b(encode(text), digest_size=12).hexdigest()


def as_json(value: object) -> str:
    return _COMPACT.encode(value)


def storable(text: str) -> str:
    """Return a text as the index spells it. SQLite refuses what stands for a byte outside UTF-8."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def _bound(parameters: Sequence[object]) -> list[object]:
    return [
        value if isinstance(value, str) and value.isascii() else _adapted(value)
        for value in parameters
    ]


def _adapted(value: object) -> object:
    if isinstance(value, str):
        return storable(value)
    return as_json(list(map(storable, value))) if isinstance(value, (list, set)) else value
