"""Marks of age: what has happened to an item's scope since the item was written.

`marks` words them, `LaterWork` finds the commits that came after each item, and `RecentCommits`
remembers what git said about those commits.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from handover.files import encode, source_version
from handover.git import walk
from handover.git.repo import GitError
from handover.git.walk import Step
from handover.ledger import layout
from handover.ledger.heading import has_seconds, latest_instant
from handover.ledger.index.database import digest
from handover.ledger.index.state import Index
from handover.ledger.index.waiting import NEEDS_A_LOOK
from handover.ledger.places import Places, homes_of, scope_path
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.paths import PathSet, bare, shown, upwards
from handover.project import Project
from handover.render import count, listing
from handover.views import validation

_BLOBS_AT_ONCE = 40
WINDOW = 500
"""How many of the newest commits are looked at."""
MANY_COMMITS = 10
FEW_LINES, MANY_LINES = 20, 500
_BYTES_PER_LINE = 40
_OUTDATED = "outdated by later work"


class LaterChanges(NamedTuple):
    """What the commits after an item did to its scope."""

    commits: int
    much: bool
    """Whether there were many commits, or a few that rewrote the scope."""
    committed: bool
    """Whether the commit that added the item was among those looked at."""


class Mention(NamedTuple):
    """A text that a commit may have in a file."""

    commit: str
    path: str
    text: str

    @property
    def key(self) -> str:
        """A digest of the path and text. The text is not stored, as it may be redacted later."""
        return digest(f"{self.path}\0{self.text}")


def marks(
    state: Index, items: Sequence[ItemState], uncommitted: Sequence[str] = ()
) -> dict[str, list[str]]:
    """Return, by ref, the phrases that tell how each item has aged.

    An item whose own code was examined has that state, and a check with a fingerprint is compared
    with the code. Any other ages with its entry's scope.
    """
    refs = {item.ref for item in items}
    state.examine(refs)
    by_code = marks_by_code(state, refs)
    by_code |= validation.marks(state.places, [run for run in items if run.item.fingerprint])
    others = [item for item in items if item.ref not in by_code]
    return by_code | _marks_by_scope(state.places, others, uncommitted)


def marks_by_code(state: Index, refs: Iterable[str]) -> dict[str, list[str]]:
    """Return the same for those of the live items whose own code has been examined."""
    return {
        ref: [f"{name}: {reason}"] if name in NEEDS_A_LOOK else []
        for ref, (name, reason) in state.states(refs).items()
    }


def _marks_by_scope(
    places: Places, items: Sequence[ItemState], uncommitted: Sequence[str]
) -> dict[str, list[str]]:
    places.follow(item.record for item in items)
    answers = _later_changes(places, items)
    found: dict[str, list[str]] = {}
    for item in items:
        scope, since = places.scope(item.record), answers[item.ref]
        words = found[item.ref] = []
        as_written = {*map(scope_path, scope), places.module(item.record)}
        if places.gone(item.record):
            words.append("scope is gone")
        elif moved := set(places.now(scope)) - as_written:
            words.append(f"scope moved to {listing(sorted(moved), 2)}")
        if item.field == "validation":
            # Until its entry is committed, what is uncommitted is the work that was validated.
            settled = since.committed or item.record.path not in uncommitted
            edited = settled and _work_within(places.project, uncommitted, places.ever(scope))
            if since.commits or edited:
                words.append(validation.CHANGED if item.item.observed else _OUTDATED)
        elif since.much and places.now(scope):
            words.append(f"scope changed much since, in {count(since.commits, 'commit')}")
    return found


def _later_changes(places: Places, items: Sequence[ItemState]) -> dict[str, LaterChanges]:
    """Return `LaterWork`'s answers, which are cached until HEAD moves."""
    if not places.tip or not items:
        return {item.ref: LaterChanges(0, False, False) for item in items}
    saved = places.database.recall("ageing")
    version = f"{places.tip} {source_version('views')} {places.project.config.exempt.patterns}"
    known = saved["items"] if saved.get("key") == version else {}
    keys = {item.ref: _cache_key(places, item) for item in items}
    if unknown := [item for item in items if keys[item.ref] not in known]:
        answers = LaterWork(places, places.tip, unknown).answers()
        known |= {keys[ref]: since for ref, since in answers.items()}
        places.database.remember("ageing", {"key": version, "items": known})
    return {ref: LaterChanges(*known[key]) for ref, key in keys.items()}


