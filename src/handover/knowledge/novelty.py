"""Leaving out the facts that the repository has already."""

import re
from collections.abc import Callable, Iterable

from handover.knowledge.extract.sameness import KnownFacts
from handover.knowledge.facts import Discard
from handover.knowledge.marks import parse_proposed
from handover.knowledge.proposal import ProposedFact
from handover.ledger.state import ItemState, State
from handover.model import REF_LETTERS

_CODE_SPAN = re.compile(r"`[^`\n]+`")


def new_facts(
    facts: list[ProposedFact], state: State, mapped: list[str]
) -> tuple[list[ProposedFact], list[Discard]]:
    """The facts that neither the ledger nor these statements of maps have, and the others."""
    items = [item for field in REF_LETTERS for item in state.items(field)]
    # What was closed or superseded may be decided afresh, but not by reading the same words again.
    recorded = {_said(item) for item in items}
    in_ledger = _among(_said(item) for item in items if item.status == "live")
    in_map = _among(mapped)
    new, known = [], []
    for fact in facts:
        if fact.text in recorded or in_ledger(fact.text):
            known.append(Discard(fact.text, "already in the ledger", fact.place))
        elif in_map(fact.text):
            known.append(Discard(fact.text, "already in a map", fact.place))
        else:
            new.append(fact)
    return new, known


def _said(item: ItemState) -> str:
    change = parse_proposed(item.item.text) if item.field == "proposed" else None
    return change.text if change else item.item.text


def _among(texts: Iterable[str]) -> Callable[[str], bool]:
    unique = list(dict.fromkeys(texts))
    known = KnownFacts(unique)
    # "It lives in `a.py`" reads much like "it lives in `b.py`", and is news all the same.
    whole = "\n".join(unique)
    return lambda text: (
        text in known and all(span.strip("`") in whole for span in _CODE_SPAN.findall(text))
    )
