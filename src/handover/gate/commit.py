"""The checks of work in this clone: the next commit, and all that a session has changed.

Both need an entry that is being written now, or that the same session has committed.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from handover.findings import Finding
from handover.gate import rules
from handover.gate.baseline import Baseline, WorkingTree, modified
from handover.gate.delta import Delta, check_arrivals, check_frozen
from handover.gate.rules import INDEX, ChangeSet, judge
from handover.git import changes, history
from handover.git.history import Commit
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.heading import latest_instant
from handover.ledger.private import is_private
from handover.ledger.session import Session, last_vouched_for
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.validate import about, is_placeholder, only_links
from handover.model import Caller
from handover.paths import CONFIG_PATH
from handover.project import Project
from handover.render import listing

if TYPE_CHECKING:
    from handover.gate.excuses import Excuses

_SECONDS_TO_SAVE = 5
_AMEND_ADVICE = (
    'Run: handover amend --completed "<what is true now that was not before>"\n'
    "If the entry already says all that the next session needs, run: handover amend --still-true"
)


def check_staged(
    project: Project, caller: Caller, message: str = "", *, quickly: bool = False
) -> list[Finding]:
    """Check what is about to be committed with this message."""
    operation = history.operation_in_progress(project.repo)
    if operation == "rebase":
        # Its commits were checked when they were made, and will be again when they are pushed.
        return []
    change = NextCommit(project, caller, _without_diff(message))
    if not operation:
        return judge(change, quickly=quickly)
    # What a merge, a cherry-pick or a revert brings was checked elsewhere. Only the rest is new.
    change.drop_excused()
    brought = {file.path for file in change.diff}.difference(change.paths)
    findings = judge(change, quickly=quickly) if change.work else []
    return [finding for finding in findings if finding.path not in brought]


def check_session(
    project: Project, caller: Caller, baseline: Baseline | None, tree: WorkingTree | None = None
) -> list[Finding]:
    """Check what changed since the baseline, or without one all that is uncommitted.

    A caller that has looked at the working `tree` already passes it on.
    """
    if history.operation_in_progress(project.repo):
        return []
    return judge(SessionChanges(tree or WorkingTree(project), caller, baseline))


def predates_handover(project: Project, commit: str | None) -> bool:
    """Whether a commit has no ledger. Hooks belong to the clone, so they run on old branches."""
    ours = (CONFIG_PATH, layout.GLOBAL_LEDGER)
    if any((project.root / path).exists() for path in ours):
        return False
    return not commit or all(project.repo.file_at(commit, path) is None for path in ours)


def session_commits(project: Project, session: Session, tip: str) -> list[Commit]:
    """Return the author's commits up to `tip` that fall within the session."""
    recent = history.commits(project.repo, tip, since=session.moment - session.length)
    return [c for c in recent if c.author == session.author and session.covers(c.time)]


