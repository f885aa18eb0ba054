"""Which live items need a look, because the code that they rest on has changed or gone."""

import json
import math
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from handover.code.basis import Anchor, judge, rewrite_of
from handover.code.revision import Code
from handover.git import changes, history
from handover.git.repo import GitError
from handover.ledger.index import nearby
from handover.ledger.index.database import as_json
from handover.ledger.index.examine import NO_HISTORY, Examined, examined
from handover.ledger.index.file import IN_LIST
from handover.ledger.index.state import Index
from handover.ledger.index.waiting import IS_PLACED, NEEDS_A_LOOK, look_for_lost
from handover.ledger.state import ItemState
from handover.output import with_progress, working
from handover.paths import covers, split_place
from handover.render import listing
from handover.views.branch import read_unmerged
from handover.views.conflicts import possible_conflicts
from handover.views.data import Data, current_item_data, placed_item_data

STATES = (*NEEDS_A_LOOK, "holds", "unknown")
_MOST_COMMITS = 10
_NOT_EXAMINED = "it could not be compared with the code"


class Checked(NamedTuple):
    item: ItemState
    state: str
    reason: str
    origin: str
    """The commit since which its code is compared; "" if there is none."""
    anchors: list[Anchor]
    """What it rested on there."""
    commits: list[str]
    """Those that took its lines away, oldest first."""


@working("Comparing notes with the code")
def verify(index: Index, paths: Sequence[str] = (), *, everything: bool = False) -> list[Checked]:
    """Return the items about these paths that need a look, or all: the worst, then the newest."""
    with suppress(sqlite3.Error), index.database.writing():
        look_for_lost(index.places, partial(changes.uncommitted, index.project.repo))
    refs = index.database.column(f"SELECT ref FROM items WHERE {IS_PLACED} ORDER BY time DESC")
    index.examine(refs, seconds=math.inf)
    if paths:
        near = nearby.within(index, paths)
        by_scope = {item.ref for item in index.summaries(near.entries) if not item.has_places}
        refs = [ref for ref in refs if ref in near.items or ref in by_scope]
    query = f"SELECT ref, state, reason FROM items WHERE ref {IN_LIST}"
    rows = index.database.rows(query, refs)
    states = {ref: (state or "unknown", reason) for ref, state, reason in rows}
    refs = [ref for ref in refs if everything or states[ref][0] in NEEDS_A_LOOK]
    bases = examined(index, refs)
    doubtful = [ref for ref in bases if states[ref][0] in NEEDS_A_LOOK]
    with Code(index.project) as code:
        progress = with_progress(doubtful, "Finding the commits")
        blamed = {ref: _commits(index, code, ref, bases[ref]) for ref in progress}
    checked = []
    for item in index.find(refs):
        (state, reason), found = states[item.ref], bases.get(item.ref)
        commits = blamed.get(item.ref, [])
        if state in NEEDS_A_LOOK:
            short = [commit[:10] for commit in commits]
            reason += f" ({listing(short) or 'not committed'})"
        origin, anchors = (found.origin, found.basis.anchors) if found else ("", [])
        checked.append(Checked(item, state, reason or _NOT_EXAMINED, origin, anchors, commits))
    return sorted(checked, key=lambda one: STATES.index(one.state))


def checked_data(index: Index, checked: Checked) -> Data:
    found = {"state": checked.state, "reason": checked.reason, "commits": checked.commits}
    return current_item_data(index.places, checked.item) | found


def count_without_history(index: Index) -> int:
    """Return how many live items a shallow or partial clone could not compare."""
    query = f"SELECT count(*) FROM items WHERE {IS_PLACED} AND reason = ?"
    return int(index.database.column(query, NO_HISTORY)[0])


def conflicts_data(index: Index, paths: Sequence[str] = ()) -> list[Data]:
    """Return each pair of decisions about these paths that is possibly in conflict."""
    unmerged = read_unmerged(index.project, index)
    found = []
    for ref, conflicts in possible_conflicts(index, unmerged).items():
        for other, place in conflicts:
            if ref < other and (not paths or covers(paths, split_place(place)[0])):
                items = [placed_item_data(unmerged.state.item(one)) for one in (ref, other)]
                found.append({"place": place, "items": items})
    return found


def _commits(index: Index, code: Code, ref: str, found: Examined) -> list[str]:
    """Return the commits that took away an item's lost lines. Git is asked once for each HEAD."""
    database, tip = index.database, index.places.tip
    query = "SELECT state, lost, commits FROM bases JOIN items USING (ref) WHERE ref = ?"
    [(state, lost, known)] = database.rows(query, ref)
    known_at, commits = json.loads(known) if known else ("", [])
    if tip and found.origin and not commits and known_at != tip:
        files = database.column("SELECT path FROM watched WHERE ref = ?", ref)
        # A partial clone that is offline lacks the old files.
        with suppress(GitError):
            commits = _find_commits(index, code, found, state, json.loads(lost), files)
        with suppress(sqlite3.Error), database.writing():
            database.run("UPDATE bases SET commits = ? WHERE ref = ?", as_json([tip, commits]), ref)
    return commits


def _find_commits(
    index: Index, code: Code, found: Examined, state: str, lost: list[str], files: list[str]
) -> list[str]:
    """Those that rewrote the lost lines, or else the one that gave the item its state."""
    basis, follow, tip = found.basis, index.follow, index.places.tip or ""
    editing = partial(history.commits_removing, index.project.repo, found.origin, tip)

    def has_state(commit: str) -> bool:
        return judge(basis, code.at(commit), follow).state == state

    def rewrote(commit: str) -> bool:
        """Moving or reformatting a line removes it too."""
        return bool(rewrite_of(basis, code.at(f"{commit}^"), code.at(commit), follow))

    if not has_state(tip):
        return []
    if lost and (commits := list(filter(rewrote, editing(lost, files)[:_MOST_COMMITS]))):
        return commits
    commits = editing([], files)
    tipping = (commit for commit in commits if has_state(commit) and not has_state(f"{commit}^"))
    return list(islice(tipping, 1)) or commits
