"""How entries differ between branches: what this one added, and what only others have."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from handover.files import decode
from handover.git import history
from handover.git.changes import FileMap
from handover.git.history import Worktree
from handover.ledger import layout
from handover.ledger.blocks import Block
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.project import Project

MOST_COMMITS = 200
"""How many unmerged commits that change entries are read, newest first."""


class News(NamedTuple):
    """What has been written in the ledgers since a commit."""

    records: list[Record]
    """The entries that are new or amended. One that was only folded or moved is neither."""
    ticked: list[str]
    """The refs of older to-dos whose checkbox has been ticked."""


class Unmerged(NamedTuple):
    """The entries of other branches and worktrees that this working tree does not have yet."""

    state: State
    """What would be true if all of it were merged."""
    branches: dict[str, str]
    """By id, where an entry, or a newer copy of one, waits."""


def news_since(project: Project, state: State, base: str | None, changed: Iterable[str]) -> News:
    """Return what the commit `base` lacks, given the paths that have changed since."""
    news = News([], [])
    if not (files := set(filter(layout.holds_entries, changed))):
        return news
    before = Snapshot.of_commit(project, base)
    unchanged = {block.text.rstrip() for block in before.blocks(files)}
    records = [
        record
        for record in state.records
        if record.path in files and record.block.text.rstrip() not in unchanged
    ]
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


def heading_of(block: Block) -> str:
    """An entry's first line, which stays as it is wherever the entry goes."""
    return block.text.partition("\n")[0].strip("\ufeff\r ")


def read_unmerged(project: Project, state: State) -> Unmerged:
    """Read other branches' entries. One that this tree has, as after a squash, is left out."""
    snapshots = list(_snapshots(project, state))
    known = {record.block.text.rstrip() for record in state.records} if snapshots else set()
    found: list[tuple[Record, str]] = []
    for branch, snapshot in snapshots:
        blocks = [block for block in snapshot.blocks() if block.text.rstrip() not in known]
        known.update(block.text.rstrip() for block in blocks)
        found += [(record, branch) for record in snapshot.read(blocks).records]
    news = [(record, branch) for record, branch in found if _is_news(record, state)]
    if not news:
        return Unmerged(state, {})
    merged = State([*state.by_id.values(), *(record for record, _ in news)])
    return Unmerged(merged, {record.entry.id: branch for record, branch in reversed(news)})


def _is_news(record: Record, state: State) -> bool:
    """Whether this tree lacks the entry, its latest revision, or a tick of one of its to-dos."""
    if not (ours := state.by_id.get(record.entry.id)):
        return True
    if record.entry.rev != ours.entry.rev:
        return record.entry.rev > ours.entry.rev
    pairs = zip(record.entry.backlog, ours.entry.backlog, strict=False)
    return any(theirs.done and not mine.done for theirs, mine in pairs)


def _snapshots(project: Project, state: State) -> Iterator[tuple[str, Snapshot]]:
    """Yield each other branch's entry files. The trunk is first, so it gets the credit."""
    repo, trunk = project.repo, project.trunk
    if not repo.head:
        return
    ahead = [tip for tip in trunk.tips if tip not in (repo.head, project.fork_point)]
    searches: list[tuple[str | None, list[str]]] = [(tip, [repo.head]) for tip in ahead]
    searches.append((None, [repo.head, *trunk.tips]))
    for tip, without in searches:
        files = history.unmerged_files(repo, tip, without, layout.PATHSPECS, MOST_COMMITS)
        repo.blobs(blob for changed in files.values() for blob in changed.values() if blob)
        for branch, changed in files.items():
            kept: FileMap = {path: blob for path, blob in changed.items() if blob}
            yield trunk.name if branch in ahead else branch, Snapshot(project, kept)
    for worktree in history.other_worktrees(repo):
        texts = _read_worktree(project, state, worktree)
        yield worktree.branch or worktree.root.name, Snapshot.of_texts(project, texts)


def _read_worktree(project: Project, state: State, worktree: Worktree) -> dict[str, str]:
    """The files that `add` writes there: pending ones, and on the trunk the ledgers."""
    root = worktree.root
    paths = [file.relative_to(root).as_posix() for file in (root / layout.PENDING).glob("*.md")]
    if worktree.branch == project.trunk.name:
        ledgers = {layout.GLOBAL_LEDGER, *(record.ledger for record in state.records)}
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
