"""Entries and their items.

These are named tuples because hooks load them on every commit, and importing `dataclasses`
would add a fifth to a hook's time.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

Priority = Literal["high", "normal", "low"]
PRIORITIES: tuple[Priority, ...] = ("high", "normal", "low")

Field = Literal[
    "decisions",
    "rules",
    "backlog",
    "warnings",
    "validation",
    "unverified",
    "proposed",
    "closes",
    "supersedes",
]
REF_LETTERS: dict[Field, str] = {
    "decisions": "d",
    "rules": "r",
    "backlog": "t",
    "warnings": "w",
    "validation": "v",
    "unverified": "u",
    "proposed": "p",
}
"""The fields whose items have refs: `k3x9q2mf.t2` is the second to-do of entry `k3x9q2mf`."""
LINK_FIELDS: tuple[Field, ...] = ("closes", "supersedes")
LIST_FIELDS: tuple[Field, ...] = (*REF_LETTERS, *LINK_FIELDS)

REDACTED = "[REDACTED]"
UNDATED = datetime.fromtimestamp(0, UTC)


class Item(NamedTuple):
    """One element of a list field. Under `closes` and `supersedes` the text is a ref."""

    text: str
    why: str = ""
    priority: Priority = "normal"
    done: bool = False
    struck: bool = False
    commit: str = ""
    """For a validation, what HEAD was when it ran."""


class Entry(NamedTuple):
    """What one session left behind. A draft is an entry that has no id yet."""

    completed: str = ""
    task: str = ""
    agent: str = ""
    scope: tuple[str, ...] = ()
    """Paths from the repository's root. Folders end in a slash, and `.` is everything."""

    decisions: tuple[Item, ...] = ()
    rules: tuple[Item, ...] = ()
    backlog: tuple[Item, ...] = ()
    warnings: tuple[Item, ...] = ()
    validation: tuple[Item, ...] = ()
    unverified: tuple[Item, ...] = ()
    proposed: tuple[Item, ...] = ()
    closes: tuple[Item, ...] = ()
    supersedes: tuple[Item, ...] = ()
    notes: str = ""
    unknown: str = ""
    """Fields that this version does not know, as raw Markdown."""
    remarks: str = ""
    """Loose text that someone typed after the last field, as raw Markdown."""

    id: str = ""
    time: datetime = UNDATED
    zoned: bool = True
    """False when the heading gives no zone, and `time` assumes this machine's."""
    rev: int = 1
    updated: datetime | None = None
    author: str = ""
    session: str = ""
    ledger: str = ""
    """Outside a ledger (pending or archived), the one it belongs to."""

    @property
    def written(self) -> datetime:
        """When the entry was last written."""
        return self.updated or self.time

    def items(self, field: Field) -> tuple[Item, ...]:
        items: tuple[Item, ...] = getattr(self, field)
        return items

    def with_items(self, field: Field, items: tuple[Item, ...]) -> "Entry":
        return self._replace(**{field: items})  # type: ignore[arg-type]

    def numbered(self, field: Field) -> Iterator[tuple[str, Item]]:
        """A field's items, each with its ref."""
        for position, item in enumerate(self.items(field), 1):
            yield f"{self.id}.{REF_LETTERS[field]}{position}", item

    def texts(self) -> Iterator[tuple[str, str]]:
        """All that the entry's writer said, as (field, text)."""
        yield from (("agent", self.agent), ("task", self.task), ("completed", self.completed))
        yield from (("scope", path) for path in self.scope)
        for field in LIST_FIELDS:
            for item in self.items(field):
                yield from ((field, item.text), (field, item.why))
        yield from (("notes", text) for text in (self.notes, self.unknown, self.remarks))

    def with_texts(self, change: Callable[[str], str]) -> "Entry":
        """The entry with each of its texts changed."""
        entry = self
        for field in LIST_FIELDS:
            items = (i._replace(text=change(i.text), why=change(i.why)) for i in self.items(field))
            entry = entry.with_items(field, tuple(items))
        return entry._replace(
            agent=change(self.agent),
            task=change(self.task),
            scope=tuple(map(change, self.scope)),
            completed=change(self.completed),
            notes=change(self.notes),
            unknown=change(self.unknown),
            remarks=change(self.remarks),
        )


class Caller(NamedTuple):
    """Who is running the command. A person has no agent and no session."""

    agent: str = ""
    session: str = ""
