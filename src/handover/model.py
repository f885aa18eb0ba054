"""Entries, their items, and the table of item kinds.

These are named tuples because hooks load them on every commit, and importing `dataclasses`
would add a fifth to a hook's time.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeVar

REDACTED = "[REDACTED]"
MOST_PLACES = 3
UNDATED = datetime.fromtimestamp(0, UTC)

Priority = Literal["high", "normal", "low"]
PRIORITIES: tuple[Priority, ...] = ("high", "normal", "low")
PRIORITY_WORDS: dict[str, Priority] = {
    "high": "high",
    "urgent": "high",
    "critical": "high",
    "p0": "high",
    "p1": "high",
    "normal": "normal",
    "medium": "normal",
    "p2": "normal",
    "low": "low",
    "optional": "low",
    "nice to have": "low",
    "p3": "low",
}
"""What people and models call each priority, in lower case."""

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
    "confirms",
]
Role = Literal["caution", "knowledge", "work", "evidence", "proposal", "link"]


class Kind(NamedTuple):
    """One kind of item, and what it is called wherever it is written or shown."""

    field: Field
    """The attribute of `Entry` that holds the items, and their key in JSON."""
    role: Role
    """How views treat it. They list the live items of every `caution` and `knowledge` kind.
    The text of a `link` is a ref to another item or entry."""
    emoji: str
    label: str
    """As a ledger shows it."""
    flag: str
    """The flag of `add` and `amend`, without its dashes."""
    argument: str
    """The argument of the MCP tools."""
    help: str
    synonyms: tuple[str, ...] = ()
    """Other labels that people type."""
    letter: str = ""
    """In refs: `k3x9q2mf.t2` is the second to-do of entry `k3x9q2mf`. A link has no ref."""
    noun: str = ""
    """What one item is called, and its `kind` in JSON."""
    counted_as: str = ""
    """What to say after a number, where the noun will not do."""
    title: str = ""
    """The heading of a list of them."""
    always_listed: bool = False
    """Whether a ledger shows even a single item as a list under the label."""
    placed: bool = False
    """Whether an item can say which places in the code it is about."""

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys that `--from` accepts."""
        names = (self.field, self.argument, self.flag, self.label.lower().replace(" ", "_"))
        return tuple(name for name in dict.fromkeys(names) if name.isidentifier())


_KINDS = (
    Kind(
        field="decisions",
        role="knowledge",
        emoji="💡",
        label="Decision & Rationale",
        synonyms=("Decisions & Rationale", "Decision", "Decisions"),
        flag="decision",
        argument="decisions",
        help="A choice that was made.",
        letter="d",
        noun="decision",
        title="Decisions",
        placed=True,
        always_listed=True,
    ),
    Kind(
        field="rules",
        role="knowledge",
        emoji="📏",
        label="Rules",
        synonyms=("Rule",),
        flag="rule",
        argument="rules",
        help="What must stay true.",
        letter="r",
        noun="rule",
        title="Rules",
        placed=True,
    ),
    Kind(
        field="backlog",
        role="work",
        emoji="⏳",
        label="Unfinished Work (Backlog for Next Agent)",
        synonyms=("Unfinished", "Backlog", "Todo", "Todos", "To do", "Next steps"),
        flag="todo",
        argument="todos",
        help="Unfinished work. It may start with [high] or [low].",
        letter="t",
        noun="to-do",
        title="Backlog",
        placed=True,
        always_listed=True,
    ),
    Kind(
        field="warnings",
        role="caution",
        emoji="⚠️",
        label="Warning",
        synonyms=("Warnings",),
        flag="warning",
        argument="warnings",
        help="What will bite the next session.",
        letter="w",
        noun="warning",
        title="Warnings",
        placed=True,
    ),
    Kind(
        field="validation",
        role="evidence",
        emoji="🧪",
        label="Validation",
        synonyms=("Validated",),
        flag="validated",
        argument="validated",
        help="A command that was run, and its result.",
        letter="v",
        noun="validation",
        title="Validation",
    ),
    Kind(
        field="unverified",
        role="caution",
        emoji="❓",
        label="Not verified",
        synonyms=("Unverified",),
        flag="unverified",
        argument="unverified",
        help="What was not checked.",
        letter="u",
        noun="not verified",
        counted_as="unverified item",
        title="Not verified",
    ),
    Kind(
        field="proposed",
        role="proposal",
        emoji="📬",
        label="Proposed",
        flag="proposed",
        argument="proposed",
        help="A change to a map or an ADR that waits for a person.",
        letter="p",
        noun="proposed",
        counted_as="proposal",
        title="Proposed",
    ),
    Kind(
        field="closes",
        role="link",
        emoji="🏁",
        label="Closes",
        flag="closes",
        argument="closes",
        help="An item that this work finishes.",
    ),
    Kind(
        field="supersedes",
        role="link",
        emoji="🔁",
        label="Supersedes",
        flag="supersedes",
        argument="supersedes",
        help="An item that this entry replaces.",
    ),
    Kind(
        field="confirms",
        role="link",
        emoji="👍",
        label="Confirms",
        flag="confirms",
        argument="confirms",
        help="An item that is still true.",
        placed=True,
        # A release that does not know the field then sees an amendment as only adding lines.
        always_listed=True,
    ),
)
KINDS: dict[Field, Kind] = {kind.field: kind for kind in _KINDS}
"""Every kind, in the order in which an entry lists them."""


