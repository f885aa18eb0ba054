"""What has happened to an entry's scope since it was written."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from handover.git import walk
from handover.git.repo import GitError
from handover.git.walk import Step
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.render import count, listing
from handover.views.cache import Cache
from handover.views.places import Places, plain

WINDOW = 500
"""How many of the newest commits are looked at."""
MANY_COMMITS = 10
FEW_LINES, MANY_LINES = 20, 500
_BYTES_PER_LINE = 40


class Change(NamedTuple):
    """What the commits after an item did to its scope."""

    commits: int
    much: bool
    committed: bool
    """Whether the item's own commit was found."""


def marks(
    places: Places, items: Sequence[ItemState], uncommitted: Sequence[str] = ()
) -> dict[str, list[str]]:
    """By ref, the words that tell how an item has aged."""
    places.follow(item.record for item in items)
    changes = _changes(places, items)
    work = layout.work_in(places.project, uncommitted)
    found: dict[str, list[str]] = {}
    for item in items:
        scope, change = item.record.entry.scope, changes[item.ref]
        words = found[item.ref] = []
        if places.gone(item.record):
            words.append("scope is gone")
        elif moved := set(places.now(scope)) - {*map(plain, scope), places.module(item.record)}:
            words.append(f"scope moved to {listing(sorted(moved), 2)}")
        if item.field == "validation":
            # Until its entry is committed, what is uncommitted is the work that was validated.
            settled = change.committed or item.record.path not in uncommitted
            if change.commits or (settled and _within(work, places.ever(scope))):
                words.append("outdated by later work")
        elif change.much and places.now(scope):
            words.append(f"scope changed much since, in {count(change.commits, 'commit')}")
    return found


def _changes(places: Places, items: Sequence[ItemState]) -> dict[str, Change]:
    if not places.tip or not items:
        return {item.ref: Change(0, False, False) for item in items}
    cache = Cache(places.project)
    saved = cache.load("ageing")
    key = f"{places.tip} {places.project.config.exempt.patterns}"
    known = saved["items"] if saved.get("key") == key else {}
    questions = {item.ref: _question(places, item) for item in items}
    if unknown := [item for item in items if questions[item.ref] not in known]:
        answers = _History(places, places.tip, unknown).changes()
        known |= {questions[ref]: change for ref, change in answers.items()}
        cache.save("ageing", {"key": key, "items": known})
    return {ref: Change(*known[question]) for ref, question in questions.items()}


def _question(places: Places, item: ItemState) -> str:
    """All that an item's answer depends on, at one commit."""
    entry = item.record.entry
    scope = places.ever(entry.scope)
    return f"{item.ref} {entry.time} {item.item.commit} {item.record.path} {scope}"


def _within(files: Iterable[str], scope: list[str]) -> list[str]:
    folders = tuple("" if path == "." else f"{path}/" for path in scope)
    return [file for file in files if file.startswith(folders) or file in scope]


