"""Finding the entry that stands for a session's work, for the commit and session checks.

The commit rule: staged work needs an entry that is staged, or that this session committed.

The session rule: the commit rule over all that changed since a session began.
"""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from handover.findings import Finding
from handover.gate import delta, rules
from handover.gate.baseline import Baseline, all_changes
from handover.gate.delta import Delta
from handover.gate.rules import answerable, is_excused
from handover.git import changes, history
from handover.ledger import layout
from handover.ledger.session import Session
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.validate import about, is_placeholder
from handover.model import Caller
from handover.project import Project
from handover.render import listing


class Cover:
    """The entries of the index, or for some paths of the disk, against HEAD and the trunk."""

    def __init__(self, project: Project, caller: Caller, from_disk: Iterable[str] = ()) -> None:
        self.project, self.caller = project, caller
        self._index = Snapshot.of_index(project)
        self.now = self._index.with_disk(from_disk)
        self.staged = changes.staged(project.repo, project.repo.head)
        self._commits = {project.repo.head: self._index.before(self.staged)}
        if rewritten := [change for change in self.staged if layout.holds_entries(change.path)]:
            # Judging a new entry takes every ledger, and one run of git can bring them all.
            old = (change.old for change in rewritten)
            project.repo.blobs(filter(None, [*self._index.files.values(), *old]))
        self.delta = Delta(self._commits[project.repo.head], self.now)

    @cached_property
    def session(self) -> Session:
        return Session.current(self.project, self.caller)

    @property
    def base(self) -> str | None:
        """The commit after which work has not landed yet, if any has."""
        return self.project.trunk.remote if self.project.on_trunk else self.project.fork_point

    def entries(self, work: list[str]) -> tuple[list[Record], list[Finding]]:
        """The entries that let this work through, and a warning if they barely do."""
        if fresh := list(filter(self.delta.is_sound, self._unlanded(self.delta.written))):
            return _newest_first(fresh), []
        # The session's entry is nearly always beside its work, so the other ledgers can wait.
        modules = {"", *map(self.project.module_of, work)}
        beside = {*map(layout.ledger_of, modules), *filter(layout.is_pending, self.now.files)}
        if own := self._own_in(self.now.only(beside)) or self._own_in(self.now):
            return own, []
        if self.project.on_trunk or self.caller.agent or not self.base:
            return [], []
        older = [r for r in self.branch_entries() if self.session.same_author(r.entry)]
        message = "this entry is from an earlier session"
        hint = 'Bring it up to date: handover amend {} --completed "…"'
        return older, [about(r, "entry-stale", message, hint.format(r.entry.id)) for r in older[:1]]

    def branch_entries(self) -> list[Record]:
        """The sound entries that have not landed, whoever wrote them and whenever."""
        records = self._unlanded(self.now.not_in(self._at(self.base)).records)
        return _newest_first(filter(self.delta.is_sound, records))

    def entry_findings(self, message: str = "") -> list[Finding]:
        """What is wrong with the uncommitted changes to entries."""
        findings = self.delta.findings()
        touched = self.delta.lost + self.delta.written
        if touched and (tips := self.project.trunk.tips):
            tip = self._at(tips[0])
            landed = tip.copies_of(record.entry for record in touched)
            lost = [record for record in self.delta.lost if record.entry.id in landed]
            findings += delta.check_frozen(self.delta, lost, tip, [message])
            findings += delta.check_arrivals(self.delta, landed)
        return findings

    def refusal(self, work: list[str]) -> Finding:
        lack = "this session has no entry"
        if not self.project.on_trunk:
            lack += " on this branch"
        return rules.entry_required(work, lack, f"Run: {rules.ADD_COMMAND}\n{rules.SKIP_ADVICE}")

    def earlier_paths(self) -> list[str]:
        """What the branch's commits touched; on the trunk, the unpushed and this session's."""
        repo = self.project.repo
        commits = history.commits(repo, f"{self.base}..HEAD") if self.base else []
        if repo.head and (self.project.on_trunk or not self.base):
            commits += session_commits(self.project, self.session, "HEAD")
        return [change.path for commit in commits for change in commit.changes]

    def _own_in(self, snapshot: Snapshot) -> list[Record]:
        own = [r for r in snapshot.mentioning(*self.session.dates()) if self.session.owns(r.entry)]
        return self._standing(own if self.project.on_trunk else self._unlanded(own))

    def _standing(self, records: list[Record]) -> list[Record]:
        """An entry that is already committed was compared with the others then."""
        lenient = not self.project.config.enforces("entry-substance")
        return _newest_first(r for r in records if lenient or not is_placeholder(r.entry.completed))

    def _unlanded(self, records: list[Record]) -> list[Record]:
        if not records:
            return []
        trunk = self.project.trunk
        commits = [self.base] if self.project.on_trunk else [*trunk.tips, self.base]
        for commit in dict.fromkeys(filter(None, commits)):
            landed = self._at(commit).copies_of(record.entry for record in records)
            records = [record for record in records if record.entry.id not in landed]
        return records

    def _at(self, commit: str | None) -> Snapshot:
        if commit not in self._commits:
            made = changes.staged(self.project.repo, commit, layout.PATHSPECS)
            self._commits[commit] = self._index.before(made)
        return self._commits[commit]


