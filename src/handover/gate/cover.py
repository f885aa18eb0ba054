"""Finding the entry that stands for a session's work, for the commit and session checks."""

from collections.abc import Iterable
from functools import cached_property

from handover.findings import Finding
from handover.gate import frozen, rules
from handover.gate.delta import Delta
from handover.git import changes, history
from handover.ledger import layout
from handover.ledger.quality import about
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
        self.delta = Delta(self._commits[project.repo.head], self.now)

    @cached_property
    def session(self) -> Session:
        return Session.current(self.project, self.caller)

    @property
    def base(self) -> str | None:
        """The commit after which work has not landed yet, if any has."""
        return self.project.trunk.remote if self.project.on_trunk else self.project.fork_point

    def entries(self) -> tuple[list[Record], list[Finding]]:
        """The entries that let new work through, and a warning if they barely do."""
        if fresh := self._sound(self._unlanded(self.delta.written)):
            return fresh, []
        recent = self.now.mentioning(*self.session.dates())
        own = [record for record in recent if self.session.owns(record.entry)]
        if own := self._sound(own if self.project.on_trunk else self._unlanded(own)):
            return own, []
        if self.project.on_trunk or self.caller.agent or not self.base:
            return [], []
        older = [r for r in self.branch_entries() if self.session.same_author(r.entry)]
        message = "this entry is from an earlier session"
        hint = 'Bring it up to date: handover amend {} --completed "…"'
        return older, [about(r, "entry-stale", message, hint.format(r.entry.id)) for r in older[:1]]

    def branch_entries(self) -> list[Record]:
        """The sound entries that have not landed, whoever wrote them and whenever."""
        return self._sound(self._unlanded(self.now.not_in(self._at(self.base)).records))

    def entry_findings(self, message: str = "") -> list[Finding]:
        """What is wrong with the uncommitted changes to entries."""
        findings = self.delta.findings()
        trunk = self.project.trunk
        if (self.delta.lost or self.delta.written) and (tip := trunk.remote or trunk.local):
            landed = self._at(tip).copies_of(r.entry for r in self.delta.lost + self.delta.written)
            lost = [record for record in self.delta.lost if record.entry.id in landed]
            findings += frozen.check_frozen(self.delta, lost, self._at(tip), [message])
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

    def _sound(self, records: list[Record]) -> list[Record]:
        """Newest first. Older entries only widen the scope, so they are not judged one by one."""
        records = sorted(records, key=lambda record: record.entry.written, reverse=True)
        first = next((n for n, record in enumerate(records) if self.delta.is_sound(record)), None)
        return [] if first is None else records[first:]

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


def session_commits(project: Project, session: Session, tip: str) -> list[history.Commit]:
    """The author's commits up to `tip` that fall within the session."""
    since = f"--max-age={int((session.moment - session.length).timestamp())}"
    recent = history.commits(project.repo, since, tip)
    return [c for c in recent if c.author == session.author and session.covers(c.time)]