class _History:
    """The newest commits, as far as they touch some items' scopes or the files that hold them."""

    def __init__(self, places: Places, tip: str, items: list[ItemState]) -> None:
        self.places, self.project, self.tip, self.items = places, places.project, tip, items
        self.steps = walk.recent(self.project.repo, tip, WINDOW)
        paths = {path for item in items for path in (*self._scope(item), item.record.path)}
        touched = walk.touched(self.project.repo, self._by_id, {*paths, layout.PENDING})
        self.files = {id: [file.path for file in files] for id, files in touched.items()}
        self._work: dict[tuple[str, ...], set[str]] = {}

    def changes(self) -> dict[str, Change]:
        later: dict[str, list[str]] = {}
        committed: dict[str, bool] = {}
        for item in self.items:
            steps, committed[item.ref] = self._after(item)
            working = self._working_in(self._scope(item))
            later[item.ref] = [step.id for step in steps if step.id in working]
        few = [i for i in self.items if i.field != "validation" and later[i.ref]]
        rewritten = self._rewritten([i for i in few if len(later[i.ref]) < MANY_COMMITS], later)
        return {
            ref: Change(len(ids), len(ids) >= MANY_COMMITS or ref in rewritten, committed[ref])
            for ref, ids in later.items()
        }

    @cached_property
    def _by_id(self) -> dict[str, Step]:
        return {step.id: step for step in self.steps}

    def _scope(self, item: ItemState) -> list[str]:
        """The whole repository always changes: that outdates a validation, and nothing else."""
        scope = self.places.ever(item.record.entry.scope)
        return [path for path in scope if path != "." or item.field == "validation"]

    def _working_in(self, scope: list[str]) -> set[str]:
        if (key := tuple(scope)) not in self._work:
            self._work[key] = {
                id
                for id, files in self.files.items()
                if any(layout.work_in(self.project, [file]) for file in _within(files, scope))
            }
        return self._work[key]

    def _after(self, item: ItemState) -> tuple[list[Step], bool]:
        """The commits after an item but for the one that brought it, and whether that was seen."""
        ran_on, entry = item.item.commit, item.record.entry
        start = next((step for step in self.steps if ran_on and step.id.startswith(ran_on)), None)
        if start:
            before = self._reached_from(start)
            steps = [step for step in self.steps if step.id not in before]
        else:
            # A rebase or a squash has replaced the commit, or the item names none.
            written = int((entry.written if item.field == "validation" else entry.time).timestamp())
            steps = [step for step in self.steps if step.time >= written]
        own = self._bringing(item.record, steps)
        if not own:
            return steps, False
        return [s for s in steps if s != own] if start else steps[: steps.index(own)], True

    def _bringing(self, record: Record, steps: list[Step]) -> Step | None:
        """The oldest commit that wrote the entry's pending file, or else its present one."""
        oldest_first = [(step, self.files.get(step.id, [])) for step in reversed(steps)]
        pending = f"-{record.entry.id}.md"
        named = (step for step, files in oldest_first if any(f.endswith(pending) for f in files))
        holding = (step for step, files in oldest_first if record.path in files)
        first = (step for step, _ in oldest_first if not step.parents)
        return next(named, None) or next(holding, None) or next(first, None)

    def _reached_from(self, start: Step) -> set[str]:
        reached, waiting = set(), [start.id]
        while waiting:
            if (id := waiting.pop()) in self._by_id and id not in reached:
                reached.add(id)
                waiting += self._by_id[id].parents
        return reached

    def _rewritten(self, items: list[ItemState], later: dict[str, list[str]]) -> set[str]:
        """The items in whose scope a few commits changed about as many lines as it has."""
        repo, commits = self.project.repo, {id for item in items for id in later[item.ref]}
        lines: dict[str, dict[str, int]] = {}
        # A partial clone that is offline cannot count lines.
        with suppress(GitError):
            lines = walk.lines_changed(repo, commits, {p for i in items for p in self._scope(i)})
        changed: dict[str, int] = {}
        for item in items:
            counts = [lines.get(id, {}) for id in later[item.ref]]
            files = ((c, _within(c, self._scope(item))) for c in counts)
            changed[item.ref] = sum(
                c[f] for c, fs in files for f in layout.work_in(self.project, fs)
            )
        doubtful = [item for item in items if FEW_LINES <= changed[item.ref] < MANY_LINES]
        rewritten = {ref for ref, number in changed.items() if number >= MANY_LINES}
        if doubtful:
            sizes = walk.sizes(repo, self.tip, {p for i in doubtful for p in self._scope(i)})
            for item in doubtful:
                files_now = layout.work_in(self.project, _within(sizes, self._scope(item)))
                if changed[item.ref] * _BYTES_PER_LINE >= sum(sizes[file] for file in files_now):
                    rewritten.add(item.ref)
        return rewritten
