"""Naming the code that a check ran on by its content, so that the name outlives its commit.

A fingerprint is a digest and the folders that it covers; with none, it covers the repository.
The digest is the sum of a hash of each file that counts as work. So it is the same before and after
a commit, a rebase or a squash, and can be brought up to date from a diff.
"""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from handover.files import encode
from handover.git import changes
from handover.git.changes import Change
from handover.git.repo import literal
from handover.ledger import layout
from handover.paths import covers
from handover.project import Project

Fingerprint = tuple[str, ...]
Sums = dict[str, tuple[str, int]]
"""For each list of folders, the last commit that was summed, and its sum."""

_DIGITS = 12
_MOST_FOLDERS = 8


class Code(NamedTuple):
    """The files of a commit or a tree, with some changes on top."""

    base: str | None
    changes: Sequence[Change] = ()

    @classmethod
    def on_disk(cls, project: Project) -> "Code":
        """Return the working tree. Files that git ignores are no part of it."""
        repo = project.repo
        work = layout.work_in(project, changes.uncommitted(repo))
        return cls(repo.head, changes.on_disk(repo, work))

    def fingerprint(self, project: Project, folders: Sequence[str]) -> Fingerprint:
        """Return the fingerprint of some folders, or of everything if they are hard to list."""
        are_plain = all(re.fullmatch(r"[\w./@+-]+", folder) for folder in folders)
        if not are_plain or len(folders) > _MOST_FOLDERS:
            folders = ()
        return self._digest(project, folders, {}), *folders

    def fits(self, project: Project, fingerprint: Fingerprint, sums: Sums) -> bool:
        """Whether this is the code that a fingerprint names. It reads and updates `sums`."""
        digest, *folders = fingerprint
        return self._digest(project, folders, sums) == digest

    def _digest(self, project: Project, folders: Sequence[str], sums: Sums) -> str:
        repo, key = project.repo, " ".join(folders)
        start, total = sums.get(key, (repo.empty_tree, 0))
        if start != (base := self.base or repo.empty_tree):
            # The commit that was summed last may have been rebased away and pruned since.
            if start != repo.empty_tree and not repo.find_commit(start):
                start, total = repo.empty_tree, 0
            total += _sum(project, changes.between(repo, start, base, literal(folders)), folders)
            sums[key] = base, total
        total += _sum(project, self.changes, folders)
        return f"{total % 16**_DIGITS:0{_DIGITS}x}"


def _sum(project: Project, made: Iterable[Change], folders: Sequence[str]) -> int:
    """Return what some changes add to a digest."""
    inside = {file.path: file for file in made if not folders or covers(folders, file.path)}
    work = (inside[path] for path in layout.work_in(project, inside))
    return sum(_hash(file.path, file.new) - _hash(file.path, file.old) for file in work)


def _hash(path: str, blob: str | None) -> int:
    return int(sha256(encode(f"{blob} {path}")).hexdigest()[:_DIGITS], 16) if blob else 0
