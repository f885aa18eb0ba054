"""Where an entry's scope is now.

Paths are spelt as scopes show them: the root is `.`, and "" stands for text that is no path.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property

from handover.git import moves, walk
from handover.git.moves import Hops
from handover.ledger.index.database import Database
from handover.ledger.layout import ledger_of, module_of_ledger
from handover.ledger.snapshot import Record
from handover.paths import name_of, overlaps, upwards
from handover.project import Project

_LONGEST_PATH = 4096
_EVERYTHING = (
    r"(?i)(?:the )?(?:(?:whole|entire|all) ?)?"
    r"(?:repo(?:sitory)?|project|codebase|modules?|global|root|everything|everywhere)?(?:[- ]wide)?"
)


class Places:
    """The paths of the working tree, or of a commit. None that it gives ends in a slash."""

    def __init__(self, project: Project, database: Database, commit: str | None = None) -> None:
        self.project = project
        self.database = database
        """Where the answers about history are remembered."""
        self.commit = commit
        self.tip = commit or project.repo.head
        self._moves = _RememberedMoves(project, database, commit)
        self._now: dict[str, list[str]] = {".": ["."], "": []}
        self._deleted: set[str] = set()
        self._meant: dict[tuple[str, str], str] = {}

    def stop_remembering(self) -> None:
        """Keep out of the index whatever is asked from now on."""
        self._moves.is_saved = False

    def follow(self, records: Iterable[Record]) -> None:
        """Look up many entries' scopes at once, which is much quicker than one by one."""
        homes = {(record.ledger, record.entry.scope) for record in records}
        self._follow(p for ledger, scope in homes for p in (module_of_ledger(ledger), *scope))

    def scope(self, record: Record) -> list[str]:
        """An entry's scope as paths from the root, whichever way a person typed it."""
        return [self.meant(written, record.ledger) for written in record.entry.scope]

    def meant(self, written: str, ledger: str) -> str:
        """Return the path that a typed scope means: `whole repo`, a module's name, a file in it."""
        if (written, ledger) not in self._meant:
            self._meant[written, ledger] = self._guess(written, ledger)
        return self._meant[written, ledger]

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
        return record.module if record.path == record.ledger else self.module_of(record.ledger)

    def module_of(self, ledger: str) -> str:
        module = module_of_ledger(ledger)
        return next(iter(self.now([module])), module)

    def existing(self, paths: Iterable[str]) -> set[str]:
        if self.commit:
            return walk.existing(self.project.repo, self.commit, paths)
        return {path for path in paths if os.path.lexists(f"{self.project.root}/{path}")}

    def _guess(self, written: str, ledger: str) -> str:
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
    """Where the paths went that the working tree, or a commit, lacks. Kept in the index."""

    def __init__(self, project: Project, database: Database, commit: str | None) -> None:
        self.repo, self.database = project.repo, database
        self.tip = commit or project.repo.head or ""
        self.is_saved = True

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
        saved = self.database.recall("moves")
        hops: Hops = saved.get("hops", {})
        if not hops or saved["tip"] == self.tip:
            return hops
        if self.repo.merge_base(saved["tip"], self.tip) != saved["tip"]:
            return {}
        back = walk.existing(self.repo, self.tip, hops)
        self._save(kept := {path: new for path, new in hops.items() if path not in back})
        return kept

    def _save(self, hops: Hops) -> None:
        if self.is_saved:
            self.database.remember("moves", {"tip": self.tip, "hops": hops})


def _is_hollow(path: str) -> bool:
    """Whether it is a folder with nothing of its own but folders and hidden files."""
    with suppress(OSError), os.scandir(path) as children:
        return all(child.is_dir() or child.name.startswith(".") for child in children)
    return False
