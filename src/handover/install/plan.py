"""The steps of `init` and `uninstall`, and the report of them.

Steps are planned before any is taken, so that a dry run can show them and a failure can undo them.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from handover.errors import HandoverError
from handover.files import (
    FileChange,
    Reversible,
    decode,
    make_executable,
    move,
    remove_file,
    unified_diff,
)
from handover.git.repo import Repo
from handover.git.settings import set_local_value

Rewrite = Callable[[str | None], str | None]
"""From a file's text, its new text. None means that there is no such file."""

_PAST_TENSE = {
    "create": "Created",
    "update": "Updated",
    "remove": "Removed",
    "move": "Moved",
    "set": "Set",
    "unset": "Unset",
}


class Step(Reversible, Protocol):
    @property
    def purpose(self) -> str:
        """What the changed thing is for, as in `the commit-msg hook`."""

    @property
    def action(self) -> str:
        """`create`, `update`, `remove`, `move`, `set` or `unset`."""

    @property
    def paths(self) -> list[Path]:
        """The files that it touches."""

    def target(self, root: Path) -> str: ...

    def diff(self, root: Path) -> str: ...


class Edit(FileChange):
    """A step that creates, changes or removes a file."""

    def __init__(self, path: Path, old: str | None, new: str | None, purpose: str) -> None:
        super().__init__(path, old, new)
        self.purpose = purpose

    @property
    def action(self) -> str:
        if self.old is None:
            return "create"
        return "remove" if self.new is None else "update"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    def target(self, root: Path) -> str:
        return shown_path(self.path, root)

    def diff(self, root: Path) -> str:
        return unified_diff(self.old, self.new, self.target(root), self.target(root))


class ScriptEdit(Edit):
    """An edit that leaves its file executable."""

    def write(self, text: str) -> None:
        super().write(text)
        make_executable(self.path)

    def remove(self) -> None:
        # The folder stays even if it is empty, since a link or `core.hooksPath` may lead to it.
        remove_file(self.path)


class Move(NamedTuple):
    """A step that puts a file or a link somewhere else."""

    source: Path
    destination: Path
    purpose: str

    @property
    def action(self) -> str:
        return "move"

    @property
    def paths(self) -> list[Path]:
        return [self.source, self.destination]

    def target(self, root: Path) -> str:
        return " -> ".join(shown_path(path, root) for path in self.paths)

    def diff(self, root: Path) -> str:
        return ""

    def apply(self) -> None:
        move(self.source, self.destination)

    def undo(self) -> None:
        move(self.destination, self.source)


class Setting(NamedTuple):
    """A step that changes a key of the clone's git config. None means that it is not set."""

    repo: Repo
    key: str
    old: str | None
    new: str | None
    purpose: str

    @property
    def action(self) -> str:
        return "unset" if self.new is None else "set"

    @property
    def paths(self) -> list[Path]:
        return []

    def target(self, root: Path) -> str:
        return f"git config {self.key}"

    def diff(self, root: Path) -> str:
        values = (("-", self.old), ("+", self.new))
        return "\n".join(f"{sign}{self.key} = {value}" for sign, value in values if value)

    def apply(self) -> None:
        set_local_value(self.repo, self.key, self.new)

    def undo(self) -> None:
        set_local_value(self.repo, self.key, self.old)


class Plan(NamedTuple):
    steps: list[Step]
    notes: list[str]
    """What the user should know, or must still do."""


class Outcome(NamedTuple):
    """What `init` or `uninstall` did, or would do."""

    root: Path
    steps: list[Step]
    notes: list[str]
    next_steps: list[str]
    dry_run: bool
    offers: Sequence[str] = ()
    """What the repository holds that handover can use now."""

    def as_json(self) -> dict[str, object]:
        changes = [
            {
                "action": step.action,
                "target": step.target(self.root),
                "purpose": step.purpose,
                "diff": step.diff(self.root),
            }
            for step in self.steps
        ]
        return {
            "dry_run": self.dry_run,
            "changes": changes,
            "notes": [*self.notes, *self.offers],
            "next": self.next_steps,
        }

    def as_text(self) -> str:
        changes = "\n".join(self._describe(step) for step in self.steps)
        parts = [changes.rstrip() or "Nothing to change."]
        if self.notes:
            parts.append("\n".join(self.notes))
        if self.next_steps:
            parts.append("\n  ".join(["Next:", *self.next_steps]))
        if self.offers:
            parts.append("\n  ".join(["What this repository can have today:", *self.offers]))
        return "\n\n".join(parts)

    def _describe(self, step: Step) -> str:
        subject = f"{step.target(self.root)} ({step.purpose})"
        if self.dry_run:
            return f"Would {step.action} {subject}\n{step.diff(self.root)}\n"
        return f"{_PAST_TENSE[step.action]:<7} {subject}"


def read_text(path: Path) -> str | None:
    """Return a file's exact content, or None if there is no such file."""
    try:
        return decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def edit(path: Path, rewrite: Rewrite, purpose: str) -> list[Edit]:
    """Plan the edit that `rewrite` makes to a file, or none if it changes nothing."""
    old = read_text(path)
    try:
        new = rewrite(old)
    except HandoverError as error:
        error.path = error.path or str(path)
        raise
    return [] if new == old else [Edit(path, old, new, purpose)]


def shown_path(path: Path, root: Path) -> str:
    """Spell a path from the root when it is inside, and in full otherwise."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