def _cache_key(places: Places, item: ItemState) -> str:
    """All that an item's answer depends on, apart from HEAD."""
    entry = item.record.entry
    scope = places.ever(places.scope(item.record))
    return f"{item.ref} {entry.written} {item.item.commit} {item.record.path} {scope}"


class LaterWork:
    """Finds the commits that did work in each item's scope after the item was committed."""

    def __init__(self, places: Places, tip: str, items: list[ItemState]) -> None:
        self.project, self.tip, self.items = places.project, tip, items
        # The whole repository always changes: that outdates a validation, and nothing else.
        self.scopes = {
            i.ref: [p for p in places.ever(places.scope(i.record)) if p != "." or _is_validation(i)]
            for i in items
        }
        self.recent = RecentCommits(places, tip, WINDOW)
        self.steps = self.recent.steps
        homes = (path for item in items for path in homes_of(item.record))
        paths = {bare(layout.PENDING), *self._scopes_of(items), *homes}
        self.changing: defaultdict[str, set[str]] = defaultdict(set)
        """By file, the commits that changed it."""
        for id, files in self.recent.files_changed(paths).items():
            for file in files:
                self.changing[file].add(id)
        self.working: defaultdict[str, set[str]] = defaultdict(set)
        """By file or folder, the commits that did work in it."""
        self.pending: dict[str, set[str]] = {}
        """By entry id, the commits that changed its pending file."""
        wanted = PathSet(paths)
        for path, commits in self.changing.items():
            if layout.is_pending(path):
                self.pending[path.removesuffix(".md").rpartition("-")[2]] = commits
            elif wanted.overlaps(path) and layout.work_in(self.project, [path]):
                for place in map(shown, upwards(path)):
                    self.working[place] |= commits

    def answers(self) -> dict[str, LaterChanges]:
        """Return, by ref, what the later commits did to each item's scope."""
        later: dict[str, set[str]] = {}
        committed: dict[str, bool] = {}
        spans = [(item, *self._possibly_later(item)) for item in self.items]
        self.recent.look_up(
            mentions[0]
            for item, ids, _ in spans
            for mentions in self._possible_additions(item.record, ids)
        )
        for item, span, exact in spans:
            ids, committed[item.ref] = self._certainly_later(item, span, exact=exact)
            working = (self.working[path] for path in self.scopes[item.ref])
            later[item.ref] = set[str]().union(*working).intersection(ids)
        few = [
            i for i in self.items if not _is_validation(i) and 0 < len(later[i.ref]) < MANY_COMMITS
        ]
        rewritten = self._rewritten(few, later)
        self.recent.save()
        return {
            ref: LaterChanges(
                len(ids), len(ids) >= MANY_COMMITS or ref in rewritten, committed[ref]
            )
            for ref, ids in later.items()
        }

    def _scopes_of(self, items: list[ItemState]) -> set[str]:
        return {path for item in items for path in self.scopes[item.ref]}

    def _possibly_later(self, item: ItemState) -> tuple[list[str], bool]:
        """The commits that may be later than an item; and True if by ancestry, not by date."""
        ran_on, entry = item.item.commit, item.record.entry
        if ran_on and (start := next((id for id in self.steps if id.startswith(ran_on)), None)):
            before = _ancestry(self.steps, start)
            return [id for id in self.steps if id not in before], True
        # A rebase or a squash has replaced the commit, or the item names none.
        written = int((entry.written if _is_validation(item) else entry.time).timestamp())
        return [step.id for step in self.steps.values() if step.time >= written], False

    def _certainly_later(
        self, item: ItemState, ids: list[str], *, exact: bool
    ) -> tuple[list[str], bool]:
        """The commits after the one that added an item; and whether that one was found."""
        record = item.record
        if len(ids) == len(self.steps) and self._predates(record, self.steps[ids[-1]]):
            return ids, True
        if own := self._adding_commit(record, ids):
            if exact:
                return [id for id in ids if id != own], True
            return ids[: ids.index(own)], True
        # A typed time has no seconds, so a commit of the same minute may well be the earlier.
        if not exact and not has_seconds(record.entry.time):
            next_minute = latest_instant(record.entry.time)
            ids = [id for id in ids if self.steps[id].time >= next_minute]
        return ids, False

    def _adding_commit(self, record: Record, ids: list[str]) -> str | None:
        """The oldest commit that wrote the entry's pending file, or has the entry in a ledger."""
        found = set(self.pending.get(record.entry.id, ()))
        for mentions in self._possible_additions(record, ids):
            # Usually the first, but another entry may have reached the same ledger before.
            has = self.recent.has
            first = 0 if has(mentions[0]) else bisect_left(mentions, True, key=has)
            found.update(mention.commit for mention in mentions[first : first + 1])
        return next((id for id in reversed(ids) if id in found), None)

    def _possible_additions(self, record: Record, ids: list[str]) -> list[list[Mention]]:
        """For each file that may have held the entry, the commits to it, oldest first."""
        if len(ids) == len(self.steps) and self.steps[ids[-1]].parents:
            return []
        if not self.pending.get(record.entry.id, set()).isdisjoint(ids):
            return []
        text = _identifying_text(record)
        by_file = (
            [Mention(id, path, text) for id in reversed(ids) if id in self.changing[path]]
            for path in homes_of(record)
        )
        return list(filter(None, by_file))

    def _predates(self, record: Record, oldest: Step) -> bool:
        """Whether an entry that is dated before all these commits also came before them."""
        mentions = (
            Mention(oldest.id, path, _identifying_text(record)) for path in homes_of(record)
        )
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
        borderline = [item for item in items if FEW_LINES <= changed[item.ref] < MANY_LINES]
        sizes = walk.sizes(repo, self.tip, self._scopes_of(borderline)) if borderline else {}
        small = {
            i.ref for i in borderline if self._total(i, sizes) <= changed[i.ref] * _BYTES_PER_LINE
        }
        return small | {ref for ref, number in changed.items() if number >= MANY_LINES}

    def _total(self, item: ItemState, by_file: dict[str, int]) -> int:
        files = _work_within(self.project, by_file, self.scopes[item.ref])
        return sum(by_file[file] for file in files)


