"""Deciding what to accept: from the options of `apply`, or one fact at a time in `review`.

There are two things to decide on: the choices in a proposal on this machine, and the ledger's
`Proposed` items, which are map and ADR changes that wait for a person in any clone.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.knowledge import promote, store
from handover.knowledge.context import Context, context_of
from handover.knowledge.proposal import ENTRY, Choice, Fact, Status, is_map, parse_proposed
from handover.knowledge.routing import Router
from handover.knowledge.store import Stored
from handover.ledger.state import ItemState, State
from handover.maps.chain import nearest_map
from handover.project import Project
from handover.render import listing

_EDITABLE = {"status", "text", "why", "destination", "change", "replaces", "reviewers"}


class Selection(NamedTuple):
    """What the user asked `apply` for. The statuses in the proposal's file count as well."""

    accept: Sequence[str] = ()
    """Ids from a proposal, or refs of `Proposed` items. Several may be joined by commas."""
    reject: Sequence[str] = ()
    everything: bool = False
    """Accept all that is undecided in the proposal."""
    propose: bool = False
    """Map and ADR changes that nobody has accepted by name become `Proposed` items."""
    proposal: Path | None = None


class Decisions(NamedTuple):
    """What `apply` is to do with each choice."""

    stored: Stored | None
    accepted: list[Choice]
    """The accepted choices of the proposal, which go into the entry."""
    promoted: list[Fact]
    """The facts whose map or ADR change is made."""
    deferred: list[Fact]
    """The facts whose map or ADR change becomes a `Proposed` item."""
    rejected: list[str]
    """Ids in the proposal, and refs of `Proposed` items."""

    @property
    def is_empty(self) -> bool:
        return not (self.accepted or self.promoted or self.deferred or self.rejected)


def is_ref(id: str) -> bool:
    """Whether an id names a `Proposed` item of the ledger rather than part of a proposal."""
    return "." in id


def decide(project: Project, state: State, selection: Selection) -> Decisions:
    """Turn a selection into decisions. It is an error if an id is unknown or nothing is chosen."""
    accept, reject = _ids(selection.accept), _ids(selection.reject)
    if both := [id for id in accept if id in reject]:
        raise HandoverError(f"{both[0]} is both accepted and rejected", hint="Choose one.")
    ids = [id for id in accept + reject if not is_ref(id)]
    only_refs = (accept or reject) and not (ids or selection.everything or selection.propose)
    stored = None if only_refs else _find_proposal(project, selection, ids)
    decisions = _decide_proposal(stored, selection._replace(accept=accept, reject=reject))
    decisions.promoted.extend(_named_facts(project, state, accept))
    decisions.rejected.extend(fact.id for fact in _named_facts(project, state, reject))
    return decisions


def _decide_proposal(stored: Stored | None, selection: Selection) -> Decisions:
    decisions = Decisions(stored, [], [], [], [])
    if stored is None:
        return decisions
    offered = {choice.id for choice in stored.proposal.undecided}
    for choice in stored.proposal.choices:
        if choice.id in selection.reject:
            decisions.rejected.append(choice.id)
            continue
        named = choice.id in selection.accept or choice.status == "accepted"
        undecided = choice.id in offered
        if named or choice.status == "proposed" or (undecided and selection.everything):
            decisions.accepted.append(choice)
        if not isinstance(choice, Fact) or not choice.is_promoted:
            continue
        if named or (undecided and selection.everything and not selection.propose):
            decisions.promoted.append(choice)
        elif choice.status == "proposed" or (undecided and selection.propose):
            decisions.deferred.append(choice)
    return decisions


