"""Decisions that a map cites and that have been superseded. People settle these, not the tool."""

import re
from collections.abc import Iterator

from handover.findings import Finding
from handover.ledger.state import ItemState, State
from handover.maps.documents import Document, named_docs
from handover.maps.owners import Owners
from handover.maps.tree import Tree, name_of
from handover.render import one_line

_SHORTEST_QUOTE = 25
_SUPERSEDED = re.compile(
    r"(?im)^[#>*_ -]*+(?:status\b[\s:*_-]{0,20}(?:superseded|deprecated)|superseded[ -]by\b)"
)
_HEAD = 1500


def superseded_decisions(tree: Tree, documents: list[Document]) -> Iterator[Finding]:
    state = State.of(tree.project)
    items = (*state.items("decisions"), *state.items("rules"))
    ended = [item for item in items if item.status in ("superseded", "struck")]
    owners = Owners(tree)
    for document in (d for d in documents if d.kind != "doc"):
        asked = ", ".join(owners.of(document.path).owners) or "the map's owner"
        for line, news in (*_in_ledger(document, ended), *_in_records(tree, document)):
            yield Finding(
                "map-decision",
                f"{news}. For {asked}: does this line still hold?",
                path=document.path,
                line=line,
            )


def _in_ledger(document: Document, ended: list[ItemState]) -> Iterator[tuple[int, str]]:
    """A map cites a decision by its ref, by its entry's id, or word for word."""
    for state in ended:
        quote = one_line(state.item.text).rstrip(".")
        ref = rf"\b{re.escape(state.record.entry.id)}(?:\.{state.ref.partition('.')[2]})?\b(?!\.\w)"
        found = re.search(ref, document.text) if state.record.entry.id in document.text else None
        at = found.start() if found else -1
        if at < 0 and len(quote) >= _SHORTEST_QUOTE:
            at = document.text.find(quote)
        if at < 0:
            continue
        line = document.text.count("\n", 0, at) + 1
        later = state.ended_by[-1].entry if state.ended_by else None
        if not later:
            yield line, f'{state.ref} ("{quote}") was struck out'
        elif later.id not in document.text.split("\n")[line - 1]:
            yield line, f'{state.ref} ("{quote}") was superseded by {later.id} on {later.time:%F}'


def _in_records(tree: Tree, document: Document) -> Iterator[tuple[int, str]]:
    """An ADR says in its own status that it has been superseded."""
    for path in sorted(set(named_docs(tree, document.path))):
        if _SUPERSEDED.search(tree.text(path)[:_HEAD]):
            for number, line in enumerate(document.text.split("\n"), 1):
                if name_of(path) in line and not re.search(r"(?i)supersede|deprecat", line):
                    yield number, f"{path} has been superseded"
                    break
