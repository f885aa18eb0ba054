"""Where an entry's scope is now, and which entries are about a path."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache, cached_property

from handover.git import walk
from handover.git.walk import Touch
from handover.ledger.layout import module_of_ledger, overlaps
from handover.ledger.snapshot import Record
from handover.project import OUR_FOLDER, Project
from handover.views.cache import Cache

HISTORY = 20_000
"""How many commits back a rename is looked for."""
_MOST_HOPS = 8


class Distance(IntEnum):
    """How near an entry is to the paths that were asked about."""

    PATH = 0
    MODULE = 1
    EVERYWHERE = 2


class Places:
    """The paths of the working tree, or of a commit."""

    def __init__(self, project: Project, commit: str | None = None) -> None:
        self.project = project
        self.commit = commit
        self.tip = commit or project.repo.head
        self._now: dict[str, list[str]] = {".": ["."]}
        self._deleted: set[str] = set()

    def follow(self, records: Iterable[Record]) -> None:
        """Look up many entries' scopes at once, which is much quicker than one by one."""
        homes = {(record.ledger, *record.entry.scope) for record in records}
        modules = {module_of_ledger(home[0]) for home in homes}
        self._follow({*modules, *(path for home in homes for path in home[1:])})

    def now(self, paths: Iterable[str]) -> list[str]:
        """The paths under the names that they have now, without those that are gone."""
        self._follow(paths := list(paths))
        return list(dict.fromkeys(new for path in paths for new in self._now[plain(path)]))

    def ever(self, paths: Sequence[str]) -> list[str]:
        """The paths under their old names and their new."""
        return [path for path in dict.fromkeys([*map(plain, paths), *self.now(paths)]) if path]

    def gone(self, record: Record) -> bool:
        """Whether nothing is left of an entry's scope. Words such as `the API` are no paths."""
        scope = record.entry.scope
        return not self.now(scope) and all(
            plain(path) in self._deleted or (re.search("[/.]", path) and " " not in path)
            for path in scope
        )

    def module(self, record: Record) -> str:
        """An entry's module by its present name; "" for the global ledger."""
        if record.module and (record.pending or record.archived):
            return next(iter(self.now([record.module])), record.module)
        return record.module

    def existing(self, paths: Iterable[str]) -> set[str]:
        if self.commit:
            return walk.existing(self.project.repo, self.commit, paths)
        return {path for path in paths if os.path.lexists(f"{self.project.root}/{path}")}

    def about(self, records: Sequence[Record], paths: Sequence[str]) -> list[Record]:
        """The entries on these paths, on their modules, or on the whole repository."""
        distances = self.distances(records, paths)
        return [record for record in records if record.entry.id in distances]

    def within(self, records: Sequence[Record], paths: Sequence[str]) -> list[Record]:
        """The entries whose scope touches these paths, or whose module is one of them."""
        distances = self.distances(records, paths)
        asked = set(self.ever(paths))
        return [
            record
            for record in records
            if distances.get(record.entry.id) == Distance.PATH
            or not asked.isdisjoint(_with_folders(record.module))
        ]

    def distances(self, records: Sequence[Record], paths: Sequence[str]) -> dict[str, Distance]:
        """By id, how near each entry that is about these paths is to them."""
        self.follow(records)
        asked = _Cover(self.ever(paths))
        modules = _Cover(filter(None, map(self.project.module_of, asked.paths)))

        @cache
        def distance(scope: tuple[str, ...], ledger: str) -> Distance | None:
            known, module = self.ever(scope), module_of_ledger(ledger)
            narrow = [path for path in known if path != "."]
            if "." in asked.paths or any(map(asked.overlaps, narrow)):
                return Distance.PATH
            if any(map(modules.overlaps, narrow)):
                return Distance.MODULE
            if module:
                return Distance.MODULE if any(map(asked.overlaps, self.ever([module]))) else None
            return Distance.EVERYWHERE if "." in known else None

        found = ((r.entry.id, distance(r.entry.scope, r.ledger)) for r in records)
        return {id: near for id, near in found if near is not None}

    def _follow(self, written: Iterable[str]) -> None:
        if not (paths := set(map(plain, written)) - self._now.keys()):
            return
        hops: dict[str, list[str]] = {"": []}
        waiting = paths - {""}
        present: set[str] = set()
        for _ in range(_MOST_HOPS):
            present |= self.existing(waiting) if waiting else set()
            if not (missing := waiting - present):
                break
            hops |= self._hops(missing)
            present |= {path for path in missing if path not in hops}
            waiting = {new for path in missing for new in hops.get(path, ())} - hops.keys()
        for path in paths:
            names = [path]
            for _ in range(_MOST_HOPS):
                names = list(dict.fromkeys(new for n in names for new in hops.get(n, [n])))
            self._now[path] = [name for name in names if name in present]

    def _hops(self, missing: set[str]) -> dict[str, list[str]]:
        """Where each path went next. One that a sparse checkout hides is left out."""
        if not self.tip:
            return {path: [] for path in missing}
        repo = self.project.repo
        committed = set() if self.commit else walk.existing(repo, self.tip, missing)
        removals = self._removals(self.tip, missing - committed)
        if committed:
            uncommitted = walk.removed_since(repo, self.tip)
            under = {path: _under(uncommitted, path) for path in committed}
            removals |= {path: _destinations(path, files) for path, files in under.items() if files}
        self._deleted |= {path for path, new in removals.items() if new is not None}
        return {path: new or [] for path, new in removals.items()}

    def _removals(self, tip: str, paths: set[str]) -> dict[str, list[str] | None]:
        """Where history took each path; None if it never had it."""
        if not paths:
            return {}
        repo, known = self.project.repo, self._remembered
        if unknown := paths - known.keys():
            history = [step.id for step in walk.recent(repo, tip, HISTORY)]
            deleted = walk.touched(repo, history, unknown, "--diff-filter=D")
            cover = _Cover(unknown)
            commits = [id for id in deleted if any(cover.overlaps(f.path) for f in deleted[id])]
            found = walk.touched(repo, commits, (), "-M", "--diff-filter=DR").values()
            removed = [file for files in found for file in files if cover.overlaps(file.path)]
            for path in unknown:
                files = _under(removed, path)
                known[path] = _destinations(path, files) if files else None
            if not self.commit:
                Cache(self.project).save("moves", {"tip": tip, "paths": known})
        return {path: known[path] for path in paths}

    @cached_property
    def _remembered(self) -> dict[str, list[str] | None]:
        """What an ancestor's history said of a path holds for as long as the path is missing."""
        saved = Cache(self.project).load("moves")
        tip, paths = saved.get("tip"), saved.get("paths", {})
        if not tip or not self.tip or self.project.repo.is_shallow:
            return {}
        if tip != self.tip and self.project.repo.merge_base(tip, self.tip) != tip:
            return {}
        return {path: paths[path] for path in paths.keys() - self.existing(paths)}


@cache
def plain(written: str) -> str:
    """A scope as a path inside the repository, or "". A pattern stands for its fixed folder."""
    if not written:
        return ""
    fixed, *pattern = re.split(r"[*?{]", written, maxsplit=1)
    path = posixpath.normpath((posixpath.dirname(fixed) if pattern else fixed).lstrip("/"))
    return "" if path.split("/")[0] == ".." or re.search("[\0\n]", path) else path


class _Cover:
    """Paths without their final slash, and a quick test for overlapping any of them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        self._above = {folder for path in self.paths for folder in _with_folders(path)}

    def overlaps(self, path: str) -> bool:
        return path in self._above or not self.paths.isdisjoint(_with_folders(path))


def _with_folders(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _under(files: list[Touch], path: str) -> list[Touch]:
    folder = f"{path}/"
    return [file for file in files if file.path == path or file.path.startswith(folder)]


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
