"""What a session changed: the working tree now, against how it stood at the start."""

import stat
import time
from typing import NamedTuple
from zlib import crc32

from handover.gate.rules import answerable
from handover.git import changes, history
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


def take_baseline(project: Project) -> Baseline:
    dirty = {path: _fingerprint(project, path) for path in changes.uncommitted(project.repo)}
    return Baseline(project.repo.head, history.reflog_length(project.repo), time.time(), dirty)


def changed_since(project: Project, baseline: Baseline) -> dict[str, str]:
    """The session's work, committed or not, with fingerprints that committing does not alter."""
    changed = all_changes(project, baseline)
    return {path: changed[path] for path in layout.work_in(project, changed)}


def all_changes(project: Project, baseline: Baseline) -> dict[str, str]:
    """As `changed_since`, with the files that are no work."""
    repo = project.repo
    paths = set(changes.uncommitted(repo))
    if repo.head and repo.head != baseline.head:
        commits = answerable(project, history.made_since(repo, baseline.reflog_length))
        touched = {change.path for commit in commits for change in commit.changes}
        start = baseline.head and repo.find_commit(baseline.head)
        paths |= touched & {change.path for change in changes.between(repo, start, repo.head)}
    now = {path: _fingerprint(project, path) for path in sorted(paths)}
    return {path: now[path] for path in now if baseline.dirty.get(path) != now[path]}


def _fingerprint(project: Project, path: str) -> str:
    file = project.root / path
    try:
        status = file.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE_READ:
            return f"{status.st_size}:{crc32(file.read_bytes()):x}"
    except OSError:
        return _GONE
    return f"{status.st_size}@{status.st_mtime_ns}"
