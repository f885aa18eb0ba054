"""Ranked search of items and entries, and beside them of maps and ADRs."""

from collections.abc import Sequence

from handover.errors import HandoverError
from handover.ledger.index.nearby import Nearby, within
from handover.ledger.index.state import Index, Match
from handover.ledger.index.texts import query_terms
from handover.ledger.snapshot import Record
from handover.project import Project
from handover.views.ageing import marks_by_code
from handover.views.data import Data, current_item_data, origin_data

_WEIGHT_WHEN_ENDED = 0.7
_MOST_PASSAGES = 10


def search_everywhere(
    project: Project, state: Index, typed: str, paths: Sequence[str] = (), limit: int = 20
) -> Data:
    """Return the `items` and the `documents` that fit."""
    # A brief ranks by `hits` too, and should not pay for loading the maps' code.
    from handover.views.documents import search_documents

    items = search(state, typed, paths, limit)
    documents = search_documents(project, typed, paths, min(limit, _MOST_PASSAGES))
    if items and items[0]["all_words"]:
        documents = [passage for passage in documents if passage["all_words"]]
    return {"items": items, "documents": documents}


def search(state: Index, typed: str, paths: Sequence[str] = (), limit: int = 20) -> list[Data]:
    """What has all the words, or failing that any, best first, and whether it still stands."""
    if not typed.strip():
        raise HandoverError("nothing to search for", hint="Give some words, a name or a path.")
    # Refs are not indexed, or `v1` would find every first validation.
    if named := state.find([typed.strip().lower()]):
        return [data | {"all_words": True} for data in _data(state, [named[0].ref])]
    among = within(state, paths) if paths else None
    for joint in ("AND", "OR") if len(query_terms(typed)) > 1 else ("AND",):
        if found := hits(state, typed, joint, among):
            refs = [hit.ref for hit in found[:limit]]
            return [data | {"all_words": joint == "AND"} for data in _data(state, refs)]
    return []


def hits(state: Index, typed: str, joint: str, among: Nearby | None = None) -> list[Match]:
    """All that match the words joined by AND or OR. Of equal ones, the newest comes first."""
    query = f" {joint} ".join(query_terms(typed))
    found = state.matches(query) if query else []
    if among:
        ids = among.ids()
        found = [hit for hit in found if hit.ref in ids or among.has(hit.ref)]
    weighed = [
        hit if hit.status in (None, "live") else hit._replace(score=hit.score * _WEIGHT_WHEN_ENDED)
        for hit in found
    ]
    return sorted(weighed, key=lambda hit: -hit.score)


def _data(state: Index, refs: list[str]) -> list[Data]:
    state.examine(refs)
    marks = marks_by_code(state, refs)
    data = {item.ref: current_item_data(state.places, item) for item in state.find(refs)}
    data |= {record.entry.id: _account_data(state, record) for record in state.records_of(refs)}
    return [data[ref] | {"marks": marks.get(ref, [])} for ref in refs if ref in data]


def _account_data(state: Index, record: Record) -> Data:
    """An entry's own account, in the shape of an item."""
    id = record.entry.id
    account = {"ref": id, "kind": "entry", "text": record.entry.completed, "why": "", "about": []}
    rest = {"status": "history", "ended_by": [], "entry": id}
    return account | rest | origin_data(record) | {"module": state.places.module(record)}
