"""All the files that hold entries, as they are in the working tree, the index or a commit.

Files are read and entries parsed only when asked for, so a check pays for what changed.
"""

import os
import re
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from handover.files import decode
from handover.findings import Finding
from handover.git import changes
from handover.git.changes import Change, FileMap
from handover.ledger import layout
from handover.ledger.blocks import Block, Outline, damage, outline
from handover.ledger.heading import MalformedError
from handover.ledger.parse import parse_entry
from handover.model import Entry
from handover.paths import OUR_FOLDER
from handover.project import MODULE_LEDGER, Project

MOST_SEARCHED = 40
"""Beyond this many entries, parsing everything beats searching for each."""
_READ_THOUGH_IGNORED = (
    f"/{layout.GLOBAL_LEDGER}",
    MODULE_LEDGER,
    f"/{OUR_FOLDER}/",
    *(f"/{folder}{rest}" for folder in (layout.PENDING, layout.ARCHIVE) for rest in ("", "*.md")),
)
"""Patterns for private ledgers. One inside an ignored folder, such as `vendor/`, is not ours."""


class Record(NamedTuple):
    """An entry, and where it is."""

    entry: Entry
    block: Block
    ledger: str
    """The ledger that it is in, is bound for, or was archived from."""

    @property
    def path(self) -> str:
        return self.block.path

    @property
    def line(self) -> int:
        return self.block.line

    @property
    def module(self) -> str:
        """The module whose ledger this is; "" for the global ledger."""
        return layout.module_of_ledger(self.ledger)

    @property
    def pending(self) -> bool:
        return layout.is_pending(self.path)

    @property
    def archived(self) -> bool:
        return layout.is_archive(self.path)


class Reading(NamedTuple):
    records: list[Record]
    problems: list[Finding]
    """The entries that could not be read."""


