"""The commit rule: staged work needs an entry that is staged, or that this session committed."""

import re

from handover.findings import Finding
from handover.gate import rules
from handover.gate.cover import Cover
from handover.gate.delta import Delta
from handover.gate.excuses import answerable, is_excused
from handover.git import changes, history
from handover.ledger import layout
from handover.ledger.snapshot import Snapshot
from handover.model import Caller
from handover.project import Project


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
