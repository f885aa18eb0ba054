"""What a brief is about: some paths, a task, the branch's changes, or the whole repository."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from handover.cache import Cache
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.ledger.state import State
from handover.paths import name_of
from handover.views.branch import Unmerged
from handover.views.places import Distance, Places

_MOST_MODULES = 3
_MOST_MATCHES = 15
_GENERIC_VERBS = r"(?i)(?<!\S)(?:add|fix|make|update|change|implement|improve|work|get|use)(?!\S)"
"""Words that any task may have, and that say nothing of its subject."""


class Focus(NamedTuple):
    source: Literal["paths", "task", "changes", "overview"]
    paths: list[str]
    distances: dict[str, Distance]
    """By id, the entries that it takes in."""
    matches: list[str]
    """The refs of what fits the task's words, best first."""


def asked_for(places: Places, state: State, paths: Sequence[str], task: str) -> Focus | None:
    """The focus on the given paths or task. None if neither is given, or nothing fits."""
    if paths:
        return _on_paths(places, state, paths, task)
    return _on_task(places, state, task) if task else None


def _on_paths(places: Places, state: State, paths: Sequence[str], task: str) -> Focus:
    """The paths choose the entries, and a task's words only rank their items."""
    distances = places.distances(state.records, places.ever(paths))
    matches = _matches(places, state, task, distances) if task else []
    return Focus("paths", list(paths), distances, matches)


def _on_task(places: Places, state: State, task: str) -> Focus | None:
    """The modules that the words name, or else those of the items that fit them best."""
    modules = {places.module(record) for record in state.records} - {""}
    if named := sorted(module for module in modules if _names_module(task, module)):
        return _on_paths(places, state, named, task)._replace(source="task")
    if not (matches := _matches(places, state, task)):
        return None
    records = [state.by_id[ref.partition(".")[0]] for ref in matches]
    paths = list(dict.fromkeys(path for record in records for path in _places_of(places, record)))
    paths = paths[:_MOST_MODULES]
    return Focus("task", paths, places.distances(state.records, paths), matches)


def on_changes(
    places: Places, state: State, changed: Sequence[str], own: Sequence[Record]
) -> Focus | None:
    """The focus on the branch's changes. None if no entry or module is about them."""
    # A stray file must not cost a session its overview, so None is returned for one.
    paths = [path for path in changed if not layout.is_managed(path)]
    if not paths:
        return None
    # A rename is among the changes by both its names, so history need not be searched for them.
    distances = places.distances(state.records, paths)
    in_module = any(map(places.project.module_of, paths))
    if not in_module and all(near == Distance.EVERYWHERE for near in distances.values()):
        return None
    return Focus("changes", paths, distances | _nearest(own), [])


def overview(unmerged: Unmerged, own: Sequence[Record]) -> Focus:
    """The global ledger, and whatever is being worked on."""
    state, branches = unmerged
    shared = [record for record in state.records if record.ledger == layout.GLOBAL_LEDGER]
    elsewhere = [state.by_id[id] for id in branches]
    return Focus("overview", [], _nearest([*shared, *own, *elsewhere]), [])


def _nearest(records: Sequence[Record]) -> dict[str, Distance]:
    return dict.fromkeys((record.entry.id for record in records), Distance.PATH)


def _names_module(task: str, module: str) -> bool:
    name = re.escape(name_of(module).removesuffix("s"))
    return len(name) > 1 and bool(re.search(rf"(?i)(?<![^\W_]){name}s?(?![^\W_])", task))


def _places_of(places: Places, record: Record) -> list[str]:
    module = places.module(record)
    return [module] if module else [p for p in places.now(places.scope(record)) if p != "."]


def _matches(
    places: Places, state: State, task: str, among: dict[str, Distance] | None = None
) -> list[str]:
    # The start hook gives no task, and should not pay for loading SQLite.
    from handover.views.search import hits

    cache = None if places.commit else Cache(places.project)
    found = hits(cache, state, re.sub(_GENERIC_VERBS, " ", task), "OR")
    found = [hit for hit in found if among is None or hit.record.entry.id in among]
    return [hit.ref for hit in found[:_MOST_MATCHES] if hit.score >= found[0].score / 2]
