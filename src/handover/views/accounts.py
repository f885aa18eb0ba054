"""Which entries give the account of a commit.

No entry is tied to a commit's id, which a squash or a rebase would change. The link is worked
out from what the commit and its neighbours added to the ledgers.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from handover.git import changes, history, walk
from handover.git.history import Commit
from handover.git.lines import Lines
from handover.ledger import layout
from handover.ledger.index.nearby import within
from handover.ledger.index.state import Index
from handover.ledger.session import Session, ids_at
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.validate import only_links
from handover.paths import CONFIG_PATH, PathSet
from handover.views.data import Data, timestamp

_NEIGHBOURS = 50
"""How many commits are searched for an entry, on each side of one that brought none."""
_LONGEST_BRANCH = timedelta(days=90)
_SECONDS_OF_A_REBASE = 60

Link = Literal["commit", "branch", "session"]


class Account(NamedTuple):
    record: Record
    link: Link
    """What the entry shares with the commit."""


class Accounts:
    """Finds the entries behind some commits."""

    def __init__(self, state: Index, commits: Sequence[Commit]) -> None:
        self._state, self._project, self._repo = state, state.project, state.project.repo
        self._commits = commits
        self._brought: dict[str, list[Record]] = {}

    def of_commit(self, commit: Commit) -> list[Account]:
        """Return all that a commit brought, or else the entries that cover its work."""
        if brought := self._brought_by(commit):
            return [Account(record, "commit") for record in brought]
        return self.of_work(commit, self._work_of(commit))

    def of_work(self, commit: Commit, paths: Collection[str]) -> list[Account]:
        """Return the entries that cover what a commit did to these paths."""
        brought = self._brought_by(commit)
        if own := self._covering(brought, paths):
            return [Account(record, "commit") for record in own]
        if paths and self._may_have_an_entry_elsewhere(commit):
            others = self._of_neighbours(commit, paths)
            if others := others or self.in_no_commit(commit.author, commit.time, paths):
                return others
        # A lone entry is the commit's account even if its scope was typed too narrowly.
        is_lone = len(brought) == 1 and not only_links(brought[0].entry)
        return [Account(brought[0], "commit")] if is_lone else []

    def in_no_commit(self, author: str, time: datetime, paths: Collection[str]) -> list[Account]:
        """Return the session's nearest entry of those that are uncommitted, or that git ignores."""
        session = self._session(author, time)
        near = self._state.records_of(within(self._state, list(paths)).entries)
        own = self._covering([record for record in near if self._is_of(session, record)], paths)
        committed = ids_at(self._project, [self._repo.head], own) if self._repo.head else set()
        loose = [record for record in own if record.entry.id not in committed]
        loose.sort(key=lambda record: abs(record.entry.written - time))
        return [Account(record, "session") for record in loose[:1]]

    def is_cut_off(self, commit: Commit) -> bool:
        """Whether a shallow clone ends at this commit, which then seems to add everything."""
        return not commit.parents and self._repo.is_shallow

    def _brought_by(self, commit: Commit) -> list[Record]:
        """The entries that a commit added or amended, and did not only fold, move or tick."""
        if commit.id not in self._brought:
            self._brought[commit.id] = [] if self.is_cut_off(commit) else self._read_news(commit)
        return self._brought[commit.id]

    def _read_news(self, commit: Commit) -> list[Record]:
        before, after = Snapshot.around(self._project, self._changes_of(commit))
        revisions = {record.entry.id: record.entry.rev for record in _only_in(before, after)}
        news = [r for r in _only_in(after, before) if r.entry.rev > revisions.get(r.entry.id, 0)]
        present = [self._state.by_id.get(record.entry.id, record) for record in news]
        return sorted(present, key=lambda record: record.entry.time, reverse=True)

    def _changes_of(self, commit: Commit) -> list[changes.Change]:
        if len(commit.parents) > 1:
            return changes.between(self._repo, commit.parents[0], commit.id)
        return commit.changes

    def _work_of(self, commit: Commit) -> list[str]:
        return layout.work_in(self._project, (change.path for change in self._changes_of(commit)))

    def _covering(self, records: list[Record], paths: Collection[str]) -> list[Record]:
        if not records:
            return []
        places = self._state.places
        places.follow(records)
        work = PathSet(places.ever(list(paths)))
        return [
            record
            for record in records
            if any(map(work.overlaps, places.ever(places.scope(record))))
            and not only_links(record.entry)
        ]

    def _may_have_an_entry_elsewhere(self, commit: Commit) -> bool:
        """Work that was excused, or that is older than the set-up, has none."""
        if history.skip_reason(commit.message) or self.is_cut_off(commit):
            return False
        return self._is_set_up(commit.id) or not self._is_set_up("HEAD")

    def _is_set_up(self, commit: str) -> bool:
        return bool(walk.existing(self._repo, commit, [CONFIG_PATH]))

    def _of_neighbours(self, commit: Commit, paths: Collection[str]) -> list[Account]:
        """The nearest entries after and before a commit. Either may be the one that covers it."""
        line = self._lines.of(commit.id).commits
        at = line.index(commit.id)
        found: dict[str, Account] = {}
        for side in (line[:at][::-1], line[at + 1 :]):
            for other in history.with_ids(self._repo, side[:_NEIGHBOURS]):
                if accounts := self._shared_with(commit, other, paths):
                    found = {account.record.entry.id: account for account in accounts} | found
                    # An entry that was committed by itself is about the work before it.
                    if line.index(other.id) < at and not self._work_of(other):
                        return accounts
                    break
        return list(found.values())

    def _shared_with(self, commit: Commit, other: Commit, paths: Collection[str]) -> list[Account]:
        """The covering entries that `other` brought, if they share a branch or a session."""
        if len(other.parents) > 1:
            return []
        records = self._covering(self._brought_by(other), paths)
        if not self._lines.of(commit.id).is_trunk:
            return [Account(record, "branch") for record in records]
        session = self._session(commit.author, commit.time)
        if other.author != commit.author:
            return []
        if own := [record for record in records if self._is_of(session, record)]:
            return [Account(record, "session") for record in own]
        apart = abs(self._lines.committed[commit.id] - self._lines.committed[other.id])
        was_rebased = apart <= _SECONDS_OF_A_REBASE and not session.covers(other.time)
        return [Account(record, "branch") for record in records if was_rebased]

    def _is_of(self, session: Session, record: Record) -> bool:
        """An entry about everything would pass for the reason of all that its session did."""
        return session.owns(record.entry) and self._state.places.scope(record) != ["."]

    def _session(self, author: str, time: datetime) -> Session:
        return Session(author, "", time, self._project.config.session_length)

    @cached_property
    def _lines(self) -> Lines:
        since = min(commit.time for commit in self._commits) - _LONGEST_BRANCH
        head = [self._repo.head] if self._repo.head else []
        others = [*head, *(commit.id for commit in self._commits)]
        return Lines(self._repo, self._project.trunk.tips or head, others, since)


def commit_data(commit: Commit, accounts: Sequence[Account]) -> Data:
    """A commit with its whole message, and the ids of its entries."""
    return {
        "id": commit.id,
        "time": timestamp(commit.time),
        "author": commit.author,
        "subject": commit.subject,
        "body": commit.message.partition("\n")[2].strip(),
        "entries": [account.record.entry.id for account in accounts],
        "link": accounts[0].link if accounts else None,
    }


def _only_in(one: Snapshot, other: Snapshot) -> list[Record]:
    """Parse the entries of one snapshot whose text the other lacks."""
    known = {block.text.rstrip() for block in other.blocks()}
    return one.read(block for block in one.blocks() if block.text.rstrip() not in known).records
