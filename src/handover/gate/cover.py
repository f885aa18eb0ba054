"""Finding the entry that stands for a session's work, for the commit and session checks."""

from collections.abc import Iterable
from functools import cached_property

from handover.findings import Finding
from handover.gate import frozen, rules
from handover.gate.delta import Delta
from handover.git import changes, history
from handover.ledger import layout
from handover.ledger.quality import about, is_placeholder
from handover.ledger.session import Session
from handover.ledger.snapshot import Record, Snapshot
from handover.model import Caller
from handover.project import Project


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
            findings += frozen.check_frozen(self.delta, lost, tip, [message])
            findings += frozen.check_arrivals(self.delta, landed)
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
