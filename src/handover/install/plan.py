"""Changes that are planned first, so that they can be shown, and made all or not at all.

What `init` or `uninstall` did or would do, for people and as JSON.
"""

import difflib
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from handover.errors import HandoverError
from handover.files import decode, encode, write_atomically


class Step(Protocol):
    @property
    def purpose(self) -> str: ...

    @property
    def action(self) -> str:
        """`create`, `update`, `remove`, `move`, `set` or `unset`."""

    @property
    def paths(self) -> list[Path]:
        """The files that it touches."""

    def target(self, root: Path) -> str: ...

    def diff(self, root: Path) -> str: ...

    def apply(self) -> None: ...

    def undo(self) -> None: ...


class Edit(NamedTuple):
    """A file's content before and after. None means that there is no such file."""

    path: Path
    old: str | None
    new: str | None
    purpose: str
    """What the file or our part of it is for, as in `the commit-msg hook`."""
    executable: bool = False

    @property
    def action(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "update"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    def target(self, root: Path) -> str:
        return name_of(self.path, root)

    def diff(self, root: Path) -> str:
        name = self.target(root)
        old, new = ((text or "").splitlines() for text in (self.old, self.new))
        source, result = ("/dev/null" if text is None else name for text in (self.old, self.new))
        return "\n".join(difflib.unified_diff(old, new, source, result, lineterm=""))

    def apply(self) -> None:
        self._become(self.new)

    def undo(self) -> None:
        self._become(self.old)

    def _become(self, text: str | None) -> None:
        if text is None:
            self.path.unlink(missing_ok=True)
            # An empty hooks folder may be what a link or `core.hooksPath` leads to.
            if not self.executable:
                _prune(self.path.parent)
            return
        write_atomically(self.path, encode(text))
        if self.executable:
            mode = stat.S_IMODE(self.path.stat().st_mode)
            self.path.chmod(mode | (mode & 0o444) >> 2)


class Move(NamedTuple):
    """A file or link that is put somewhere else, whole."""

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
        return " -> ".join(name_of(path, root) for path in self.paths)

    def diff(self, root: Path) -> str:
        return ""

    def apply(self) -> None:
        _move(self.source, self.destination)

    def undo(self) -> None:
        _move(self.destination, self.source)


class Plan(NamedTuple):
    steps: list[Step]
    notes: list[str]
    """What the user should know, or must still do."""


def read_text(path: Path) -> str | None:
    """A file's exact content, or None if there is no such file."""
    try:
        return decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def edit(
    path: Path,
    change: Callable[[str | None], str | None],
    purpose: str,
    *,
    executable: bool = False,
) -> list[Edit]:
    """The edit that `change` makes to a file's text, or none if it changes nothing."""
    old = read_text(path)
    try:
        new = change(old)
    except HandoverError as error:
        error.path = error.path or str(path)
        raise
    return [] if new == old else [Edit(path, old, new, purpose, executable)]


def apply_all(steps: Iterable[Step]) -> None:
    """Make every change, or take back those made so far when one fails."""
    with ExitStack() as rollback:
        for step in steps:
            step.apply()
            rollback.callback(step.undo)
        rollback.pop_all()


def name_of(path: Path, root: Path) -> str:
    """A path as it is shown: from the root when it is inside."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    link = os.readlink(source) if source.is_symlink() else None
    if link is None or os.path.isabs(link):
        source.rename(destination)
    else:
        destination.symlink_to(os.path.relpath(source.parent / link, destination.parent))
        source.unlink()
    _prune(source.parent)


def _prune(folder: Path) -> None:
    """Remove folders that have become empty, as git does."""
    with suppress(OSError):
        os.removedirs(folder)


_DONE = {"create": "Created", "update": "Updated", "remove": "Removed", "move": "Moved"}


class Outcome(NamedTuple):
    root: Path
    steps: list[Step]
    notes: list[str]
    next_steps: list[str]
    dry_run: bool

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
            "notes": self.notes,
            "next": self.next_steps,
        }

    def as_text(self) -> str:
        parts = ["\n".join(map(self._describe, self.steps)).rstrip() or "Nothing to change."]
        if self.notes:
            parts.append("\n".join(self.notes))
        if self.next_steps:
            parts.append("\n  ".join(["Next:", *self.next_steps]))
        return "\n\n".join(parts)

    def _describe(self, step: Step) -> str:
        subject = f"{step.target(self.root)} ({step.purpose})"
        if self.dry_run:
            return f"Would {step.action} {subject}\n{step.diff(self.root)}\n"
        return f"{_DONE.get(step.action, step.action.capitalize()):<7} {subject}"
