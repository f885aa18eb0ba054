"""The session rule: the commit rule over all that changed since a session began."""

import os

from handover.findings import Finding
from handover.gate import rules
from handover.gate.baseline import Baseline, all_changes
from handover.gate.cover import Cover
from handover.git import changes, history
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.model import Caller
from handover.project import Project
from handover.render import listing

_SECONDS_TO_SAVE = 5


def check_session(project: Project, caller: Caller, baseline: Baseline | None) -> list[Finding]:
    """Check what changed since the baseline, or without one all that is uncommitted."""
    if history.operation_in_progress(project.repo):
        return []
    uncommitted = changes.uncommitted(project.repo)
    changed = list(all_changes(project, baseline)) if baseline else uncommitted
    cover = Cover(project, caller, from_disk=uncommitted)
    findings = cover.entry_findings()
    if work := layout.work_in(project, changed):
        findings += _check_work(cover, work, baseline)
    findings += rules.check_contracts(project, changed, cover.earlier_paths)
    findings += rules.check_required_files(project, None)
    findings += rules.check_maps(project, cover.staged, "")
    return project.config.graded(findings)


def _check_work(cover: Cover, work: list[str], baseline: Baseline | None) -> list[Finding]:
    entries, warnings = cover.entries(work)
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


def _modified(project: Project, path: str) -> float:
    """A deletion shows only in its folder's time, which saving the entry there moves a little."""
    file = project.root / path
    if os.path.lexists(file):
        return file.lstat().st_mtime
    folder = next(parent for parent in file.parents if parent.exists())
    return folder.stat().st_mtime - _SECONDS_TO_SAVE


def _written(record: Record) -> float:
    """The latest that the entry can have been written: a typed time stops at the minute."""
    written = record.entry.written
    return written.timestamp() + (0.001 if written.second or written.microsecond else 60)
