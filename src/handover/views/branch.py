"""How entries differ between branches: what this one added, and what only others have."""

import os
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import decode
from handover.git import history
from handover.git.changes import FileMap
from handover.git.history import Worktree
from handover.git.repo import GitError, recent_branches
from handover.ledger import layout
from handover.ledger.ids import refs_linked_by
from handover.ledger.index.state import Index
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.model import Field
from handover.project import Project

MOST_COMMITS = 200
"""How many unmerged commits that change entries are read, newest first."""
MOST_FETCHED = 20
FETCHED_WITHIN = timedelta(days=14)
"""A remote's branch with no newer commit than this is taken to be abandoned."""


class News(NamedTuple):
    """What has been written in the ledgers since a commit."""

    records: list[Record]
    """The entries that are new or amended. One that was only folded or moved is neither."""
    ticked: list[str]
    """The refs of older to-dos whose checkbox has been ticked."""


class Merged(State):
    """What would be true if some entries from elsewhere were merged. It has no `records`."""

    def __init__(self, ours: Index, theirs: list[Record]) -> None:
        copies = ours.records_of(record.entry.id for record in theirs)
        self.ours, self.news = ours, State([*copies, *theirs])
        self.by_id = ChainMap(self.news.by_id, ours.by_id)  # type: ignore[arg-type, assignment]
        self._targets = {
            field: {
                ref.partition(".")[0]
                for record in self.news.records
                for ref in refs_linked_by(record.entry, field)
            }
            for field in ("closes", "supersedes")
        }

    def may_end_items_of(self, id: str) -> bool:
        return id in self.news.by_id or any(id in targets for targets in self._targets.values())

    def linking(self, field: Field, target: str) -> tuple[Record, ...]:
        ours = (r for r in self.ours.linking(field, target) if r.entry.id not in self.news.by_id)
        both = [*ours, *self.news.linking(field, target)]
        return tuple(sorted(both, key=lambda record: record.entry.time))

    def superseded_twice(self) -> list[str]:
        """Return those, and perhaps some that are superseded once."""
        return sorted(self._targets["supersedes"].union(self.ours.superseded_twice()))


class Unmerged(NamedTuple):
    """The entries of other branches and worktrees that this working tree does not have yet."""

    state: State
    """What would be true if all of it were merged."""
    branches: dict[str, str]
    """By id, where an entry, or a newer copy of one, waits."""
    entries: Index | None = None
    """Just those entries, if there are any."""

    def ending_of(self, ref: str) -> dict[str, str] | None:
        """Return how unmerged work closed or superseded an item, if it did."""
        merged = self.state
        if not (isinstance(merged, Merged) and merged.may_end_items_of(ref.partition(".")[0])):
            return None
        # A newer copy that was typed may lack the item.
        with suppress(HandoverError):
            if (there := merged.item(ref)).status != "live":
                id = [there.record, *there.ended_by][-1].entry.id
                return {"status": there.status, "by": id, "branch": self.branches.get(id, "")}
        return None


def news_since(project: Project, state: Index, base: str | None, changed: Iterable[str]) -> News:
    """Return what the commit `base` lacks, given the paths that have changed since."""
    news = News([], [])
    if not (files := set(filter(layout.holds_entries, changed))):
        return news
    before = Snapshot.of_commit(project, base)
    unchanged = {block.text.rstrip() for block in before.blocks(files)}
    records = [r for r in state.in_files(files) if r.block.text.rstrip() not in unchanged]
    copies = before.copies_of(record.entry for record in records)
    for record in records:
        olds = [old.entry for old in copies.get(record.entry.id, [])]
        if all(old.rev < record.entry.rev for old in olds):
            news.records.append(record)
            continue
        done = {ref for old in olds for ref, todo in old.numbered("backlog") if todo.done}
        todos = record.entry.numbered("backlog")
        news.ticked.extend(ref for ref, todo in todos if todo.done and ref not in done)
    return news


