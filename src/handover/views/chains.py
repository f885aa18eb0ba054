"""Which item replaced which."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from handover.ledger.ids import refs_linked_by
from handover.ledger.index.state import Index
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.text.words import terms_of, words_of
from handover.views.data import Data, current_item_data


class Rivals(NamedTuple):
    """Live decisions that replaced the same one, and do not know of each other."""

    replaced: ItemState
    decisions: list[ItemState]


def successors(state: State, old: ItemState, *, guess: bool = True) -> list[ItemState]:
    """The items that took a superseded one's place: at most one for each entry that said so.

    An entry does not say which of its items that is. Of several, `guess` takes the most similar.
    """
    if old.status != "superseded":
        return []
    found = (_successor(state, old, record, guess) for record in old.ended_by)
    return list({item.ref: item for item in found if item}.values())


def descendants(state: State, old: ItemState, *, guess: bool = True) -> list[ItemState]:
    """All that replaced an item, directly or not, oldest first."""
    return _reached(state, old, partial(successors, guess=guess))


def ancestors(state: State, new: ItemState, *, guess: bool = True) -> list[ItemState]:
    """All that an item replaced, directly or not, newest first."""
    return _reached(state, new, partial(predecessors, guess=guess))[::-1]


def predecessors(state: State, new: ItemState, *, guess: bool = True) -> list[ItemState]:
    """The items whose place an item took."""
    refs = refs_linked_by(new.record.entry, "supersedes")
    ids = sorted({ref.partition(".")[0] for ref in refs})
    olds = state.items(new.field, [state.by_id[id] for id in ids if id in state.by_id])
    return [old for old in olds if new.ref in (i.ref for i in successors(state, old, guess=guess))]


def as_data(state: Index, item: ItemState, follow: Callable[..., list[ItemState]]) -> list[Data]:
    """The items that one of the functions above finds, each with whether it is only a guess."""
    certain = {other.ref for other in follow(state, item, guess=False)}
    return [
        current_item_data(state.places, other) | {"guessed": other.ref not in certain}
        for other in follow(state, item)
    ]


def rivals(state: State) -> list[Rivals]:
    """The disputes over a decision that nobody has settled."""
    contested = [state.by_id[id] for id in state.superseded_twice() if id in state.by_id]
    found: dict[frozenset[str], Rivals] = {}
    for old in state.items("decisions", contested):
        if len(old.ended_by) > 1:
            live = [item for item in descendants(state, old) if item.status == "live"]
            if len({tuple(words_of(item.item.text)) for item in live}) > 1:
                found.setdefault(frozenset(item.ref for item in live), Rivals(old, live))
    return list(found.values())


def rival_refs(state: State) -> dict[str, list[str]]:
    """By the ref of each disputed decision, those of the others."""
    disputes = ([item.ref for item in dispute.decisions] for dispute in rivals(state))
    return {ref: [other for other in refs if other != ref] for refs in disputes for ref in refs}


def _reached(
    state: State, start: ItemState, step: Callable[[State, ItemState], list[ItemState]]
) -> list[ItemState]:
    """All the items that repeating `step` leads to, oldest first."""
    found = {start.ref: start}
    waiting = [start]
    while waiting:
        new = [item for item in step(state, waiting.pop()) if item.ref not in found]
        found |= {item.ref: item for item in new}
        waiting += new
    del found[start.ref]
    return sorted(found.values(), key=lambda item: item.record.entry.time)


def _successor(state: State, old: ItemState, record: Record, guess: bool) -> ItemState | None:
    items = state.items(old.field, [record])
    candidates = [item for item in items if item.status != "struck" and item.ref != old.ref]
    if len(candidates) < 2:
        return next(iter(candidates), None)
    if not guess:
        return None
    words = terms_of(old.item.text)
    return max(candidates, key=lambda item: len(words & terms_of(item.item.text)))
