"""Changing the files that hold entries: one writer at a time, all or nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from handover.errors import HandoverError
from handover.files import apply_all, locked, newline_of
from handover.git import changes
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.blocks import Block, damage, outline
from handover.ledger.format import format_entry
from handover.ledger.index.state import Index
from handover.ledger.private import is_private
from handover.ledger.snapshot import Snapshot
from handover.model import Entry
from handover.project import Project
from handover.system import namesake

_KEEP_FILE = f"{layout.PENDING}.gitkeep"


class Edit:
    """Changes to ledger files, collected in memory until `save`."""

    def __init__(self, project: Project, *, dry_run: bool = False) -> None:
        self.project = project
        self.dry_run = dry_run
        self.snapshot = Snapshot.of_worktree(project)
        self._replacements: dict[str, dict[Block, str]] = {}
        self._additions: dict[str, list[str]] = {}
        self._as_found = self.snapshot
        self._rewrites: dict[str, str] = {}

    @cached_property
    def state(self) -> Index:
        """The entries as they were found, for looking things up. Edits start from `snapshot`."""
        return Index.load(self.project, snapshot=self._as_found, seconds=0, in_memory=self.dry_run)

    def update_index(self) -> Index:
        """Show the index what was saved. Hooks read it as it is, and must know at once."""
        if self.dry_run:
            return self.state
        changed = [*self._additions, *self._replacements, *self._rewrites]
        return Index.load(self.project, snapshot=self._as_found.with_disk(changed), seconds=1)

    @cached_property
    def uncommitted(self) -> list[str]:
        return changes.uncommitted(self.project.repo)

    @cached_property
    def _is_private(self) -> bool:
        return is_private(self.project)

    def may_append_to(self, path: str) -> bool:
        """Whether entries may go into a file. A private ledger's stay where git ignores them."""
        return not self._is_private or bool(changes.ignored_among(self.project.repo, [path]))

    def put(self, entry: Entry) -> str:
        """Store a new entry bound for `entry.ledger`, and give the file that holds it."""
        if self._is_private:
            # Ignored files are the same on every branch, so the entry need not wait.
            choices = (entry.ledger, pending_path(entry))
            path = next(filter(self.may_append_to, choices), layout.GLOBAL_LEDGER)
        else:
            path = entry.ledger if self.project.on_trunk else pending_path(entry)
        stored = entry if layout.is_pending(path) else entry._replace(ledger="")
        self.append(path, format_entry(stored))
        return path

    def append(self, path: str, text: str) -> None:
        if path not in self._additions and not self.may_append_to(path):
            raise HandoverError(
                f"the ledger is private, but git does not ignore {path}",
                hint="Add that file to .git/info/exclude. Nothing was written.",
            )
        self._additions.setdefault(path, []).append(text)

    def replace(self, block: Block, text: str) -> None:
        self._replacements.setdefault(block.path, {})[block] = text

    def remove(self, block: Block) -> None:
        self.replace(block, "")

    def rewrite(self, path: str, text: str) -> None:
        """Replace a whole file, and show the result in `snapshot`. Do this before other changes."""
        self._rewrites[path] = text
        self.snapshot = Snapshot.of_texts(self.project, self._as_found.texts() | self._rewrites)

    def results(self) -> dict[str, str]:
        """The new text of each file that changes, "" for one that goes.

        Files that gain entries come first, so a crash leaves a second copy and never a loss.
        """
        paths = dict.fromkeys([*self._additions, *self._replacements, *self._rewrites])
        results = {path: self._result(path) for path in paths}
        return {path: text for path, text in results.items() if text != self._original(path)}

    def save(self) -> bool:
        """Write every change or none, unless this is a dry run. Return whether git staged them."""
        if self.dry_run:
            return False
        new: dict[str, str | None] = {}
        results = self.results()
        # Without a file that stays, git takes a fold for a rename of the pending folder.
        if any(map(layout.is_pending, results)) and not (self.project.root / _KEEP_FILE).exists():
            new[_KEEP_FILE] = ""
        new |= {path: text or None for path, text in results.items()}
        apply_all(
            self.project.change(path, self._original(path) or None, text)
            for path, text in new.items()
        )
        written = [path for path, text in new.items() if text is not None]
        removed = [path for path, text in new.items() if text is None]
        return not self._is_private and changes.stage(self.project.repo, written, removed)

    def _original(self, path: str) -> str:
        if path in self._as_found.files:
            return self._as_found.texts([path])[path]
        # A ledger in a folder that git ignores is in no snapshot, and must not be overwritten.
        ignored = (self.project.root / path).is_file()
        if ignored and (other := namesake(self.project.root / path)):
            raise HandoverError(
                f"this disk cannot hold {path} beside {other}, as it ignores case",
                hint=f"Rename {other}. Nothing was written.",
            )
        return Snapshot(self.project, {path: None}).texts()[path] if ignored else ""

    def _result(self, path: str) -> str:
        text = self._rewrites.get(path, self._original(path))
        if faults := damage(path, text):
            raise HandoverError(f"{faults[0].place}: {faults[0].message}", hint=faults[0].hint)
        if (self.project.root / path).is_symlink():
            hint = "Git stores only the link, so checks would see no entries. Use a real file."
            raise HandoverError(f"{path} is a link", hint=hint)
        replacements, additions = self._replacements.get(path, {}), self._additions.get(path, [])
        found = outline(path, text)
        # What is replaced may reach beyond an entry, to the title above it.
        gone = {old.start + b.start for old in replacements for b in outline(path, old.text).blocks}
        meant = [block for block in found.blocks if block.start not in gone]
        for new in (*replacements.values(), *additions):
            meant += outline(path, new).blocks
        text = _replaced(text, replacements)
        if additions:
            text = appended(text if text.strip() else _header(path), additions)
        if self._differ(meant, outline(path, text).blocks):
            raise HandoverError(
                "the file would not read back with the entries that it should hold",
                hint="Close the code fence or comment that is open in it. Nothing was written.",
                path=path,
                line=found.unclosed_fence or 0,
            )
        return text if text.strip("\ufeff \t\r\n") else ""

    def _differ(self, meant: list[Block], written: list[Block]) -> bool:
        """Whether the blocks hold other entries. Loose text after an entry is no part of this."""
        same = {block.text.rstrip() for block in meant} & {block.text.rstrip() for block in written}

        def entries(blocks: list[Block]) -> Counter[Entry]:
            reading = self.snapshot.read(b for b in blocks if b.text.rstrip() not in same)
            return Counter(record.entry._replace(remarks="") for record in reading.records)

        return len(meant) != len(written) or entries(meant) != entries(written)