def _ids(typed: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\s,`]+", " ".join(typed))))


def _find_proposal(project: Project, selection: Selection, ids: list[str]) -> Stored:
    stored = store.find(project, selection.proposal, ids)
    if stored is None:
        hint = "Run `handover compact` first, without --dry-run."
        raise HandoverError("there is no proposal to apply", hint=hint)
    name, choices = store.shown_path(stored.file), stored.proposal.choices
    known = [choice.id for choice in choices]
    if unknown := [id for id in ids if id not in known]:
        hint = f"Its ids are {listing(known, 30)}." if known else "It proposes nothing."
        raise HandoverError(f"{name}: unknown id {unknown[0]!r}; nothing was written", hint=hint)
    asked = selection.accept or selection.reject or selection.everything or selection.propose
    if not asked and all(choice.status == "undecided" for choice in choices):
        raise HandoverError(
            f"{name}: nothing is accepted yet",
            hint="Use `--accept ID…` or `--all`, run `handover review`, or edit a `status` there.",
        )
    return stored


def _named_facts(project: Project, state: State, ids: list[str]) -> list[Fact]:
    """Return the `Proposed` items that these ids name, except those already decided."""
    items = [state.item(ref) for ref in filter(is_ref, ids)]
    if other := next((item for item in items if item.field != "proposed"), None):
        hint = f"To close it, run `handover close {other.ref}`."
        raise HandoverError(f"{other.ref} is not a Proposed item", hint=hint)
    return [_as_fact(project, item) for item in items if item.status == "live"]


class Review:
    """A review of the newest proposal, or the one in `file`, and of the `Proposed` items."""

    def __init__(self, project: Project, file: Path | None = None) -> None:
        self._project = project
        self._stored = store.find(project, file)
        self._decided_items: list[Fact] = []
        own = self._stored.proposal.undecided if self._stored else []
        texts = {choice.text for choice in own}
        waiting = _waiting_facts(project, State.load(project))
        self.undecided: list[Choice] = [*own, *(f for f in waiting if f.text not in texts)]

    def context(self, choice: Choice) -> Context:
        """Return what the transcript says around a fact of the proposal, and after it."""
        if self._stored and isinstance(choice, Fact) and not is_ref(choice.id):
            return context_of(choice, self._stored.proposal, self._project.root)
        return Context([], [])

    def redirect(self, fact: Fact, typed: str) -> Fact:
        """Send a fact to `entry`, `adr`, a map, or the map nearest to a folder."""
        if typed.lower() == ENTRY and is_ref(fact.id):
            raise HandoverError("it is in an entry already", hint="Reject it, or name a map.")
        return Router(self._project).send(fact, destination_of(self._project, typed))

    def record(self, original: Choice, edited: Choice, status: Status) -> None:
        """Record a decision. One on the proposal goes to its file at once, so it is never lost."""
        decided = edited.but(status=status)
        if is_ref(decided.id) and isinstance(decided, Fact):
            self._decided_items.append(decided)
        elif self._stored:
            old, new = (choice.model_dump(include=_EDITABLE) for choice in (original, decided))
            changes = {key: value for key, value in new.items() if value != old[key]}
            self._stored = store.update(self._stored, {decided.id: changes})

    def decisions(self) -> Decisions:
        """Return all that has been decided, now or in the proposal's file, and not yet applied."""
        decisions = _decide_proposal(self._stored, Selection())
        for fact in self._decided_items:
            if fact.status == "accepted":
                decisions.promoted.append(fact)
            elif fact.status == "rejected":
                decisions.rejected.append(fact.id)
        return decisions


def destination_of(project: Project, typed: str) -> str:
    """Return the destination for `entry`, `adr`, a map, or a folder whose nearest map is meant."""
    if typed.lower() == ENTRY:
        return ENTRY
    adr_folder = promote.find_adr_folder(project)
    if typed.lower() == "adr":
        return adr_folder
    path = project.relative(typed)
    file = project.root / path
    # A map may be new, if its folder exists.
    exists = file.parent.is_dir() if is_map(path) else file.exists()
    if not exists:
        hint = "Give `adr`, a folder, or the path of an AGENTS.md."
        raise HandoverError(f"{typed} does not exist", hint=hint)
    return path if path == adr_folder or is_map(path) else nearest_map(project, path)


def _waiting_facts(project: Project, state: State) -> list[Fact]:
    """Return the undecided `Proposed` items as facts, oldest first."""
    return [_as_fact(project, item) for item in state.live("proposed", state.records[::-1])]


def _as_fact(project: Project, waiting: ItemState) -> Fact:
    """Turn a `Proposed` item into a fact whose id is the item's ref.

    An item that someone worded by hand goes to the map nearest to its entry's ledger.
    """
    record, item = waiting.record, waiting.item
    fact = parse_proposed(item.text) or Fact.new(
        item.text.strip() or "?", kind="map", destination=nearest_map(project, record.module)
    )
    place = f"{record.entry.agent} on {record.entry.time:%Y-%m-%d}, {record.path}:{record.line}"
    return fact.but(id=waiting.ref, why=item.why, said_by="assistant", place=place)
