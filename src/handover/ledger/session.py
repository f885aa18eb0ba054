"""Which entries are a session's own, and which have landed on the trunk."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from handover.git import history
from handover.ledger.heading import latest_instant
from handover.ledger.snapshot import Record, Snapshot
from handover.model import Caller, Entry
from handover.paths import LOCAL_FOLDER
from handover.project import Project

if TYPE_CHECKING:
    from handover.ledger.state import State

_STILL_TRUE = f"{LOCAL_FOLDER}/still-true"


class Session(NamedTuple):
    """One author's stretch of work around a moment."""

    author: str
    id: str
    moment: datetime
    length: timedelta

    @classmethod
    def current(cls, project: Project, caller: Caller) -> "Session":
        length = project.config.session_length
        return cls(project.repo.author, caller.session, datetime.now().astimezone(), length)

    def owns(self, entry: Entry) -> bool:
        same_session = entry.session.startswith(self.id) or self.id.startswith(entry.session)
        return same_session and self.same_author(entry) and self.is_recent(entry)

    def entries_in(self, snapshot: Snapshot) -> list[Record]:
        """Return this session's entries. Hooks call this, so it parses few of the others."""
        blocks = snapshot.blocks_mentioning(*self.dates())
        records = snapshot.read(b for b in blocks if self._may_have_written(b.text)).records
        return [record for record in records if self.owns(record.entry)]

    def same_author(self, entry: Entry) -> bool:
        return not entry.author or not self.author or entry.author == self.author

    def is_recent(self, entry: Entry) -> bool:
        # A heading without a zone was typed on the author's clock, wherever it is read.
        time = entry.time if entry.zoned else entry.time.replace(tzinfo=self.moment.tzinfo)
        return self.covers(time) or self.covers(entry.updated or time)

    def covers(self, time: datetime) -> bool:
        return abs(self.moment - time) <= self.length

    def _may_have_written(self, text: str) -> bool:
        """False if an entry's comment names an author, and lacks a plain word of our name."""
        comment = text.partition("\n")[2].partition("\n")[0]
        if not comment.startswith("<!-- handover ") or " by=" not in comment or 'by=""' in comment:
            return True
        plain = (word for word in self.author.split() if word.isascii() and word.isalpha())
        return all(word in comment for word in plain)

    def dates(self) -> list[str]:
        """Every date that an entry of this session could show, in any zone."""
        reach = self.length + timedelta(hours=26)
        first, last = (self.moment - reach).date(), (self.moment + reach).date()
        return [str(first + timedelta(days=day)) for day in range((last - first).days + 1)]


def session_record(project: Project, state: "State", caller: Caller) -> Record | None:
    """The entry that this session wrote last."""
    return max(own_records(project, state, caller), key=lambda r: r.entry.written, default=None)


def own_records(project: Project, state: "State", caller: Caller) -> list[Record]:
    """The entries that this session wrote. On a branch, those that the trunk lacks."""
    session = Session.current(project, caller)
    own = [r for r in state.records if session.owns(r.entry) and _same_agent(r.entry, caller)]
    landed = set() if project.on_trunk else ids_at(project, project.trunk.tips, own)
    return [record for record in own if record.entry.id not in landed]


def is_own(project: Project, state: "State", record: Record, caller: Caller) -> bool:
    """Whether this session wrote an entry. An agent's session may outlast `session_hours`."""
    if caller.session and record.entry.session == caller.session:
        return True
    return record.entry.id in {own.entry.id for own in own_records(project, state, caller)}


def _same_agent(entry: Entry, caller: Caller) -> bool:
    """A person's entry can cover an agent's work, but the agent's words do not belong in it."""
    both_have_sessions = bool(entry.session and caller.session)
    return both_have_sessions or not caller.agent or caller.agent in entry.agent.lower()


def can_amend(project: Project, record: Record, caller: Caller) -> bool:
    """Whether the entry may be changed in place, which a frozen one may not."""
    trunk = project.trunk
    if not project.on_trunk:
        return not ids_at(project, trunk.tips, [record])
    if trunk.remote:
        return not ids_at(project, [trunk.remote], [record])
    own = Session.current(project, caller).owns(record.entry)
    return own or not ids_at(project, trunk.tips, [record])


def branch_below(project: Project, record: Record) -> str | None:
    """Return the other branch that a pending entry came from, if this one is stacked on it.

    That branch may land and be folded first. A change to its file here would then conflict.
    """
    branch = project.repo.branch
    if not record.pending or project.on_trunk or record.entry.task == branch:
        return None
    others = set(history.branches_with(project.repo, record.path)) - {branch, "HEAD"}
    return record.entry.task if record.entry.task in others else min(others, default=None)


def ids_at(project: Project, commits: list[str], records: list[Record]) -> set[str]:
    """The ids of those records that any of the commits has."""
    entries = [record.entry for record in records]
    snapshots = (Snapshot.of_commit(project, commit) for commit in commits if entries)
    return {id for snapshot in snapshots for id in snapshot.copies_of(entries)}


def note_still_true(project: Project, entry: Entry) -> None:
    """Note in this clone that a frozen entry also describes what its session has done since."""
    project.write(f"{_STILL_TRUE}/{entry.id}", "", sync=False)


def last_vouched_for(project: Project, entry: Entry) -> float:
    """Return when an entry was last written or said to be still true, in epoch seconds."""
    note = project.root / _STILL_TRUE / entry.id
    return max(latest_instant(entry.written), note.stat().st_mtime if note.is_file() else 0)
