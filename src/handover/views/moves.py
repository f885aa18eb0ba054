"""Where a file or folder went. Git knows only of files, so a folder goes where its files went."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from handover.git import walk
from handover.git.walk import Touch
from handover.ledger.cache import Cache
from handover.ledger.layout import overlaps
from handover.project import OUR_FOLDER, Project

HISTORY = 20_000
"""How many commits back a rename is looked for."""
_RECENT = 1000

Hops = dict[str, list[str] | None]
"""Where each path went next: nowhere if it was deleted, and None if history never had it."""


class Moves:
    """What became of the paths that the working tree, or a commit, does not have."""

    def __init__(self, project: Project, commit: str | None) -> None:
        self.project, self.repo, self.commit = project, project.repo, commit
        self.tip = commit or project.repo.head or ""

    def of(self, missing: set[str]) -> Hops:
        """A path that a sparse checkout hides has not gone anywhere, and is left out."""
        if not self.tip or not missing:
            return dict.fromkeys(missing)
        known, unknown = self._known, missing - self._known.keys()
        committed = walk.existing(self.repo, self.tip, unknown)
        if unknown - committed:
            known |= self._in_history(unknown - committed)
            # A shallow clone may be deepened, and then knows better.
            if not self.repo.is_shallow:
                self._save(known)
        hops = {path: known[path] for path in missing - committed}
        if committed:
            removed = _by_path(walk.removed_since(self.repo, self.tip), committed)
            hops |= {path: _destinations(path, files) for path, files in removed.items()}
        return hops

    def _in_history(self, paths: set[str]) -> Hops:
        history = walk.commit_ids(self.repo, self.tip, HISTORY)
        # Most moves are recent, and the rest of a long history takes seconds.
        hops = self._among(history[:_RECENT], paths)
        if history[_RECENT:] and (untraced := {path for path in paths if not hops[path]}):
            hops |= self._among(history, untraced)
        return hops

    def _among(self, history: list[str], paths: set[str]) -> Hops:
        deleted = walk.touched(self.repo, history, paths, "--diff-filter=D")
        commits = [id for id, files in deleted.items() if _by_path(files, paths)]
        # Only without a pathspec does git see where a file went.
        found = walk.touched(self.repo, commits, (), "-M", "--diff-filter=DR").values()
        removed = _by_path((file for files in found for file in files), paths)
        return {p: _destinations(p, removed[p]) if p in removed else None for p in paths}

    @cached_property
    def _known(self) -> Hops:
        """What an ancestor's history said of a path holds for as long as the path is missing."""
        saved = Cache(self.project).load("moves")
        hops: Hops = saved.get("hops", {})
        if not hops or saved["tip"] == self.tip:
            return hops
        if self.repo.merge_base(saved["tip"], self.tip) != saved["tip"]:
            return {}
        back = walk.existing(self.repo, self.tip, hops)
        self._save(kept := {path: new for path, new in hops.items() if path not in back})
        return kept

    def _save(self, hops: Hops) -> None:
        if not self.commit:
            Cache(self.project).save("moves", {"tip": self.tip, "hops": hops})


class Cover:
    """Paths without their final slash, and a quick test for overlapping any of them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        self._above = {folder for path in self.paths for folder in with_folders(path)}

    def overlaps(self, path: str) -> bool:
        return path in self._above or not self.paths.isdisjoint(with_folders(path))


def with_folders(path: str) -> Iterator[str]:
    """A path, and each folder above it but the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def _by_path(files: Iterable[Touch], paths: set[str]) -> dict[str, list[Touch]]:
    found: dict[str, list[Touch]] = {}
    for file in files:
        for path in paths.intersection(with_folders(file.path)):
            found.setdefault(path, []).append(file)
    return found


def _destinations(path: str, removed: list[Touch]) -> list[str]:
    """A file's new name, or the folders that each took a third or more of a folder's files."""
    if removed[0].path == path:
        return [removed[0].moved_to] if removed[0].moved_to else []
    left = [file for file in removed if not (file.moved_to and overlaps(file.moved_to, path))]
    votes = Counter(_new_folder(file, path) for file in left if file.moved_to)
    takers = (folder for folder, count in votes.most_common() if count * 3 >= len(left))
    return [folder for folder in takers if not overlaps(folder, OUR_FOLDER)]


def _new_folder(file: Touch, folder: str) -> str:
    tail = file.path.removeprefix(folder)
    if file.moved_to.endswith(tail):
        return file.moved_to.removesuffix(tail)
    return posixpath.dirname(file.moved_to) or file.moved_to
