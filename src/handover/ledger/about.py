"""Giving the items of a draft their places: checking the typed ones, and inferring the rest."""

from collections.abc import Sequence
from functools import cached_property

from handover.code.places import Place, changed_definitions, checked, infer, spelt
from handover.code.revision import Code
from handover.errors import HandoverError
from handover.ledger import layout
from handover.ledger.store import Edit
from handover.model import KINDS, LIST_FIELDS, MOST_PLACES, Entry, Field, Item
from handover.paths import ROOT, bare


def with_places(edit: Edit, draft: Entry, scope: Sequence[str]) -> Entry:
    """Return the draft with each item's places spelt from the root. Raise if one is not there."""
    with Code(edit.project) as code:
        placer = _Placer(edit, code, scope)
        for field in LIST_FIELDS:
            items = (item._replace(about=placer.places(field, item)) for item in draft.items(field))
            draft = draft.with_items(field, tuple(items))
    return draft


class _Placer:
    def __init__(self, edit: Edit, code: Code, scope: Sequence[str]) -> None:
        self.edit, self.code, self.scope = edit, code, scope

    def places(self, field: Field, item: Item) -> tuple[str, ...]:
        _check_shape(field, item)
        if item.about:
            found = list(map(self._typed, item.about))
        elif field == "confirms":
            found = self._present_places(item.text)
        elif KINDS[field].placed:
            found = infer(self.code.worktree, f"{item.text} {item.why}", self.scope, self._changed)
        else:
            found = []
        return tuple(dict.fromkeys(spelt(self.code.worktree, place) for place in found))

    def _typed(self, typed: str) -> Place:
        # In a subfolder `.` could also be that folder, but in an entry it is always everything.
        if (typed := typed.strip("` ")) == ".":
            return Place(ROOT)
        path, name, lines = self.edit.project.read_place(typed)
        # Lines move, so the definition that holds them stands for them.
        if lines and (file := self.code.worktree.file(path)):
            holding = [found.name for found in file.around(lines[0]) if lines[-1] <= found.last]
            name = holding[-1] if holding else ""
        return checked(self.code.worktree, Place(bare(path), name), self.edit.state.follow)

    def _present_places(self, ref: str) -> list[Place]:
        """Return where an item's code has gone, as the comparison starts afresh from there."""
        if "." not in ref:
            return []
        index = self.edit.state
        index.examine([ref], seconds=5)
        item = index.item(ref)
        has_moved = item.about != item.item.about or item.confirmed_by
        places = map(Place.read, item.about if has_moved else ())
        return [place for place in places if self.code.worktree.has(place.path)][:MOST_PLACES]

    @cached_property
    def _changed(self) -> list[Place]:
        work = layout.work_in(self.edit.project, self.edit.uncommitted)
        before = self.edit.project.repo.head or self.edit.project.repo.empty_tree
        return changed_definitions(self.code.at(before), self.code.worktree, work)


def _check_shape(field: Field, item: Item) -> None:
    if item.about and not KINDS[field].placed:
        hint = "Only a decision, a rule, a warning, a to-do or a confirmation has places."
        raise HandoverError(f"an item of {field} cannot be about a place", hint=hint)
    if len(item.about) > MOST_PLACES:
        hint = f"Name at most {MOST_PLACES}, or the folder that holds them."
        raise HandoverError(f"{item.text[:40]!r} is about {len(item.about)} places", hint=hint)
    if not all(place.strip() for place in item.about):
        hint = "Give a path, or PATH#NAME for a definition."
        raise HandoverError(f"{item.text[:40]!r} is about an empty place", hint=hint)