class LocalChange(ChangeSet):
    """A change on top of HEAD. Entries are read from the index, or `from_disk` for those paths."""

    def __init__(
        self,
        project: Project,
        caller: Caller,
        paths: list[str] | None = None,
        from_disk: Iterable[str] = (),
    ) -> None:
        """The `paths` are by default those that are staged."""
        self.caller: Caller = caller
        repo = project.repo
        staged = changes.staged(repo, repo.head)
        self._index = Snapshot.of_index(project)
        self._is_private = layout.GLOBAL_LEDGER not in self._index.files and is_private(project)
        if self._is_private:
            # Its entries are never staged and never land, so only this session's can cover work.
            self._index = Snapshot.of_worktree(project)
        self._snapshots = {repo.head: self._index.before(staged)}
        if rewritten := [file.old for file in staged if layout.holds_entries(file.path)]:
            # Judging a new entry takes every ledger, and one run of git can bring them all.
            repo.blobs(filter(None, [*self._index.files.values(), *rewritten]))
        delta = Delta(self._snapshots[repo.head], self._index.with_disk(from_disk))
        if paths is None:
            paths = [file.path for file in staged]
        super().__init__(project, delta, staged, INDEX, paths)

    def covering_entries(self) -> list[Record]:
        return self._current_entries or self._older_entries

    def earlier_paths(self) -> set[str]:
        """Return what the branch touched; on the trunk, unpushed commits and this session's."""
        repo = self.project.repo
        commits = self._unlanded_commits()
        if repo.head and (self.project.on_trunk or not self._base):
            commits += session_commits(self.project, self._session, "HEAD")
        return history.paths_of(commits)

    def landed_copies(self) -> dict[str, list[Record]]:
        return self._landed

    def starts_at(self) -> str | None:
        return self.project.repo.head

    def check_entry_stale(self) -> Iterator[Finding]:
        if self.work and not self._current_entries and (entries := self.covering_entries()):
            message = "this entry is from an earlier session"
            hint = f'Bring it up to date: handover amend {entries[0].entry.id} --completed "…"'
            yield about(entries[0], "entry-stale", message, hint)

    def check_entry_frozen(self) -> Iterator[Finding]:
        if lost := [record for record in self.delta.lost if record.entry.id in self._landed]:
            tip = self._snapshot_at(self.project.trunk.tips[0])
            yield from check_frozen(self.delta, lost, tip, self._reverted())
        yield from check_arrivals(self.delta, self._landed)

    def _reverted(self) -> list[str]:
        """Return the commits that the change undoes."""
        return []

    def _excuses(self, written: Iterable[Record]) -> "Excuses":
        """Those of the `written` entries that the trunk has already make this a backport."""
        # Most commits are recorded, and need not load this.
        from handover.gate.excuses import Excuses

        entries = [record.entry for record in written]
        carried: Iterable[str] = ()
        if entries and not self.project.on_trunk and (tips := self.project.trunk.tips):
            carried = self._snapshot_at(tips[0]).copies_of(entries)
        picked = history.named_by(self.project.repo, "CHERRY_PICK_HEAD")
        return Excuses(self.project, carried, picked)

    def _no_entry(self) -> Finding:
        problem = "this session has no entry"
        if not self.project.on_trunk:
            problem += " on this branch"
        return rules.missing_entry(self.work, problem, f"{rules.ADD_ADVICE}\n{rules.SKIP_ADVICE}")

    @cached_property
    def _session(self) -> Session:
        return Session.current(self.project, self.caller)

    @property
    def _base(self) -> str | None:
        return self.project.last_landed

    @cached_property
    def _current_entries(self) -> list[Record]:
        """The entries that this change writes, or else those that this session wrote before."""
        if written := list(filter(self.delta.has_substance, self._unlanded(self.delta.written))):
            return _newest_first(written)
        # The session's entry is nearly always beside its work, so those files are read first.
        now = self.delta.after
        modules = {"", *map(self.project.module_of, self.work)}
        beside = {*map(layout.ledger_of, modules), *filter(layout.is_pending, now.files)}
        return self._own_entries(now.only(beside)) or self._own_entries(now)

    @cached_property
    def _older_entries(self) -> list[Record]:
        """On a branch, a person's entries from earlier sessions. An agent cannot use these."""
        if self.project.on_trunk or self.caller.agent or not self._base:
            return []
        return [r for r in self._branch_entries() if self._session.same_author(r.entry)]

    def _own_entries(self, snapshot: Snapshot) -> list[Record]:
        own = self._session.entries_in(snapshot)
        if not self.project.on_trunk:
            own = self._unlanded(own)
        # Whether one is a copy of another was checked when it was committed.
        if self.project.config.enforces("entry-substance"):
            own = [record for record in own if not is_placeholder(record.entry.completed)]
        return _newest_first(record for record in own if not only_links(record.entry))

    def _branch_entries(self) -> list[Record]:
        """Return the entries that have not landed, whoever wrote them and whenever."""
        new = self.delta.after.not_in(self._snapshot_at(self._base)).records
        return _newest_first(filter(self.delta.has_substance, self._unlanded(new)))

    @cached_property
    def _landed(self) -> dict[str, list[Record]]:
        touched = self.delta.lost + self.delta.written
        if not touched or not (tips := self.project.trunk.tips):
            return {}
        return self._snapshot_at(tips[0]).copies_of(record.entry for record in touched)

    def _unlanded(self, records: list[Record]) -> list[Record]:
        if not records or self._is_private:
            return records
        commits = [self._base] if self.project.on_trunk else [*self.project.trunk.tips, self._base]
        for commit in dict.fromkeys(filter(None, commits)):
            landed = self._snapshot_at(commit).copies_of(record.entry for record in records)
            records = [record for record in records if record.entry.id not in landed]
        return records

    def _unlanded_commits(self) -> list[Commit]:
        return history.commits(self.project.repo, f"{self._base}..HEAD") if self._base else []

    def _snapshot_at(self, commit: str | None) -> Snapshot:
        if commit not in self._snapshots:
            since = changes.staged(self.project.repo, commit, layout.PATHSPECS)
            self._snapshots[commit] = self._index.before(since)
        return self._snapshots[commit]


