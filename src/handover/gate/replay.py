"""Tells the changes that a commit repeats from those that are its own.

A merge, a revert or a cherry-pick repeats another diff on top of its parent. The files need not
come out byte for byte as in that diff, so they are compared by the lines added and removed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from handover.git import changes
from handover.git.changes import Change
from handover.git.repo import GitError, Repo


class Source(NamedTuple):
    """A change to one file that a commit may repeat."""

    change: Change
    may_rewrite: bool
    """Whether a conflict may be settled with new lines. A revert can only bring old ones back."""


def sources_of(
    repo: Repo, start: str | None, end: str | None, *, onto: str, may_rewrite: bool
) -> list[Source]:
    """Return the changes from one commit to another, at the paths that they would have `onto`."""
    theirs = changes.between_with_renames(repo, start, end)
    ours = changes.between_with_renames(repo, start, onto)
    found = [file._replace(path=ours.renames.get(file.path, file.path)) for file in theirs.changes]
    # A file that their side moves takes our side's edits along.
    for file in ours.changes:
        if file.new and file.path in theirs.renames:
            found.append(Change(theirs.renames[file.path], None, file.new))
    return [Source(file, may_rewrite) for file in found]


def own_changes(repo: Repo, made: Iterable[Change], sources: Iterable[Source]) -> list[Change]:
    """Return the changes that do something which none of the sources does."""
    by_path = defaultdict(list)
    for source in sources:
        by_path[source.change.path].append(source)
    return [file for file in made if not _repeats(repo, file, by_path[file.path])]


def _repeats(repo: Repo, made: Change, sources: list[Source]) -> bool:
    if not sources:
        return False
    for change, may_rewrite in sources:
        if made == change or (may_rewrite and made.new == change.new):
            return True
    added, removed = _lines_changed(repo, [made])
    may_add, may_remove = _lines_changed(repo, [source.change for source in sources])
    if not added and not removed:
        # Only the mode, or the order of the lines, has changed.
        return not may_add and not may_remove
    if added <= may_add and removed <= may_remove:
        touched = {*may_add, *may_remove}
        if not _reorders(repo, made, touched):
            return True
        if any(_reorders(repo, source.change, touched) for source in sources):
            return True
    return any(
        (source.may_rewrite or added <= may_add) and _conflicts(repo, made.old, source.change)
        for source in sources
    )


def _lines_changed(repo: Repo, files: list[Change]) -> tuple[Counter[bytes], Counter[bytes]]:
    """Return the lines that the changes add, and those that they remove."""
    added: Counter[bytes] = Counter()
    removed: Counter[bytes] = Counter()
    for file in files:
        old = Counter(content_of(repo, file.old).splitlines())
        new = Counter(content_of(repo, file.new).splitlines())
        added += new - old
        removed += old - new
    return added, removed


def _reorders(repo: Repo, change: Change, touched: set[bytes]) -> bool:
    """Whether a change moves lines other than those that it may add or remove."""
    old, new = (
        [line for line in content_of(repo, blob).splitlines() if line not in touched]
        for blob in (change.old, change.new)
    )
    return old != new


def _conflicts(repo: Repo, ours: str | None, change: Change) -> bool:
    """Whether git needs a person's help to make a change to our version of the file."""
    if ours in (change.old, change.new):
        return False
    if not ours or not change.old or not change.new:
        return True
    versions = (content_of(repo, blob) for blob in (change.old, ours, change.new))
    return changes.would_conflict(repo, *versions)


def content_of(repo: Repo, blob: str | None) -> bytes:
    """Return a blob's bytes. A submodule's commit is not in this repository, so it is its id."""
    if blob is None:
        return b""
    try:
        return repo.blobs([blob])[blob]
    except GitError:
        return blob.encode()