@contextmanager
def editing(project: Project, *, dry_run: bool = False) -> Iterator[Edit]:
    """An edit under the working tree's lock, which the OS frees if the holder dies."""
    if dry_run:
        yield Edit(project, dry_run=True)
        return
    with locked(project.local() / "ledger.lock"):
        yield Edit(project)


def pending_path(entry: Entry) -> str:
    task = "-".join(re.findall(r"[a-z0-9]+", entry.task.lower()))[:40].strip("-")
    name = "-".join(part for part in (f"{entry.time:%Y-%m-%d}", task, entry.id) if part)
    return f"{layout.PENDING}{name}.md"


def module_exists(project: Project, module: str) -> bool:
    """Whether the folder has files that git sees. A deleted module often leaves ignored ones."""
    if not module:
        return True
    if (project.root / layout.ledger_of(module)).is_file():
        return True
    listed = changes.list_files(project.repo, literal([f"{module}/"]), untracked=True)
    return any(file.hidden or (project.root / file.path).exists() for file in listed)


def require_module(project: Project, module: str) -> None:
    """Refuse a folder that a user chose for a ledger, unless it can have one."""
    if module and (layout.is_managed(f"{module}/") or not module_exists(project, module)):
        message = f"{module} is not a folder with files in it"
        raise HandoverError(message, hint="Give a module's folder, or use --global.")


def appended(text: str, entries: Sequence[str]) -> str:
    """A file's text with entries after it, in its own line endings."""
    newline = newline_of(text)
    added = "\n".join(entries).replace("\n", newline)
    if not text or text.endswith(newline * 2):
        return text + added
    return text + newline * (1 if text.endswith("\n") else 2) + added


def _replaced(text: str, replacements: dict[Block, str]) -> str:
    newline = newline_of(text)
    pieces: list[str] = []
    position = 0
    for block in sorted(replacements, key=lambda block: block.start):
        pieces.append(text[position : block.start])
        if new := replacements[block]:
            spacing = block.text[len(block.text.rstrip()) :]
            pieces.append(new.replace("\r\n", "\n").rstrip().replace("\n", newline) + spacing)
        position = block.end
    result = "".join(pieces) + text[position:]
    # Removing the last entry leaves the blank line that stood before it.
    return result.rstrip() + newline if replacements and position == len(text) else result


def _header(path: str) -> str:
    if layout.is_pending(path):
        return ""
    return "# Archived entries\n" if layout.is_archive(path) else layout.new_ledger_text(path)