def read_unmerged(project: Project, state: Index, *, fetched: bool = False) -> Unmerged:
    """Read other branches' entries. One that this tree has, as after a squash, is left out.

    Nobody here has chosen to trust what was only `fetched`, so no hook may ask for it.
    """
    seen: set[str] = set()
    found: list[tuple[Record, str]] = []
    local = _snapshots(project, state, fetched)
    for branch, snapshot in chain(local, _fetched(project) if fetched else ()):
        blocks = [b for b in state.unknown(snapshot.blocks()) if b.text.rstrip() not in seen]
        seen.update(block.text.rstrip() for block in blocks)
        found += [(record, branch) for record in snapshot.read(blocks).records]
    news = [(record, branch) for record, branch in found if _is_news(record, state)]
    if not news:
        return Unmerged(state, {})
    if fetched:
        state.places.stop_remembering()
    merged = Merged(state, [record for record, _ in news])
    branches = {record.entry.id: branch for record, branch in reversed(news)}
    return Unmerged(merged, branches, state.of_others(merged.news.records[::-1]))


def _is_news(record: Record, state: Index) -> bool:
    """Whether this tree lacks the entry, its latest revision, or a tick of one of its to-dos."""
    if not (ours := state.by_id.get(record.entry.id)):
        return True
    if record.entry.rev != ours.entry.rev:
        return record.entry.rev > ours.entry.rev
    pairs = zip(record.entry.backlog, ours.entry.backlog, strict=False)
    return any(theirs.done and not mine.done for theirs, mine in pairs)


def _snapshots(project: Project, state: Index, fetched: bool) -> Iterator[tuple[str, Snapshot]]:
    """Yield each other branch's entry files. The trunk is first, so it gets the credit."""
    repo, trunk = project.repo, project.trunk
    if not repo.head:
        return
    tips = [tip for tip in trunk.tips if fetched or tip == trunk.local]
    ahead = [tip for tip in tips if tip not in (repo.head, project.fork_point)]
    searches = [(tip, [repo.head]) for tip in ahead]
    searches.append(("--branches", [repo.head, *trunk.tips]))
    for tip, without in searches:
        for branch, snapshot in _unmerged_files(project, [tip], without):
            yield trunk.name if branch in ahead else branch, snapshot
    for worktree in history.other_worktrees(repo):
        texts = _read_worktree(project, state, worktree)
        yield worktree.branch or worktree.root.name, Snapshot.of_texts(project, texts)


def _fetched(project: Project) -> Iterator[tuple[str, Snapshot]]:
    """Yield the entry files of the default remote's recent branches."""
    repo, trunk = project.repo, project.trunk
    since = datetime.now(UTC) - FETCHED_WITHIN
    if repo.head and (tips := recent_branches(repo, trunk.name, since)[:MOST_FETCHED]):
        # A partial clone that is offline cannot read them.
        with suppress(GitError):
            yield from _unmerged_files(project, tips, [repo.head, *trunk.tips])


def _unmerged_files(
    project: Project, tips: list[str], without: list[str]
) -> Iterator[tuple[str, Snapshot]]:
    repo = project.repo
    files = history.unmerged_files(repo, tips, without, layout.PATHSPECS, MOST_COMMITS)
    repo.blobs(blob for changed in files.values() for blob in changed.values() if blob)
    for branch, changed in files.items():
        kept: FileMap = {path: blob for path, blob in changed.items() if blob}
        yield branch, Snapshot(project, kept)


def _read_worktree(project: Project, state: Index, worktree: Worktree) -> dict[str, str]:
    """The files that `add` writes there: pending ones, and on the trunk the ledgers."""
    root = worktree.root
    paths = [file.relative_to(root).as_posix() for file in (root / layout.PENDING).glob("*.md")]
    if worktree.branch == project.trunk.name:
        ledgers = {layout.GLOBAL_LEDGER, *state.ledgers}
        for pattern in map(layout.ledger_of, project.config.modules):
            ledgers.update(file.relative_to(root).as_posix() for file in root.glob(pattern))
        paths += sorted(ledgers)
    texts = {}
    for path in paths:
        # Another session may be folding or deleting the file right now.
        with suppress(OSError):
            if not os.path.islink(root / path):
                texts[path] = decode((root / path).read_bytes())
    return texts
