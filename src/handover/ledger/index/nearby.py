"""Which entries and items are about some paths, and how closely."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from handover.ledger.index.database import storable
from handover.ledger.index.file import IN_LIST
from handover.ledger.index.state import Index, Summary
from handover.ledger.layout import GLOBAL_LEDGER, module_of_ledger
from handover.model import PRIORITIES
from handover.paths import PathSet, bare, upwards


class Distance(IntEnum):
    """How a place lies to the paths that were asked about."""

    PATH = 0
    """It is one of them, or inside one."""
    FOLDER = 1
    """It is a folder that holds one."""
    BESIDE = 2
    """The item is about other code, but its entry's scope is one of the above."""
    MODULE = 3
    """It is in the same module as one."""
    EVERYWHERE = 4
    """It is the whole repository."""


class Near(NamedTuple):
    """Why something was found. The nearest sorts first."""

    distance: Distance
    by_entry: bool = True
    """Whether the place is its entry's, and not the item's own."""
    place: str = ""
    """Such as `src/pay.py#charge`; "" if the entry's ledger is all that is near."""


class Nearby(NamedTuple):
    entries: dict[str, Near]
    """By id, those whose scope or ledger is near."""
    items: dict[str, Near]
    """By ref, those whose own places are."""

    def ids(self) -> set[str]:
        """Return the entries that are near, or that have an item that is."""
        return {*self.entries, *(ref.partition(".")[0] for ref in self.items)}

    def has(self, ref: str) -> bool:
        return ref in self.items or ref.partition(".")[0] in self.entries

    def of(self, item: Summary) -> Near | None:
        """An item with places of its own is not about the rest of its entry's scope."""
        by_entry = self.entries.get(item.entry)
        if not item.has_places:
            return by_entry
        if by_entry and by_entry.place and by_entry.distance < Distance.BESIDE:
            by_entry = by_entry._replace(distance=Distance.BESIDE)
        return min(filter(None, (self.items.get(item.ref), by_entry)), default=None)

    def with_entries(self, ids: Iterable[str], distance: Distance) -> "Nearby":
        return self._replace(entries=self.entries | dict.fromkeys(ids, Near(distance)))

    def joined(self, other: "Nearby") -> "Nearby":
        return Nearby(self.entries | other.entries, self.items | other.items)


def within(index: Index, paths: Sequence[str]) -> Nearby:
    """Find what is about these paths, by their old names or their new, or a folder of theirs."""
    return around(index, index.places.ever(paths), Distance.FOLDER)


def around(index: Index, names: Iterable[str], reach: Distance = Distance.EVERYWHERE) -> Nearby:
    """Find what is no further than `reach` from some paths."""
    asked = _Asked(index, names)
    found = Nearby({}, {})
    for distance, ledgers in _ledgers_by_distance(index, asked).items():
        if distance <= reach:
            found.entries.update(dict.fromkeys(index.ids_in_ledgers(ledgers), Near(distance)))
    paths: defaultdict[Distance, list[str]] = defaultdict(list)
    for path in index.database.column("SELECT DISTINCT path FROM whereabouts"):
        if (how_far := asked.distance(path)) is not None and how_far <= reach:
            paths[how_far].append(path)
    # The nearest come last, and replace the others.
    for distance in sorted(paths, reverse=True):
        found.entries.update(_by_scope(index, paths[distance], distance, found))
        found.items.update(_by_own_places(index, paths[distance], distance))
    return found


def open_todos(index: Index, among: Nearby | None = None) -> list[Summary]:
    """Return the open to-dos: by priority, then the newest entry's first."""
    todos = index.summaries(among.ids() if among else None, ["backlog"])
    todos = [todo for todo in todos if not among or among.has(todo.ref)]
    return sorted(todos, key=lambda todo: PRIORITIES.index(todo.priority))


class _Asked:
    """The paths that were asked about."""

    def __init__(self, index: Index, names: Iterable[str]) -> None:
        self.paths = {storable(bare(name)) for name in names}
        self.near = PathSet(self.paths)
        self.modules = PathSet(filter(None, map(index.project.module_of, self.paths)))

    def hold(self, path: str) -> bool:
        return not self.paths.isdisjoint(upwards(path))

    def distance(self, path: str) -> Distance | None:
        if self.hold(path):
            return Distance.PATH
        if path == ".":
            return Distance.EVERYWHERE
        if path and self.near.overlaps(path):
            return Distance.FOLDER
        return Distance.MODULE if path and self.modules.overlaps(path) else None


def _ledgers_by_distance(index: Index, asked: _Asked) -> dict[Distance, list[str]]:
    """An entry belongs to its ledger's module, whatever its scope says."""
    index.places.now(list(map(module_of_ledger, index.ledgers)))
    found: defaultdict[Distance, list[str]] = defaultdict(list)
    for ledger in index.ledgers:
        names = index.places.ever([module_of_ledger(ledger)])
        if any(map(asked.hold, names or ["."])):
            found[Distance.PATH].append(ledger)
        elif any(map(asked.near.overlaps, names)):
            found[Distance.MODULE].append(ledger)
    return found


def _by_scope(index: Index, paths: list[str], distance: Distance, found: Nearby) -> dict[str, Near]:
    # In a module's ledger, a scope of `.` is not about the other modules.
    query = f"""
        SELECT entry, path FROM whereabouts JOIN mentions USING (written, ledger)
        WHERE path {IN_LIST} AND source = 'scope' AND ref = entry AND (path != '.' OR ledger = ?)
    """
    nears = {path: Near(distance, True, path) for path in paths}
    return {
        id: nears[path]
        for id, path in index.database.rows(query, paths, GLOBAL_LEDGER)
        if id not in found.entries or distance <= found.entries[id].distance
    }


def _by_own_places(index: Index, paths: list[str], distance: Distance) -> dict[str, Near]:
    query = f"""
        SELECT ref, path, name FROM places
        WHERE path {IN_LIST} AND source IN ('about', 'inferred')
    """
    return {
        ref: Near(distance, False, f"{path}#{name}" if name else path)
        for ref, path, name in index.database.rows(query, paths)
    }
