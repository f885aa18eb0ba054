"""What a session changed: the working tree now, against how it stood at the start.

The prompt hook needs only this of the gate, so it imports none of the rules.
"""

import os
import stat
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from handover.gate.skips import is_skipped
from handover.git import changes, history
from handover.git.history import Commit
from handover.ledger import layout
from handover.project import Project

_LARGEST_FILE_READ = 2_000_000
_GONE = "gone"


class Baseline(NamedTuple):
    """The working tree when a session began. It holds only what JSON can."""

    head: str | None
    reflog_length: int
    time: float
    dirty: dict[str, str]
    """Fingerprints of the files that were already uncommitted."""


class WorkingTree:
    """The working tree as it is now. It asks git and reads each file once, so pass it on."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._fingerprints: dict[str, str] = {}
        self._commits: dict[int, list[Commit]] = {}
        self._differing: dict[str | None, set[str]] = {}

    @cached_property
    def uncommitted(self) -> list[str]:
        return changes.uncommitted(self.project.repo)

    def baseline(self) -> Baseline:
        dirty = {path: self._fingerprint(path) for path in self.uncommitted}
        repo = self.project.repo
        return Baseline(repo.head, history.reflog_length(repo), time.time(), dirty)

    def baseline_at(self, moment: float) -> Baseline:
        """Work out a baseline that no hook recorded, from the reflog and the files' times."""
        older = (path for path in self.uncommitted if modified(self.project.root / path) < moment)
        dirty = {path: self._fingerprint(path) for path in older}
        head, reflog_length = history.head_at(self.project.repo, moment)
        return Baseline(head, reflog_length, moment, dirty)

    def changed_since(self, baseline: Baseline) -> list[str]:
        """Return the paths that a session changed, whether it has committed them or not."""
        paths = sorted({*self.uncommitted, *self._committed_since(baseline)})
        return [path for path in paths if baseline.dirty.get(path) != self._fingerprint(path)]

    def work_since(self, baseline: Baseline) -> dict[str, str]:
        """Return the work among those paths, with fingerprints that committing does not alter."""
        work = layout.work_in(self.project, self.changed_since(baseline))
        return {path: self._fingerprint(path) for path in work}

    def commits_since(self, baseline: Baseline) -> list[Commit]:
        """Return the commits that a session made, newest first."""
        repo = self.project.repo
        if not repo.head or repo.head == baseline.head:
            return []
        if baseline.reflog_length not in self._commits:
            self._commits[baseline.reflog_length] = history.made_since(repo, baseline.reflog_length)
        return self._commits[baseline.reflog_length]

    def _committed_since(self, baseline: Baseline) -> set[str]:
        """Return the paths that differ from the baseline by the session's commits, skips aside."""
        repo, bots = self.project.repo, self.project.config.bots
        commits = [c for c in self.commits_since(baseline) if not is_skipped(c, bots)]
        if not commits:
            return set()
        if baseline.head not in self._differing:
            start = baseline.head and repo.find_commit(baseline.head)
            diff = changes.between(repo, start, "HEAD")
            self._differing[baseline.head] = {file.path for file in diff}
        return history.paths_of(commits) & self._differing[baseline.head]

    def _fingerprint(self, path: str) -> str:
        if path not in self._fingerprints:
            self._fingerprints[path] = _fingerprint(self.project.root / path)
        return self._fingerprints[path]


def modified(file: Path) -> float:
    """Return when a file last changed. A deletion shows only in its folder's time."""
    return next(path for path in (file, *file.parents) if os.path.lexists(path)).lstat().st_mtime


def _fingerprint(file: Path) -> str:
    try:
        status = file.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE_READ:
            return f"{status.st_size}:{crc32(file.read_bytes()):x}"
    except OSError:
        return _GONE
    return f"{status.st_size}@{status.st_mtime_ns}"
