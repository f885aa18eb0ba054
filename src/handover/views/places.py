"""Where an entry's scope is now, and which entries are about a path.

Paths are spelt as scopes show them: the root is `.`, and "" stands for text that is no path.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cache, cached_property

from handover.cache import Cache
from handover.git import moves, walk
from handover.git.moves import Hops
from handover.ledger.layout import ledger_of, module_of_ledger
from handover.ledger.snapshot import Record
from handover.paths import PathSet, name_of, overlaps, upwards
from handover.project import Project

_LONGEST_PATH = 4096
_EVERYTHING = (
    r"(?i)(?:the )?(?:(?:whole|entire|all) ?)?"
    r"(?:repo(?:sitory)?|project|codebase|modules?|global|root|everything|everywhere)?(?:[- ]wide)?"
)


class Distance(IntEnum):
    """How near an entry is to the paths that were asked about."""

    PATH = 0
    MODULE = 1
    EVERYWHERE = 2


class Places:
    """The paths of the working tree, or of a commit. None that it gives ends in a slash."""

    def __init__(self, project: Project, commit: str | None = None) -> None:
        self.project = project
        self.commit = commit
        self.tip = commit or project.repo.head
        self._moves = _RememberedMoves(project, commit)
        self._now: dict[str, list[str]] = {".": ["."], "": []}
        self._deleted: set[str] = set()
        self._meant = cache(self._guess)

    def follow(self, records: Iterable[Record]) -> None:
        """Look up many entries' scopes at once, which is much quicker than one by one."""
        homes = {(record.ledger, record.entry.scope) for record in records}
        self._follow(p for ledger, scope in homes for p in (module_of_ledger(ledger), *scope))

    def scope(self, record: Record) -> list[str]:
        """An entry's scope as paths from the root, whichever way a person typed it."""
        return [self._meant(written, record.ledger) for written in record.entry.scope]

    def now(self, paths: Sequence[str]) -> list[str]:
        """The paths under the names that they have now, without those that are gone."""
        self._follow(paths)
        return list(dict.fromkeys(new for path in paths for new in self._now[scope_path(path)]))

    def ever(self, paths: Sequence[str]) -> list[str]:
        """The paths under their old names and their new."""
        return [path for path in dict.fromkeys([*map(scope_path, paths), *self.now(paths)]) if path]

    def gone(self, record: Record) -> bool:
        """Whether nothing is left of an entry's scope. Words such as `the API` are no paths."""
        scope = self.scope(record)
        return not self.now(scope) and all(
            scope_path(path) in self._deleted or (re.search("[/.]", path) and " " not in path)
            for path in scope
        )

    def module(self, record: Record) -> str:
        """An entry's module by its present name; "" for the global ledger."""
        if record.path == record.ledger:
            return record.module
        return next(iter(self.now([record.module])), record.module)

    def existing(self, paths: Iterable[str]) -> set[str]:
        if self.commit:
            return walk.existing(self.project.repo, self.commit, paths)
        return {path for path in paths if os.path.lexists(f"{self.project.root}/{path}")}

    def about(self, records: Sequence[Record], paths: Sequence[str]) -> list[Record]:
        """The entries on these paths, on their modules, or on the whole repository."""
        distances = self.distances(records, self.ever(paths))
        return [record for record in records if record.entry.id in distances]

    def within(self, records: Sequence[Record], paths: Sequence[str]) -> list[Record]:
        """The entries whose scope touches these paths, or whose module is inside one."""
        asked = set(self.ever(paths))
        distances = self.distances(records, asked)
        return [
            record
            for record in records
            if distances.get(record.entry.id) == Distance.PATH
            or not asked.isdisjoint(upwards(record.module))
        ]

    def distances(self, records: Sequence[Record], names: Iterable[str]) -> dict[str, Distance]:
        """By id, how near each entry is to some paths, which are given by every name they have."""
        self.follow(records)
        names = set(names)
        asked = PathSet(names)
        modules = PathSet(filter(None, map(self.project.module_of, names)))

        @cache
        def distance(scope: tuple[str, ...], ledger: str) -> Distance | None:
            known = self.ever([self._meant(written, ledger) for written in scope])
            module = module_of_ledger(ledger)
            # A scope of the whole repository is no nearer to one path than to another.
            narrow = [path for path in known if path != "."]
            if "." in names or any(map(asked.overlaps, narrow)):
                return Distance.PATH
            if any(map(modules.overlaps, narrow)) or any(map(asked.overlaps, self.ever([module]))):
                return Distance.MODULE
            return Distance.EVERYWHERE if "." in known and not module else None

        found = ((r.entry.id, distance(r.entry.scope, r.ledger)) for r in records)
        return {id: near for id, near in found if near is not None}

    def _guess(self, written: str, ledger: str) -> str:
        """Return the path that a typed scope means: `whole repo`, a module's name, a file in it."""
        path = scope_path(written)
        if not path or self.now([path]) or path in self._deleted:
            return written
        module = module_of_ledger(ledger)
        if re.fullmatch(_EVERYTHING, written):
            return module or "."
        if module and path.lower() == name_of(module).lower():
            return module
        globs = self.project.config.modules
        homes = [module] if module else [glob[:-2] for glob in globs if glob.endswith("/*")]
        guesses = (f"{home}/{name}" for home in homes for name in (path, path.lower()))
        return min(self.existing(guesses), default=written)

    def _follow(self, written: Iterable[str]) -> None:
        paths = waiting = {path for path in map(scope_path, written) if path not in self._now}
        hops: dict[str, list[str]] = {}
        present: set[str] = set()
        for _ in range(moves.MOST_HOPS):
            if not waiting:
                break
            moved = self._moved(waiting)
            present |= waiting - moved.keys()
            self._deleted |= {path for path, new in moved.items() if new is not None}
            hops |= {path: new or [] for path, new in moved.items()}
            waiting = {new for path in moved for new in hops[path]} - hops.keys()
        for path in paths:
            names = moves.follow(path, lambda name: hops.get(name, [name]))
            self._now[path] = [name for name in names if name in present]

    def _moved(self, paths: set[str]) -> Hops:
        """Return the next places of the paths that are missing.

        Git leaves a folder behind for what it ignores there, such as `node_modules`.
        """
        there = self.existing(paths)
        hollow = set()
        if self.tip and not self.commit:
            hollow = {path for path in there if _is_hollow(f"{self.project.root}/{path}")}
            hollow -= walk.existing(self.project.repo, self.tip, hollow)
        hops = self._moves.of(paths - there | hollow)
        return {path: new for path, new in hops.items() if new is not None or path not in hollow}