class NextCommit(LocalChange):
    """What is staged."""

    def __init__(self, project: Project, caller: Caller, message: str) -> None:
        super().__init__(project, caller)
        self.message = message

    def drop_excused(self) -> None:
        self.narrow_to([file.path for file in self._unexcused.changes])

    def ends_at(self) -> str | None:
        return changes.staged_tree(self.project.repo)

    def files_within(self, paths: list[str]) -> list[str]:
        return [file.path for file in changes.list_files(self.project.repo, literal(paths))]

    def check_entry_required(self) -> Iterator[Finding]:
        if self.work and not self.covering_entries():
            yield self._entry_left_out() if self._unstaged_entries else self._no_entry()
        elif work := self._work_losing_its_entry():
            problem = "this commit removes the only entry for it"
            yield rules.missing_entry(work, problem, rules.ADD_ADVICE)

    @cached_property
    def _commit(self) -> Commit:
        """The commit as git would make it. It has no id yet."""
        repo = self.project.repo
        parents = [repo.head, *history.named_by(repo, "MERGE_HEAD")] if repo.head else []
        message = self.message
        for reverted in history.named_by(repo, "REVERT_HEAD"):
            message += f"\nThis reverts commit {reverted}."
        now = self._session.moment
        return Commit("", parents, repo.author, repo.author_email, now, message, self.diff)

    @cached_property
    def _unexcused(self) -> Commit:
        return self._excuses(self.delta.written).unexcused([self._commit])[0]

    def _reverted(self) -> list[str]:
        return self._excuses([]).reverted_by([self._commit])

    @cached_property
    def _unstaged_entries(self) -> list[Record]:
        """`commit PATH` and `commit -a` can leave out an entry that has been written."""
        on_disk = Delta(self.delta.after, Snapshot.of_worktree(self.project))
        return list(filter(on_disk.has_substance, on_disk.written))

    def _entry_left_out(self) -> Finding:
        path = self._unstaged_entries[0].path
        force = "--force " if changes.ignored_among(self.project.repo, [path]) else ""
        command = f"git add {force}{self.project.as_arguments([path])}"
        hint = f"Run `{command}`, and name it too if you commit by path."
        return rules.missing_entry(self.work, "its entry is not part of this commit", hint)

    def _work_losing_its_entry(self) -> list[str]:
        """Return the work of the branch's earlier commits, if this one removes its last entry."""
        if all(record.entry.id in self.delta.new for record in self.delta.lost):
            return []
        if not self._base or self._branch_entries():
            return []
        touched = history.paths_of(self._excuses([]).unexcused(self._unlanded_commits()))
        differing = (file.path for file in changes.staged(self.project.repo, self._base))
        return layout.work_in(self.project, (path for path in differing if path in touched))