class Snapshot:
    def __init__(self, project: Project, files: FileMap) -> None:
        self.project = project
        self.files = {path: files[path] for path in sorted(files) if layout.holds_entries(path)}
        self._texts: dict[str, str] = {}

    @classmethod
    def of_worktree(cls, project: Project) -> "Snapshot":
        """Return the files on disk, even ignored ones, and those that a sparse checkout hides."""
        found = changes.list_files(
            project.repo, layout.PATHSPECS, untracked=True, unignored=_READ_THOUGH_IGNORED
        )
        files: FileMap = {}
        for listed in found:
            if os.path.isfile(project.root / listed.path):
                files[listed.path] = None
            elif listed.hidden:
                files[listed.path] = listed.blob
        return cls(project, files)

    @classmethod
    def of_index(cls, project: Project) -> "Snapshot":
        return cls(project, changes.files_at(project.repo, "", layout.PATHSPECS))

    @classmethod
    def of_commit(cls, project: Project, commit: str | None) -> "Snapshot":
        """None is the state before the first commit."""
        files = changes.files_at(project.repo, commit, layout.PATHSPECS) if commit else {}
        return cls(project, files)

    @classmethod
    def of_texts(cls, project: Project, texts: dict[str, str]) -> "Snapshot":
        """Files that are given whole, under any names."""
        snapshot = cls(project, {})
        snapshot.files, snapshot._texts = dict.fromkeys(texts), texts
        return snapshot

    @classmethod
    def around(cls, project: Project, made: Sequence[Change]) -> tuple["Snapshot", "Snapshot"]:
        """Return just the files that these changes touch: before them, and after."""
        before = cls(project, {file.path: file.old for file in made if file.old})
        return before, cls(project, {file.path: file.new for file in made if file.new})

    def before(self, made: Iterable[Change]) -> "Snapshot":
        """Return the state from which these changes led to this one."""
        return Snapshot(self.project, changes.files_before(self.files, made))

    def with_disk(self, paths: Iterable[str]) -> "Snapshot":
        """This state, but with these paths as they are in the working tree."""
        fresh = set(filter(layout.holds_entries, paths))
        kept = {path: blob for path, blob in self.files.items() if path not in fresh}
        present = [path for path in fresh if os.path.isfile(self.project.root / path)]
        return Snapshot(self.project, kept | dict.fromkeys(present))

    def only(self, paths: Container[str]) -> "Snapshot":
        return Snapshot(self.project, {p: blob for p, blob in self.files.items() if p in paths})

    def texts(self, paths: Iterable[str] | None = None) -> dict[str, str]:
        """The content of those of the files that exist; by default, of all."""
        paths = [path for path in (self.files if paths is None else paths) if path in self.files]
        unread = {path: self.files[path] for path in paths if path not in self._texts}
        blobs = self.project.repo.blobs(blob for blob in unread.values() if blob)
        for path, blob in unread.items():
            data = blobs[blob] if blob else (self.project.root / path).read_bytes()
            self._texts[path] = _decode(data)
        return {path: self._texts[path] for path in paths}

    def outlines(self, paths: Iterable[str] | None = None) -> dict[str, Outline]:
        return {path: _outline(path, text) for path, text in self.texts(paths).items()}

    def blocks(self, paths: Iterable[str] | None = None) -> list[Block]:
        return [block for found in self.outlines(paths).values() for block in found.blocks]

    def read(self, blocks: Iterable[Block]) -> Reading:
        """Parse blocks of this snapshot."""
        reading = Reading([], [])
        for block in blocks:
            try:
                entry = parse_entry(block.text).entry
            except MalformedError as error:
                line = block.line + error.offset
                reading.problems.append(
                    Finding("entry-malformed", error.message, "error", block.path, line, error.hint)
                )
            else:
                reading.records.append(Record(entry, block, self._ledger_of(entry, block.path)))
        return reading

    @cached_property
    def everything(self) -> Reading:
        """Every copy of every entry, in file order."""
        records, problems = self.read(self.blocks())
        damaged = [found for path, text in self.texts().items() for found in damage(path, text)]
        return Reading(records, damaged + problems)

    def _blocks_where(self, test: Callable[[str], bool]) -> list[Block]:
        """Return the blocks that pass a test. A file whose whole text fails it is not split."""
        paths = [path for path, text in self.texts().items() if test(text)]
        return [block for block in self.blocks(paths) if test(block.text)]

    def mentioning(self, *needles: str) -> list[Record]:
        """The entries whose text holds any of these strings."""
        return self.read(self.blocks_mentioning(*needles)).records if needles else []

    def blocks_mentioning(self, *needles: str) -> list[Block]:
        return self._blocks_where(lambda text: any(needle in text for needle in needles))

    def copies_of(self, entries: Iterable[Entry]) -> dict[str, list[Record]]:
        """By id, the copies here of entries from elsewhere. Ids with none are left out."""
        dates = {entry.id: f"{entry.time:%Y-%m-%d}" for entry in entries}

        def may_be_a_copy(text: str) -> bool:
            # A typed entry does not spell out its id, but every copy has the same heading date.
            return any(id in text for id in dates) or any(
                date in text and re.search(rf"{date}[^\n]*+(?!\n<!-- handover )", text)
                for date in set(dates.values())
            )

        if not dates:
            return {}
        few = len(dates) <= MOST_SEARCHED
        reading = self.read(self._blocks_where(may_be_a_copy)) if few else self.everything
        copies: dict[str, list[Record]] = {}
        for record in reading.records:
            if record.entry.id in dates:
                copies.setdefault(record.entry.id, []).append(record)
        return copies

    def differing(self, other: "Snapshot") -> list[str]:
        """The files here that the other snapshot lacks, or has with other content."""
        doubtful = [p for p, blob in self.files.items() if not blob or other.files.get(p) != blob]
        theirs = other.texts(doubtful)
        return [path for path, text in self.texts(doubtful).items() if theirs.get(path) != text]

    def not_in(self, other: "Snapshot") -> Reading:
        """The entries here whose text the same file in the other snapshot lacks."""
        paths = self.differing(other)
        theirs = {(block.path, _words(block)) for block in other.blocks(paths)}
        return self.read(b for b in self.blocks(paths) if (b.path, _words(b)) not in theirs)

    def _ledger_of(self, entry: Entry, path: str) -> str:
        if not layout.is_pending(path) and not layout.is_archive(path):
            return path
        if layout.is_ledger(entry.ledger):
            return entry.ledger
        return layout.ledger_of(layout.module_for(self.project, entry.scope)[0])


def _words(block: Block) -> str:
    """A block's text, without what autocrlf or a following entry adds to it."""
    return block.text.replace("\r\n", "\n").rstrip()


# Snapshots of one command share most of their files.
_decode = lru_cache(maxsize=256)(decode)
_outline = lru_cache(maxsize=256)(outline)
