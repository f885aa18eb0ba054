"""What a session changed: the working tree now, against how it stood at the start.

The prompt hook needs only this of the gate, so it imports none of the rules.
"""

import stat
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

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
        self._committed: dict[tuple[str | None, int], tuple[list[Commit], set[str]]] = {}

    @cached_property
    def uncommitted(self) -> list[str]:
        return changes.uncommitted(self.project.repo)

    def baseline(self) -> Baseline:
        dirty = {path: self._fingerprint(path) for path in self.uncommitted}
        repo = self.project.repo
        return Baseline(repo.head, history.reflog_length(repo), time.time(), dirty)

    def changed_since(self, baseline: Baseline) -> list[str]:
        """Return the paths that a session changed, whether it has committed them or not."""
        _, committed = self._committed_since(baseline)
        paths = sorted({*self.uncommitted, *committed})
        return [path for path in paths if baseline.dirty.get(path) != self._fingerprint(path)]

    def work_since(self, baseline: Baseline) -> dict[str, str]:
        """Return the work among those paths, with fingerprints that committing does not alter."""
        work = layout.work_in(self.project, self.changed_since(baseline))
        return {path: self._fingerprint(path) for path in work}

    def _committed_since(self, baseline: Baseline) -> tuple[list[Commit], set[str]]:
        """Return the session's unexcused commits, and those of their paths that still differ."""
        repo = self.project.repo
        if not repo.head or repo.head == baseline.head:
            return [], set()
        key = baseline.head, baseline.reflog_length
        if key not in self._committed:
            from handover.gate.excuses import unexcused_commits

            made = history.made_since(repo, baseline.reflog_length)
            commits = unexcused_commits(self.project, made)
            touched = {file.path for commit in commits for file in commit.changes}
            start = baseline.head and repo.find_commit(baseline.head)
            differing = {file.path for file in changes.between(repo, start, repo.head)}
            self._committed[key] = commits, touched & differing
        return self._committed[key]

    def _fingerprint(self, path: str) -> str:
        if path not in self._fingerprints:
            self._fingerprints[path] = _fingerprint(self.project.root / path)
        return self._fingerprints[path]


def _fingerprint(file: Path) -> str:
    try:
        status = file.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE_READ:
            return f"{status.st_size}:{crc32(file.read_bytes()):x}"
    except OSError:
        return _GONE
    return f"{status.st_size}@{status.st_mtime_ns}"