def _newest_first(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.entry.written, reverse=True)


def session_commits(project: Project, session: Session, tip: str) -> list[history.Commit]:
    """The author's commits up to `tip` that fall within the session."""
    since = f"--max-age={int((session.moment - session.length).timestamp())}"
    recent = history.commits(project.repo, since, tip)
    return [c for c in recent if c.author == session.author and session.covers(c.time)]


def check_staged(project: Project, caller: Caller, message: str = "") -> list[Finding]:
    """Check what is about to be committed with this message."""
    if history.operation_in_progress(project.repo):
        return []
    # `commit --verbose` puts the diff below this line, and git drops it afterwards.
    message = re.split(r"(?m)^\S -{24} >8 -{24}", message)[0]
    cover = Cover(project, caller)
    findings = cover.entry_findings(message)
    paths = [change.path for change in cover.staged]
    owed = _check_work(cover, layout.work_in(project, paths))
    owed += rules.check_contracts(project, paths, cover.earlier_paths)
    if owed and not is_excused(project, message, project.repo.author, project.repo.author_email):
        findings += owed
    if not any(finding.rule == "entry-required" for finding in findings):
        findings += _check_withdrawal(cover, message)
    findings += rules.check_required_files(project, "")
    findings += rules.check_maps(project, cover.staged, "")
    return project.config.graded(findings)


def _check_work(cover: Cover, work: list[str]) -> list[Finding]:
    if not work:
        return []
    entries, warnings = cover.entries(work)
    if not entries:
        return [_refusal(cover, work)]
    return [*warnings, *rules.check_scope(cover.project, work, entries)]


def _refusal(cover: Cover, work: list[str]) -> Finding:
    """`commit PATH` and `commit -a` can leave out an entry that has been written."""
    on_disk = Delta(cover.now, Snapshot.of_worktree(cover.project))
    if left_out := next(filter(on_disk.is_sound, on_disk.written), None):
        hint = f"Run `git add {left_out.path}`, and name it too if you commit by path."
        return rules.entry_required(work, "its entry is not part of this commit", hint)
    return cover.refusal(work)


def _check_withdrawal(cover: Cover, message: str) -> list[Finding]:
    """Removing the entry that earlier commits leant on leaves their work without one."""
    project = cover.project
    if all(record.entry.id in cover.delta.new for record in cover.delta.lost):
        return []
    if not (base := cover.base) or history.reverted_commits(message) or cover.branch_entries():
        return []
    commits = answerable(project, history.commits(project.repo, f"{base}..HEAD"))
    touched = {change.path for commit in commits for change in commit.changes}
    net = (change.path for change in changes.staged(project.repo, base))
    work = layout.work_in(project, (path for path in net if path in touched))
    lack = "this commit removes the only entry for it"
    return [rules.entry_required(work, lack, f"Run: {rules.ADD_COMMAND}")] if work else []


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
        findings += _check_session_work(cover, work, baseline)
    findings += rules.check_contracts(project, changed, cover.earlier_paths)
    findings += rules.check_required_files(project, None)
    findings += rules.check_maps(project, cover.staged, "")
    return project.config.graded(findings)


def _check_session_work(cover: Cover, work: list[str], baseline: Baseline | None) -> list[Finding]:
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
