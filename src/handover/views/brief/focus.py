"""What a brief is about: some paths, a task, the branch's changes, or the whole repository."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from handover.ledger import layout
from handover.ledger.index.nearby import Distance, Nearby, around
from handover.ledger.index.state import Index
from handover.ledger.snapshot import Record
from handover.paths import name_of
from handover.views.branch import Unmerged

_MOST_MODULES = 3
_MOST_MATCHES = 15


class Focus(NamedTuple):
    source: Literal["paths", "task", "changes", "overview"]
    paths: list[str]
    nearby: Nearby
    """The entries and items that it takes in."""
    matches: list[str]
    """The refs of what fits the task's words, best first."""


def asked_for(state: Index, unmerged: Unmerged, paths: Sequence[str], task: str) -> Focus | None:
    """The focus on the given paths or task. None if neither is given, or nothing fits."""
    if paths:
        return _on_paths(state, unmerged, paths, task)
    return _on_task(state, unmerged, task) if task else None


def _on_paths(state: Index, unmerged: Unmerged, paths: Sequence[str], task: str) -> Focus:
    """The paths choose the entries, and a task's words only rank their items."""
    nearby = _around(state, unmerged, state.places.ever(paths))
    matches = _matches(state, unmerged, task, nearby) if task else []
    return Focus("paths", list(paths), nearby, matches)


def _on_task(state: Index, unmerged: Unmerged, task: str) -> Focus | None:
    """The modules that the words name, or else those of the items that fit them best."""
    ledgers = [*state.ledgers, *(unmerged.entries.ledgers if unmerged.entries else ())]
    modules = set(map(state.places.module_of, ledgers)) - {""}
    if named := sorted(module for module in modules if _names_module(task, module)):
        return _on_paths(state, unmerged, named, task)._replace(source="task")
    if not (matches := _matches(state, unmerged, task)):
        return None
    records = [unmerged.state.by_id[ref.partition(".")[0]] for ref in matches]
    paths = list(dict.fromkeys(path for record in records for path in _places_of(state, record)))
    paths = paths[:_MOST_MODULES]
    return Focus("task", paths, _around(state, unmerged, paths), matches)


def on_changes(
    state: Index, unmerged: Unmerged, changed: Sequence[str], own: Sequence[Record]
) -> Focus | None:
    """The focus on the branch's changes. None if no entry or module is about them."""
    # A stray file must not cost a session its overview, so None is returned for one.
    paths = [path for path in changed if not layout.is_managed(path)]
    if not paths:
        return None
    # A rename is among the changes by both its names, so history need not be searched for them.
    nearby = _around(state, unmerged, paths)
    in_module = any(map(state.project.module_of, paths))
    found = [*nearby.entries.values(), *nearby.items.values()]
    if not in_module and all(near.distance == Distance.EVERYWHERE for near in found):
        return None
    return Focus("changes", paths, nearby.with_entries(_ids(own), Distance.PATH), [])


def overview(state: Index, unmerged: Unmerged, own: Sequence[Record], *, short: bool) -> Focus:
    """What is being worked on or is about `.`; unless `short`, also the whole global ledger."""
    nearby = around(state, [])
    shared = nearby.entries if short else state.ids_in_ledgers([layout.GLOBAL_LEDGER])
    nearby = nearby.with_entries([*shared, *unmerged.branches], Distance.MODULE)
    items = {ref: near._replace(distance=Distance.MODULE) for ref, near in nearby.items.items()}
    nearby = nearby._replace(items=items).with_entries(_ids(own), Distance.PATH)
    return Focus("overview", [], nearby, [])


def _around(state: Index, unmerged: Unmerged, names: Sequence[str]) -> Nearby:
    ours = around(state, names)
    return around(unmerged.entries, names).joined(ours) if unmerged.entries else ours


def _ids(records: Iterable[Record]) -> list[str]:
    return [record.entry.id for record in records]


def _names_module(task: str, module: str) -> bool:
    name = re.escape(name_of(module).removesuffix("s"))
    return len(name) > 1 and bool(re.search(rf"(?i)(?<![^\W_]){name}s?(?![^\W_])", task))


def _places_of(state: Index, record: Record) -> list[str]:
    places = state.places
    module = places.module(record)
    return [module] if module else [p for p in places.now(places.scope(record)) if p != "."]


def _matches(state: Index, unmerged: Unmerged, task: str, among: Nearby | None = None) -> list[str]:
    """Scores of two indexes cannot be compared, so unmerged work is ranked apart, and last."""
    # The start hook gives no task, and should not pay for loading the stemmer.
    from handover.text.words import TASK_WORDS
    from handover.views.search import hits

    subject = " ".join(word for word in task.split() if word.lower() not in TASK_WORDS)
    refs: list[str] = []
    for index in filter(None, (state, unmerged.entries)):
        found = hits(index, subject, "OR", among)
        refs += [hit.ref for hit in found[:_MOST_MATCHES] if hit.score >= found[0].score / 2]
    return list(dict.fromkeys(refs))
