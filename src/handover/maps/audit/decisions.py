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
_ADMITS = re.compile(r"(?i)supersede|deprecat")
_ADR = re.compile(r"\bADR[- ]?#?(\d{1,5})\b")
_ADR_FOLDERS = ("adr", "adrs", "ADR", "decisions")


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
        elif later.id not in document.line(line):
            yield line, f'{state.ref} ("{quote}") was superseded by {later.id} on {later.time:%F}'


def _in_records(tree: Tree, document: Document) -> Iterator[tuple[int, str]]:
    """An ADR, cited by its file or its number, says in its status that it has been superseded."""
    cited = {(path, name_of(path)) for path in named_docs(tree, document.path)}
    cited |= {
        (path, found[0])
        for found in _ADR.finditer(document.text)
        for path in _numbered(tree, found[1])
    }
    first: dict[str, int] = {}
    ended = sorted(pair for pair in cited if _SUPERSEDED.search(tree.text(pair[0])[:_HEAD]))
    for number, line in enumerate(document.text.split("\n"), 1):
        for path, words in ended:
            if re.search(rf"{re.escape(words)}\b", line) and not _ADMITS.search(line):
                first.setdefault(path, number)
    return ((number, f"{path} has been superseded") for path, number in first.items())


def _numbered(tree: Tree, number: str) -> list[str]:
    """The ADR that has a number, unless several have."""
    folders = (folder for name in _ADR_FOLDERS for folder in tree.ending_with(name))
    name = re.compile(rf"(?i)(?:adr[-_]?)?0*{int(number)}\b.*\.md")
    found = [path for f in folders for path in tree.children(f) if name.fullmatch(name_of(path))]
    return found if len(found) == 1 else []
