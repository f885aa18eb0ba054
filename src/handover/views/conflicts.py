"""Live decisions about one definition whose authors could not have seen each other's.

Nothing here reads what they say, so they are only possibly in conflict. A later entry settles it
by closing or superseding one of them, or by confirming one with both in sight.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import combinations
from typing import NamedTuple

from handover.git import walk
from handover.git.repo import GitError
from handover.ledger.index.state import Index
from handover.ledger.index.waiting import until_committed
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import ItemState
from handover.views.branch import Unmerged

_MOST_COMPARED = 10
"""Of the decisions about one definition, the newest."""
_DECISIONS = """
    SELECT DISTINCT path || '#' || name, items.ref, items.entry, origin, until
    FROM items JOIN places USING (ref) LEFT JOIN bases USING (ref)
    WHERE field = 'decisions' AND status = 'live' AND name != '' ORDER BY time DESC, items.ref
"""


class Conflict(NamedTuple):
    """What a decision may conflict with."""

    ref: str
    place: str


class _Decision(NamedTuple):
    ref: str
    entry: str
    origin: str | None
    """The commit that brought or last confirmed it. None until it has been examined."""
    until: str | None


def possible_conflicts(
    index: Index, unmerged: Unmerged | None = None, entries: Collection[str] | None = None
) -> dict[str, list[Conflict]]:
    """Return, by ref, each decision's possible conflicts; given `entries`, around those only.

    With `unmerged`, this branch's decisions are also held against those that the trunk has gained.
    """
    ours = _by_definition(index)
    if entries is not None:
        ours = {
            place: ours[place] for place in ours if any(d.entry in entries for d in ours[place])
        }
    pairs = [(place, *pair) for place in ours for pair in _pairs_here(index, place, ours[place])]
    if unmerged:
        pairs += _pairs_with_the_trunk(index, unmerged, ours)
    found: dict[str, dict[str, Conflict]] = defaultdict(dict)
    for place, one, other in pairs:
        found[one].setdefault(other, Conflict(other, place))
        found[other].setdefault(one, Conflict(one, place))
    return {ref: list(others.values()) for ref, others in found.items()}


def _by_definition(index: Index) -> dict[str, list[_Decision]]:
    found = defaultdict(list)
    for place, *decision in index.database.rows(_DECISIONS):
        found[place].append(_Decision(*decision))
    return found


def _pairs_here(index: Index, place: str, decisions: list[_Decision]) -> list[list[str]]:
    """Return the refs of the pairs in this tree. Asking git is slow, so the answer is kept."""
    # Without its history, as in a shallow clone, nobody can tell what a decision's author saw.
    uncommitted = until_committed(index.places)
    known = [d for d in decisions if d.origin or d.until == uncommitted][:_MOST_COMPARED]
    if len({decision.entry for decision in known}) < 2:
        return []
    question, key = f"conflicts at {place}", [list(decision) for decision in known]
    answer = index.database.recall(question)
    if answer.get("key") != key:
        if time.monotonic() > index.deadline:
            return []
        answer = {"key": key, "pairs": []}
        # A partial clone that is offline lacks the old ledgers.
        with suppress(GitError):
            answer["pairs"] = _Sight(index, known).pairs_unaware()
            index.database.remember(question, answer)
    return list(answer["pairs"])


class _Sight:
    """Tells which of some decisions the author of another had in their working tree."""

    def __init__(self, index: Index, decisions: list[_Decision]) -> None:
        self.project, self.tip = index.project, index.places.tip
        self.items = index.find(decision.ref for decision in decisions)
        self.origins = {decision.ref: decision.origin for decision in decisions}
        self._ids: dict[str | None, Collection[str]] = {None: ()}

    def pairs_unaware(self) -> list[list[str]]:
        return [
            [one.ref, other.ref]
            for one, other in combinations(self.items, 2)
            if not (_agree(one, other) or self._saw(one, other) or self._saw(other, one))
        ]

    def _saw(self, reader: ItemState, other: ItemState) -> bool:
        origin, other_origin = self.origins[reader.ref], self.origins[other.ref]
        if origin == other_origin:
            return True
        commit, id = origin or self.tip, other.record.entry.id
        if other_origin and id not in self._ids_at(other_origin):
            # A private ledger is in no commit, and has only ever been in one working tree.
            return True
        if not commit or id not in self._ids_at(commit):
            return False
        writer = reader.confirmed_by[-1] if reader.confirmed_by else reader.record
        if self._same_line_of_work(writer, other.record):
            return True
        # A squash or a rebase puts a commit after others that its author never had. So ask what
        # its branch held at the time of writing. Git counts whole seconds.
        moment = writer.entry.written + timedelta(seconds=1)
        return id in self._ids_at(walk.last_before(self.project.repo, commit, moment))

    def _same_line_of_work(self, later: Record, earlier: Record) -> bool:
        """Whether the earlier entry was at hand even if it had not been committed or landed yet."""
        one, other = later.entry, earlier.entry
        # An entry that was typed or imported has no author, and its time proves nothing.
        if not one.author or (one.session and one.session == other.session):
            return True
        is_branch = one.task != self.project.trunk.name
        return one.task == other.task and (is_branch or one.author == other.author)

    def _ids_at(self, commit: str | None) -> Collection[str]:
        if commit not in self._ids:
            entries = [item.record.entry for item in self.items]
            self._ids[commit] = Snapshot.of_commit(self.project, commit).copies_of(entries)
        return self._ids[commit]


def _pairs_with_the_trunk(
    index: Index, unmerged: Unmerged, ours: dict[str, list[_Decision]]
) -> Iterator[tuple[str, str, str]]:
    """Pair the decisions that only this branch has with those that only the trunk has."""
    project = index.project
    if not ours or not unmerged.entries or not project.fork_point:
        return
    for place, decisions in _by_definition(unmerged.entries).items():
        theirs = [
            unmerged.state.item(decision.ref)
            for decision in decisions
            if unmerged.branches.get(decision.entry) == project.trunk.name
            and decision.entry not in index.by_id
        ]
        if not theirs or place not in ours:
            continue
        items = [unmerged.state.item(decision.ref) for decision in ours[place]]
        at_trunk = Snapshot.of_commit(project, project.trunk.tips[0])
        landed = at_trunk.copies_of(item.record.entry for item in items)
        for one in (item for item in items if item.record.entry.id not in landed):
            for other in theirs:
                if one.status == other.status == "live" and not _agree(one, other):
                    yield place, one.ref, other.ref


def _agree(one: ItemState, other: ItemState) -> bool:
    return one.record.entry.id == other.record.entry.id or _words(one) == _words(other)


def _words(decision: ItemState) -> list[str]:
    from handover.text.words import words_of

    return words_of(decision.item.text)