class SessionChanges(LocalChange):
    """All that differs from a session's baseline, committed or not."""

    def __init__(self, tree: WorkingTree, caller: Caller, baseline: Baseline | None) -> None:
        paths = tree.changed_since(baseline) if baseline else tree.uncommitted
        super().__init__(tree.project, caller, paths, from_disk=tree.uncommitted)
        self.tree, self.baseline = tree, baseline

    def drop_excused(self) -> None:
        from handover.gate.excuses import is_uncommitted_release

        uncommitted = set(self.tree.uncommitted)
        if is_uncommitted_release(self.project, [p for p in self.work if p in uncommitted]):
            uncommitted = set()
        unexcused = uncommitted | history.paths_of(self._unexcused_commits)
        self.narrow_to([path for path in self.paths if path in unexcused])

    def covering_entries(self) -> list[Record]:
        return [record for record in super().covering_entries() if self._is_of_session(record)]

    def starts_at(self) -> str | None:
        repo, began = self.project.repo, self.baseline.head if self.baseline else None
        if not began or not repo.head or began == repo.head:
            return repo.head
        return repo.merge_base(began, repo.head)

    def files_within(self, paths: list[str]) -> list[str]:
        """Return what is on disk, and what a sparse checkout hides."""
        present = [path for path in paths if os.path.exists(self.project.root / path)]
        if len(present) < len(paths):
            listed = changes.list_files(self.project.repo, literal(paths))
            present += [file.path for file in listed if file.hidden]
        return present

    def check_entry_required(self) -> Iterator[Finding]:
        if not self.work:
            return
        if not (entries := self.covering_entries()):
            yield self._no_entry()
        elif self._current_entries and (later := self._work_after(entries[0])):
            message = f"{listing(later)} changed after entry {entries[0].entry.id} was last written"
            yield about(entries[0], "entry-required", message, _AMEND_ADVICE)

    def _is_of_session(self, record: Record) -> bool:
        """An entry from before the baseline counts only if it bears the session's id."""
        if self.baseline is None or latest_instant(record.entry.written) >= self.baseline.time:
            return True
        return bool(record.entry.session) and self._session.owns(record.entry)

    def _work_after(self, record: Record) -> list[str]:
        """Return the work that has changed since the entry was last brought up to date."""
        written = last_vouched_for(self.project, record.entry)
        later = self.work
        if not self.baseline or written >= self.baseline.time:
            later = [path for path in later if _changed_at(self.project.root / path) > written]
        excused = self._excused_since(record) if later else set()
        return [path for path in later if path not in excused]

    def _excused_since(self, record: Record) -> set[str]:
        """Return the paths that only excused commits have changed since the entry's own commit."""
        excused, unexcused = set(), set(self.tree.uncommitted)
        for commit, remainder in zip(self._commits, self._unexcused_commits, strict=True):
            paths, own = history.paths_of([commit]), history.paths_of([remainder])
            excused |= paths - own
            if record.path in paths:
                break
            unexcused |= own
        return excused - unexcused

    @cached_property
    def _commits(self) -> list[Commit]:
        return self.tree.commits_since(self.baseline) if self.baseline else []

    @cached_property
    def _unexcused_commits(self) -> list[Commit]:
        if not self._commits:
            return []
        added = self.delta.after.not_in(self._snapshot_at(self._base)).records if self._base else []
        return self._excuses(added).unexcused(self._commits)


def _without_diff(message: str) -> str:
    """`commit --verbose` puts the diff below a line of scissors, and git drops it afterwards."""
    return re.split(r"(?m)^\S -{24} >8 -{24}", message)[0] if ">8" in message else message


def _newest_first(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.entry.written, reverse=True)


def _changed_at(file: Path) -> float:
    """Saving the entry in a deleted file's folder makes the deletion look a little later."""
    return modified(file) if os.path.lexists(file) else modified(file) - _SECONDS_TO_SAVE