def homes_of(record: Record) -> set[str]:
    """Where an entry is, and where it was before it was archived or its module renamed."""
    scope = map(scope_path, record.entry.scope) if record.module else ()
    left = (path for path in scope if not overlaps(path, record.module))
    folders = (folder for path in left for folder in upwards(path) if folder)
    return {record.path, record.ledger, *map(ledger_of, folders)}


@cache
def scope_path(written: str) -> str:
    """A scope as a path inside the repository, or "". A pattern stands for its fixed folder."""
    fixed, *pattern = re.split(r"[*?{]", written, maxsplit=1)
    path = posixpath.normpath((posixpath.dirname(fixed) if pattern else fixed).lstrip("/"))
    possible = 0 < len(written) <= _LONGEST_PATH and not re.search(r"[\0\n]|^\.\.(?:/|$)", path)
    return path if possible else ""


class _RememberedMoves:
    """Where the paths went that the working tree, or a commit, lacks. Kept in the cache."""

    def __init__(self, project: Project, commit: str | None) -> None:
        self.project, self.repo, self.commit = project, project.repo, commit
        self.tip = commit or project.repo.head or ""

    def of(self, missing: set[str]) -> Hops:
        """Return where each path went next. One that a sparse checkout hides is left out."""
        if not self.tip or not missing:
            return dict.fromkeys(missing)
        known, unknown = self._known, missing - self._known.keys()
        committed = walk.existing(self.repo, self.tip, unknown)
        if unknown - committed:
            known |= moves.hops_in_history(self.repo, self.tip, unknown - committed)
            # A shallow clone may be deepened, and then knows better.
            if not self.repo.is_shallow:
                self._save(known)
        hops = {path: known[path] for path in missing - committed}
        if committed:
            departures = moves.uncommitted_departures(self.repo, self.tip)
            for path in committed:
                if (places := moves.destinations(path, [departures])) is not None:
                    hops[path] = places
        return hops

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


def _is_hollow(path: str) -> bool:
    """Whether it is a folder with nothing of its own but folders and hidden files."""
    with suppress(OSError), os.scandir(path) as children:
        return all(child.is_dir() or child.name.startswith(".") for child in children)
    return False
