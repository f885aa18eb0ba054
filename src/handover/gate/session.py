"""The session rule: the commit rule over all that changed since a session began."""

import os
import stat
import time
from typing import NamedTuple
from zlib import crc32

from handover.findings import Finding
from handover.gate import rules
from handover.gate.cover import Cover
from handover.gate.excuses import answerable
from handover.git import changes, history
from handover.ledger import layout
from handover.ledger.snapshot import Record, Snapshot
from handover.model import Caller
from handover.project import Project
from handover.render import listing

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
    changed = _changes(project, baseline)
    return {path: changed[path] for path in layout.work_in(project, changed)}


def check_session(project: Project, caller: Caller, baseline: Baseline | None) -> list[Finding]:
    """Check what changed since the baseline, or without one all that is uncommitted."""
    if history.operation_in_progress(project.repo):
        return []
    changed = list(_changes(project, baseline)) if baseline else changes.uncommitted(project.repo)
    cover = Cover(project, caller, Snapshot.of_worktree(project))
    findings = cover.entry_findings()
    if work := layout.work_in(project, changed):
        findings += _check_work(cover, work, baseline)
    findings += rules.check_contracts(project, changed, cover.earlier_paths)
    findings += rules.check_required_files(project, None)
    findings += rules.check_maps(project, cover.staged, "")
    return project.config.graded(findings)


def _check_work(cover: Cover, work: list[str], baseline: Baseline | None) -> list[Finding]:
    entries, warnings = cover.entries()
    if baseline:
        # An entry from before the session speaks for it only if it bears the session's id.
        signed = [r for r in entries if r.entry.session and cover.session.owns(r.entry)]
        entries = [r for r in entries if r in signed or _written(r) >= baseline.time]
    if not entries:
        return [cover.refusal(work)]
    findings = [*warnings, *rules.check_scope(cover.project, work, entries)]
    record, written = entries[0], _written(entries[0])
    predates = baseline is not None and written < baseline.time
    later = [path for path in work if predates or _modified(cover.project, path) > written]
    if later and not warnings:
        message = f"{listing(later)} changed after entry {record.entry.id} was last written"
        hint = 'Run: handover amend --completed "<what is true now that was not before>"'
        findings.append(Finding("entry-required", message, "error", record.path, record.line, hint))
    return findings


def _changes(project: Project, baseline: Baseline) -> dict[str, str]:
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


def _modified(project: Project, path: str) -> float:
    try:
        return os.lstat(project.root / path).st_mtime
    except OSError:
        return 0


def _written(record: Record) -> float:
    """The latest that the entry can have been written: a typed time stops at the minute."""
    written = record.entry.written
    return written.timestamp() + (0.001 if written.second or written.microsecond else 60)
