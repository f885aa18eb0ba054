"""Which commits came after an item, and how much they changed its scope."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from handover.git import walk
from handover.git.repo import GitError
from handover.git.walk import Step
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.project import Project
from handover.views.branch import heading_of
from handover.views.moves import Cover, with_folders
from handover.views.places import Places, homes_of
from handover.views.recent import Mention, Recent

WINDOW = 500
"""How many of the newest commits are looked at."""
MANY_COMMITS = 10
FEW_LINES, MANY_LINES = 20, 500
_BYTES_PER_LINE = 40


class Since(NamedTuple):
    """What the commits after an item did to its scope."""

    commits: int
    much: bool
    committed: bool
    """Whether the commit that brought the item was among those looked at."""


def work_within(project: Project, files: Iterable[str], scope: list[str]) -> list[str]:
    """Those of the files that are work, and in the scope."""
    folders = tuple("" if path == "." else f"{path}/" for path in scope)
    return layout.work_in(project, (f for f in files if f.startswith(folders) or f in scope))


class History:
    """The newest commits, as far as they touch some items' scopes or the files that hold them."""

    def __init__(self, places: Places, tip: str, items: list[ItemState]) -> None:
        self.project, self.tip, self.items = places.project, tip, items
        # The whole repository always changes: that outdates a validation, and nothing else.
        self.scopes = {
            i.ref: [p for p in places.ever(places.scope(i.record)) if p != "." or _is_run(i)]
            for i in items
        }
        self.recent = Recent(self.project, tip, WINDOW)
        self.steps = self.recent.steps
        homes = (path for item in items for path in homes_of(item.record))
        paths = {layout.PENDING.rstrip("/"), *self._scopes_of(items), *homes}
        self.changing: defaultdict[str, set[str]] = defaultdict(set)
        """By file, the commits that changed it."""
        for id, files in self.recent.files_changed(paths).items():
            for file in files:
                self.changing[file].add(id)
        self.working: defaultdict[str, set[str]] = defaultdict(set)
        """By file or folder, the commits that did work in it."""
        self.pending: dict[str, set[str]] = {}
        """By entry id, the commits that changed its pending file."""
        wanted = Cover(paths)
        for path, commits in self.changing.items():
            if layout.is_pending(path):
                self.pending[path.removesuffix(".md").rpartition("-")[2]] = commits
            elif ("." in paths or wanted.overlaps(path)) and layout.work_in(self.project, [path]):
                for place in (".", *with_folders(path)):
                    self.working[place] |= commits

    def answers(self) -> dict[str, Since]:
        later: dict[str, set[str]] = {}
        committed: dict[str, bool] = {}
        spans = [(item, *self._not_before(item)) for item in self.items]
        self.recent.look_up(
            chances[0] for item, ids, _ in spans for chances in self._chances(item.record, ids)
        )
        for item, span, exact in spans:
            ids, committed[item.ref] = self._after(item, span, exact=exact)
            working = (self.working[path] for path in self.scopes[item.ref])
            later[item.ref] = set[str]().union(*working).intersection(ids)
        few = [i for i in self.items if not _is_run(i) and 0 < len(later[i.ref]) < MANY_COMMITS]
        rewritten = self._rewritten(few, later)
        self.recent.save()
        return {
            ref: Since(len(ids), len(ids) >= MANY_COMMITS or ref in rewritten, committed[ref])
            for ref, ids in later.items()
        }

    def _scopes_of(self, items: list[ItemState]) -> set[str]:
        return {path for item in items for path in self.scopes[item.ref]}

    def _not_before(self, item: ItemState) -> tuple[list[str], bool]:
        """The commits that may be later than an item, and whether ancestry says so, or dates."""
        ran_on, entry = item.item.commit, item.record.entry
        if ran_on and (start := next((id for id in self.steps if id.startswith(ran_on)), None)):
            before = _ancestry(self.steps, start)
            return [id for id in self.steps if id not in before], True
        # A rebase or a squash has replaced the commit, or the item names none.
        written = int((entry.written if _is_run(item) else entry.time).timestamp())
        return [step.id for step in self.steps.values() if step.time >= written], False

    def _after(self, item: ItemState, ids: list[str], *, exact: bool) -> tuple[list[str], bool]:
        """Those after the commit that brought an item, and whether that was seen."""
        record = item.record
        if len(ids) == len(self.steps) and self._was_there(record, self.steps[ids[-1]]):
            return ids, True
        if own := self._bringing(record, ids):
            return [id for id in ids if id != own] if exact else ids[: ids.index(own)], True
        # A typed time has no seconds, so a commit of the same minute may well be the earlier.
        doubt = 0 if exact or _has_seconds(record) else record.entry.time.timestamp() + 60
        return [id for id in ids if self.steps[id].time >= doubt], False

    def _bringing(self, record: Record, ids: list[str]) -> str | None:
        """The oldest commit that wrote the entry's pending file, or has the entry in a ledger."""
        found = set(self.pending.get(record.entry.id, ()))
        for chances in self._chances(record, ids):
            # Usually the first, but another entry may have reached the same ledger before.
            has = self.recent.has
            first = 0 if has(chances[0]) else bisect_left(chances, True, key=has)
            found.update(chance.commit for chance in chances[first : first + 1])
        return next((id for id in reversed(ids) if id in found), None)

    def _chances(self, record: Record, ids: list[str]) -> list[list[Mention]]:
        """For each file that the entry may have come in, the commits to it, oldest first."""
        if len(ids) == len(self.steps) and self.steps[ids[-1]].parents:
            return []
        if not self.pending.get(record.entry.id, set()).isdisjoint(ids):
            return []
        sign = _sign(record)
        by_file = (
            [Mention(id, path, sign) for id in reversed(ids) if id in self.changing[path]]
            for path in homes_of(record)
        )
        return list(filter(None, by_file))

    def _was_there(self, record: Record, oldest: Step) -> bool:
        """Whether an entry that is dated before all these commits also came before them."""
        mentions = (Mention(oldest.id, path, _sign(record)) for path in homes_of(record))
        return bool(oldest.parents) or any(map(self.recent.has, mentions))

    def _rewritten(self, items: list[ItemState], later: dict[str, set[str]]) -> set[str]:
        """The items in whose scope a few commits changed about as many lines as it has."""
        repo, commits = self.project.repo, {id for item in items for id in later[item.ref]}
        lines: dict[str, dict[str, int]] = {}
        # A partial clone that is offline cannot count lines.
        with suppress(GitError):
            lines = self.recent.lines_changed(commits, self._scopes_of(items))
        changed = {
            item.ref: sum(self._total(item, lines.get(id, {})) for id in later[item.ref])
            for item in items
        }
        doubtful = [item for item in items if FEW_LINES <= changed[item.ref] < MANY_LINES]
        sizes = walk.sizes(repo, self.tip, self._scopes_of(doubtful)) if doubtful else {}
        small = {
            i.ref for i in doubtful if self._total(i, sizes) <= changed[i.ref] * _BYTES_PER_LINE
        }
        return small | {ref for ref, number in changed.items() if number >= MANY_LINES}

    def _total(self, item: ItemState, by_file: dict[str, int]) -> int:
        files = work_within(self.project, by_file, self.scopes[item.ref])
        return sum(by_file[file] for file in files)


def _sign(record: Record) -> str:
    """What an entry had from its first commit. A typed one's id is written down only later."""
    if _has_seconds(record) and f"id={record.entry.id}" in record.block.text:
        return f"id={record.entry.id}"
    return heading_of(record.block)


def _has_seconds(record: Record) -> bool:
    return bool(record.entry.time.second or record.entry.time.microsecond)


def _is_run(item: ItemState) -> bool:
    return item.field == "validation"


def _ancestry(steps: dict[str, Step], start: str) -> set[str]:
    reached, waiting = set(), [start]
    while waiting:
        if (id := waiting.pop()) in steps and id not in reached:
            reached.add(id)
            waiting += steps[id].parents
    return reached