def fields_with(*roles: Role) -> tuple[Field, ...]:
    """Return the fields whose kind has one of these roles, role by role."""
    return tuple(kind.field for role in roles for kind in _KINDS if kind.role == role)


LIST_FIELDS = tuple(KINDS)
LINK_FIELDS = fields_with("link")
REF_LETTERS: dict[Field, str] = {kind.field: kind.letter for kind in _KINDS if kind.letter}
"""The fields whose items have refs."""
PLACED_FIELDS = tuple(f for f in fields_with("caution", "knowledge", "work") if KINDS[f].placed)
"""The fields whose items have refs and are about places, the most urgent first."""

_Function = TypeVar("_Function", bound=Callable[..., object])


def takes_items(
    parameter_for: Callable[[Kind], tuple[str, object, object]],
) -> Callable[[_Function], _Function]:
    """Declare a function's `**items` as one parameter for each kind, placed after `scope`.

    Typer and the MCP library read signatures. `parameter_for` gives a name, a type and a default.
    """
    from inspect import Parameter, Signature, signature

    def declare(function: _Function) -> _Function:
        *written, _ = signature(function).parameters.values()
        position = [parameter.name for parameter in written].index("scope") + 1
        written[position:position] = [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation, default=default)
            for name, annotation, default in map(parameter_for, _KINDS)
        ]
        function.__dict__["__signature__"] = Signature(written)
        return function

    return declare


class Item(NamedTuple):
    """One element of a list field."""

    text: str
    why: str = ""
    priority: Priority = "normal"
    done: bool = False
    struck: bool = False
    commit: str = ""
    """For a validation or a confirmation, what HEAD was at the time."""
    about: tuple[str, ...] = ()
    """Places such as `src/pay.py#charge`, a file, a folder, or `.` for the whole repository."""
    observed: bool = False
    """For a validation, whether handover saw the result itself. Otherwise it is a claim."""
    fingerprint: tuple[str, ...] = ()
    """Names the code that it was observed on, if that is known: a digest, and its folders."""

    def texts(self) -> tuple[str, ...]:
        """Return all that the item's writer said."""
        return self.text, self.why, *self.about

    def with_texts(self, change: Callable[[str], str]) -> "Item":
        """Return the item with each of its texts changed."""
        about = tuple(map(change, self.about))
        return self._replace(text=change(self.text), why=change(self.why), about=about)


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
    confirms: tuple[Item, ...] = ()
    attributes: tuple[str, ...] = ()
    """What else the comment line holds, such as a later release's `name=value`, as written."""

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
        """Yield a field's items, each with its ref."""
        for position, item in enumerate(self.items(field), 1):
            yield f"{self.id}.{REF_LETTERS[field]}{position}", item

    def texts(self) -> Iterator[tuple[str, str]]:
        """Yield all that the entry's writer said, as (field, text)."""
        yield from (("agent", self.agent), ("task", self.task), ("completed", self.completed))
        yield from (("scope", path) for path in self.scope)
        for field in LIST_FIELDS:
            for item in self.items(field):
                yield from ((field, text) for text in item.texts())
        yield from (("notes", text) for text in (self.notes, self.unknown, self.remarks))

    def with_texts(self, change: Callable[[str], str]) -> "Entry":
        """Return the entry with each of its texts changed."""
        entry = self
        for field in LIST_FIELDS:
            items = (item.with_texts(change) for item in self.items(field))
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
