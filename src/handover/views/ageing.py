"""What has happened to an entry's scope since it was written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from handover.files import encode
from handover.git import walk
from handover.git.repo import GitError
from handover.git.walk import Step
from handover.ledger import layout
from handover.ledger.cache import Cache
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.project import Project
from handover.render import count, listing
from handover.views.moves import with_folders
from handover.views.places import Places, plain

WINDOW = 500
"""How many of the newest commits are looked at."""
MANY_COMMITS = 10
FEW_LINES, MANY_LINES = 20, 500
_BYTES_PER_LINE = 40


class _Since(NamedTuple):
    """What the commits after an item did to its scope."""

    commits: int
    much: bool
    committed: bool
    """Whether the commit that brought the item was among those looked at."""


def marks(
    places: Places, items: Sequence[ItemState], uncommitted: Sequence[str] = ()
) -> dict[str, list[str]]:
    """By ref, the words that tell how an item has aged."""
    places.follow(item.record for item in items)
    answers = _since(places, items)
    found: dict[str, list[str]] = {}
    for item in items:
        scope, since = item.record.entry.scope, answers[item.ref]
        words = found[item.ref] = []
        if places.gone(item.record):
            words.append("scope is gone")
        elif moved := set(places.now(scope)) - {*map(plain, scope), places.module(item.record)}:
            words.append(f"scope moved to {listing(sorted(moved), 2)}")
        if item.field == "validation":
            # Until its entry is committed, what is uncommitted is the work that was validated.
            settled = since.committed or item.record.path not in uncommitted
            edited = settled and _work_within(places.project, uncommitted, places.ever(scope))
            if since.commits or edited:
                words.append("outdated by later work")
        elif since.much and places.now(scope):
            words.append(f"scope changed much since, in {count(since.commits, 'commit')}")
    return found


def _since(places: Places, items: Sequence[ItemState]) -> dict[str, _Since]:
    if not places.tip or not items:
        return {item.ref: _Since(0, False, False) for item in items}
    store = Cache(places.project)
    saved = store.load("ageing")
    key = f"{places.tip} {places.project.config.exempt.patterns}"
    known = saved["items"] if saved.get("key") == key else {}
    questions = {item.ref: _question(places, item) for item in items}
    if unknown := [item for item in items if questions[item.ref] not in known]:
        answers = _History(places, places.tip, unknown).answers()
        known |= {questions[ref]: since for ref, since in answers.items()}
        store.save("ageing", {"key": key, "items": known})
    return {ref: _Since(*known[question]) for ref, question in questions.items()}


def _question(places: Places, item: ItemState) -> str:
    """All that an item's answer depends on, at one commit."""
    entry = item.record.entry
    scope = places.ever(entry.scope)
    return f"{item.ref} {entry.written} {item.item.commit} {item.record.path} {scope}"


def _work_within(project: Project, files: Iterable[str], scope: list[str]) -> list[str]:
    folders = tuple("" if path == "." else f"{path}/" for path in scope)
    return layout.work_in(project, (f for f in files if f.startswith(folders) or f in scope))


class _History:
    """The newest commits, as far as they touch some items' scopes or the files that hold them."""

    def __init__(self, places: Places, tip: str, items: list[ItemState]) -> None:
        self.project, self.tip, self.items = places.project, tip, items
        # The whole repository always changes: that outdates a validation, and nothing else.
        self.scopes = {
            i.ref: [p for p in places.ever(i.record.entry.scope) if p != "." or _is_run(i)]
            for i in items
        }
        self.steps = {step.id: step for step in walk.recent(self.project.repo, tip, WINDOW)}
        paths = {layout.PENDING, *self._scopes_of(items), *(item.record.path for item in items)}
        self.changing: defaultdict[str, set[str]] = defaultdict(set)
        """By file, the commits that changed it."""
        for id, files in walk.touched(self.project.repo, self.steps, paths).items():
            for file in files:
                self.changing[file.path].add(id)
        self.working: defaultdict[str, set[str]] = defaultdict(set)
        """By file or folder, the commits that did work in it."""
        self.pending: dict[str, set[str]] = {}
        """By entry id, the commits that changed its pending file."""
        self._file_at = cache(self.project.repo.file_at)
        for path, commits in self.changing.items():
            if layout.is_pending(path):
                self.pending[path.removesuffix(".md").rpartition("-")[2]] = commits
            elif layout.work_in(self.project, [path]):
                for place in (".", *with_folders(path)):
                    self.working[place] |= commits

    def answers(self) -> dict[str, _Since]:
        later: dict[str, set[str]] = {}
        committed: dict[str, bool] = {}
        for item in self.items:
            ids, committed[item.ref] = self._after(item)
            working = (self.working[path] for path in self.scopes[item.ref])
            later[item.ref] = set[str]().union(*working).intersection(ids)
        few = [i for i in self.items if not _is_run(i) and 0 < len(later[i.ref]) < MANY_COMMITS]
        rewritten = self._rewritten(few, later)
        return {
            ref: _Since(len(ids), len(ids) >= MANY_COMMITS or ref in rewritten, committed[ref])
            for ref, ids in later.items()
        }

    def _scopes_of(self, items: list[ItemState]) -> set[str]:
        return {path for item in items for path in self.scopes[item.ref]}

    def _after(self, item: ItemState) -> tuple[list[str], bool]:
        """The commits after an item but for the one that brought it, and whether that was seen."""
        ran_on, entry = item.item.commit, item.record.entry
        start = next((id for id in self.steps if id.startswith(ran_on)), None) if ran_on else None
        if start:
            before = _ancestry(self.steps, start)
            ids = [id for id in self.steps if id not in before]
        else:
            # A rebase or a squash has replaced the commit, or the item names none.
            written = int((entry.written if _is_run(item) else entry.time).timestamp())
            ids = [step.id for step in self.steps.values() if step.time >= written]
        if len(ids) == len(self.steps) and self._was_there(item.record, self.steps[ids[-1]]):
            return ids, True
        if not (own := self._bringing(item.record, ids)):
            return ids, False
        return [id for id in ids if id != own] if start else ids[: ids.index(own)], True

    def _bringing(self, record: Record, ids: list[str]) -> str | None:
        """The oldest commit that wrote the entry's pending file, or else its present one."""
        for commits in (self.pending.get(record.entry.id, ()), self.changing[record.path]):
            if own := next((id for id in reversed(ids) if id in commits), None):
                return own
        return None

    def _was_there(self, record: Record, oldest: Step) -> bool:
        """Whether an entry that is dated before all these commits also came before them."""
        if oldest.parents:
            return True
        heading = record.block.text.partition("\n")[0].strip()
        return encode(heading) in (self._file_at(oldest.id, record.path) or b"")

    def _rewritten(self, items: list[ItemState], later: dict[str, set[str]]) -> set[str]:
        """The items in whose scope a few commits changed about as many lines as it has."""
        repo, commits = self.project.repo, {id for item in items for id in later[item.ref]}
        lines: dict[str, dict[str, int]] = {}
        # A partial clone that is offline cannot count lines.
        with suppress(GitError):
            lines = walk.lines_changed(repo, commits, self._scopes_of(items))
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
        files = _work_within(self.project, by_file, self.scopes[item.ref])
        return sum(by_file[file] for file in files)


def _is_run(item: ItemState) -> bool:
    return item.field == "validation"


def _ancestry(steps: dict[str, Step], start: str) -> set[str]:
    reached, waiting = set(), [start]
    while waiting:
        if (id := waiting.pop()) in steps and id not in reached:
            reached.add(id)
            waiting += steps[id].parents
    return reached
