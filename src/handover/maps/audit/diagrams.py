"""Judging a tree diagram. The entries that exist say where it is rooted."""

from collections.abc import Iterator
from typing import NamedTuple

from handover.maps.audit import verdict
from handover.maps.audit.locate import Locator, tail_of
from handover.maps.audit.paths import never_tracked
from handover.maps.audit.verdict import Dead
from handover.maps.chain import upwards
from handover.maps.documents import Document
from handover.maps.references.model import Diagram, PathReference
from handover.maps.references.paths import alternatives
from handover.maps.tree import Paths, is_within, join, parent


class _Rooting(NamedTuple):
    start: str
    entries: list[PathReference]
    spelt_out: bool
    """False when the start is a guess from the entries' names."""

    def fit(self, *known: Paths) -> int:
        places = (join(self.start, entry.path) for entry in self.entries)
        return sum(any(place in paths for paths in known) for place in places)


def judge_diagram(document: Document, diagram: Diagram, locator: Locator) -> Iterator[Dead]:
    tree, past = locator.tree, locator.past
    rootings = list(_rootings(document, diagram.entries, locator))
    if any(rooting.entries and rooting.fit(tree) == len(rooting.entries) for rooting in rootings):
        return
    rooting = max(rootings, key=lambda r: (r.fit(tree, past.removed), r.fit(tree)))
    places = (join(rooting.start, entry.path) for entry in rooting.entries)
    ignored = sum(place not in tree and locator.is_generated([place]) for place in places)
    # Otherwise it may be a template, or another project's layout.
    ours = rooting.fit(tree, past.removed) > (len(rooting.entries) - ignored) / 2
    for entry, place in _missing(rooting, locator):
        if gone := locator.removed_at([place]):
            evidence = ours + rooting.spelt_out
            if evidence == 2 or (evidence and past.was_named(document.path, entry.text, gone)):
                yield verdict.removed(document, entry, past.removal(gone))
        elif ours and document.kind != "doc" and parent(place) in tree.folders:
            # Diagrams skip levels, and folder names in them do not always line up.
            nearby = any(is_within(p, parent(parent(place))) for p in locator.anywhere(entry.text))
            if not nearby and (found := never_tracked(document, entry, place, locator)):
                yield found


def _rootings(
    document: Document, entries: list[PathReference], locator: Locator
) -> Iterator[_Rooting]:
    folders = upwards(document.folder)
    yield from (_Rooting(start, entries, True) for start in folders)
    if entries and all(is_within(e.path, top := entries[0].path.rstrip("/")) for e in entries):
        # The top line may be the name of the repository or the package.
        inner = [entry._replace(path=entry.path[len(top) + 1 :]) for entry in entries[1:]]
        yield _Rooting(document.folder, inner, document.kind == "map")
        yield _Rooting("", inner, False)
    for entry in entries[:3]:
        tail = tail_of(entry.path)
        for found in locator.tree.ending_with(tail)[:50]:
            yield _Rooting(found.removesuffix(tail).rstrip("/"), entries, False)


def _missing(rooting: _Rooting, locator: Locator) -> Iterator[tuple[PathReference, str]]:
    """The entries that do not exist, without those inside one that does not."""
    missing: set[str] = set()
    for entry in rooting.entries:
        places = (join(rooting.start, path) for path in alternatives(entry.path))
        place = next((place for place in places if not locator.exists(place)), None)
        if place and missing.isdisjoint(upwards(place)):
            missing.add(place)
            if not locator.is_generated([place]):
                yield entry, place