class RecentCommits:
    """The newest commits. What one changed never changes, so git is asked only about new ones."""

    def __init__(self, places: Places, tip: str, most: int) -> None:
        self.repo, self._database = places.project.repo, places.database
        self._saved = self._database.recall("commits")
        known = list(map(Step._make, self._saved.get("steps", [])))
        self.steps = {step.id: step for step in self._walk(known, tip, most)}
        """Newest first."""
        self._mentions: dict[str, dict[str, bool]] = self._still_recent(
            self._saved.get("mentions", {})
        )
        self._readable = True

    def files_changed(self, paths: Collection[str]) -> dict[str, list[str]]:
        """By commit, the files that it changed under these paths, and perhaps others."""

        def ask(commits: list[str], paths: list[str]) -> dict[str, list[str]]:
            touched = walk.touched(self.repo, commits, paths)
            return {id: [file.path for file in files] for id, files in touched.items()}

        # Where a shallow clone ends, a commit seems to change nothing until the clone is deepened.
        commits = [id for id, step in self.steps.items() if step.parents]
        return self._cached("files", commits, paths, ask)

    def lines_changed(
        self, commits: Collection[str], paths: Collection[str]
    ) -> dict[str, dict[str, int]]:
        """By commit and file, the lines added and removed."""
        return self._cached(
            "lines", commits, paths, lambda *asked: walk.lines_changed(self.repo, *asked)
        )

    def has(self, mention: Mention) -> bool:
        """Whether the commit's file holds the text. True where git cannot tell."""
        self.look_up([mention])
        return self._mentions.get(mention.commit, {}).get(mention.key, True)

    def look_up(self, mentions: Iterable[Mention]) -> None:
        """Prepare many answers of `has` at once, which is much quicker than one by one."""
        new = sorted({m for m in mentions if m.key not in self._mentions.get(m.commit, ())})
        while new and self._readable:
            batch, new = new[:_BLOBS_AT_ONCE], new[_BLOBS_AT_ONCE:]
            try:
                files = walk.contents(self.repo, {(m.commit, m.path) for m in batch})
            except GitError:
                # A partial clone that is offline lacks old files.
                self._readable = False
                return
            for mention in batch:
                found = encode(mention.text) in files.get((mention.commit, mention.path), b"")
                self._mentions.setdefault(mention.commit, {})[mention.key] = found

    def save(self) -> None:
        learnt = {"steps": list(self.steps.values()), "mentions": self._mentions}
        self._database.remember("commits", self._saved | learnt)

    def _walk(self, known: list[Step], tip: str, most: int) -> list[Step]:
        """List the newest commits, reusing the known ones if the new ones simply follow them."""
        if len(known) >= most and all(step.parents for step in known):
            new = walk.recent(self.repo, tip, most, without=known[0].id)
            line = [*new, known[0]]
            straight = [step.parents for step in new] == [[step.id] for step in line[1:]]
            if straight and line[0].id == tip:
                return [*new, *known][:most]
        return walk.recent(self.repo, tip, most)

    def _cached(
        self,
        name: str,
        commits: Collection[str],
        paths: Collection[str],
        ask: Callable[[list[str], list[str]], dict[str, Any]],
    ) -> dict[str, Any]:
        """Answer a question about commits from the cache, and `ask` git for the rest."""
        covered, known = self._saved.get(name, ([], {}))
        # Asking about more than is needed saves asking again for the next entry's scope.
        wide = {"/".join(path.split("/")[:2]) for path in paths}
        if "." not in covered and not wide.issubset(covered):
            covered, known = sorted(wide.union(covered)), {}
        new = [id for id in commits if id not in known]
        known = self._still_recent(known) | dict.fromkeys(new) | ask(new, covered)
        self._saved[name] = covered, known
        return {id: known[id] for id in commits if known[id]}

    def _still_recent(self, by_commit: dict[str, Any]) -> dict[str, Any]:
        return {id: value for id, value in by_commit.items() if id in self.steps}


def _work_within(project: Project, files: Iterable[str], scope: list[str]) -> list[str]:
    """Return the files that count as work and lie in the scope."""
    folders = tuple("" if path == "." else f"{path}/" for path in scope)
    return layout.work_in(project, (f for f in files if f.startswith(folders) or f in scope))


def _identifying_text(record: Record) -> str:
    """Text that an entry had from its first commit. A typed entry gets its id only later."""
    if has_seconds(record.entry.time) and f"id={record.entry.id}" in record.block.text:
        return f"id={record.entry.id}"
    return record.block.heading


def _is_validation(item: ItemState) -> bool:
    return item.field == "validation"


def _ancestry(steps: dict[str, Step], start: str) -> set[str]:
    reached, waiting = set(), [start]
    while waiting:
        if (id := waiting.pop()) in steps and id not in reached:
            reached.add(id)
            waiting += steps[id].parents
    return reached
