"""The ledger's `Proposed` items: map and ADR changes that wait for a person, in any clone.

Turning what the user asked `apply` for into a verdict on each fact.

The state of a review: what is still to be decided, and keeping each verdict as it is given.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.knowledge import promote, store
from handover.knowledge.marks import parse_proposed
from handover.knowledge.proposal import ENTRY, Choice, ProposedFact, Status, is_map
from handover.knowledge.routing import Router, Subjects
from handover.knowledge.store import Stored
from handover.ledger.state import ItemState, State
from handover.maps.chain import nearest_map
from handover.project import Project
from handover.render import listing
from handover.transcripts.events import Transcript


def waiting_facts(project: Project, state: State) -> list[ProposedFact]:
    """The undecided items, oldest first. Each has its ref for an id."""
    return [as_fact(project, item) for item in state.live("proposed", state.records[::-1])]


def as_fact(project: Project, waiting: ItemState) -> ProposedFact:
    """An item that was worded by hand is bound for the map nearest to its entry's ledger."""
    record, entry = waiting.record, waiting.record.entry
    fact = ProposedFact(
        id=waiting.ref,
        kind="map",
        text=waiting.item.text.strip() or "?",
        why=waiting.item.why,
        destination=nearest_map(project, record.module),
        said_by="assistant",
        place=f"{entry.agent} on {entry.time:%Y-%m-%d}, {record.path}:{record.line}",
    )
    change = parse_proposed(waiting.item.text)
    if change is None or (change.target == "map" and not is_map(change.path)):
        return fact
    is_adr = change.target == "adr"
    return fact.but(
        kind="decision" if is_adr else "map",
        text=change.text,
        destination=f"{change.path.rstrip('/')}/" if is_adr else change.path,
        change=change.change,
        replaces=change.replaces,
        reviewers=list(change.reviewers),
    )


class Selection(NamedTuple):
    """Besides what is named here, the statuses in the proposal's file count."""

    accept: Sequence[str] = ()
    """Ids from a proposal, or refs of `Proposed` items. Several may be joined by commas."""
    reject: Sequence[str] = ()
    everything: bool = False
    """Accept all that is undecided in the proposal."""
    propose: bool = False
    """Map and ADR changes that nobody has accepted by name become `Proposed` items."""
    proposal: Path | None = None


class Verdicts(NamedTuple):
    stored: Stored | None
    accepted: list[Choice]
    """Of the proposal. The entry gets its part of each."""
    promoted: list[ProposedFact]
    """Those whose map or ADR change is made."""
    deferred: list[ProposedFact]
    """Those whose map or ADR change becomes a `Proposed` item."""
    rejected: list[str]
    """Ids in the proposal, and refs of `Proposed` items."""


def is_ref(id: str) -> bool:
    """Whether an id names a `Proposed` item of the ledger rather than part of a proposal."""
    return "." in id


def decide(project: Project, state: State, selection: Selection) -> Verdicts:
    """The verdicts, or an error if an id is unknown or nothing was chosen."""
    accept, reject = _ids(selection.accept), _ids(selection.reject)
    if both := [id for id in accept if id in reject]:
        raise HandoverError(f"{both[0]} is both accepted and rejected", hint="Choose one.")
    ids = [id for id in accept + reject if not is_ref(id)]
    only_refs = (accept or reject) and not (ids or selection.everything or selection.propose)
    stored = None if only_refs else _proposal(project, selection, ids)
    verdicts = of_proposal(stored, selection._replace(accept=accept, reject=reject))
    verdicts.promoted.extend(_waiting(project, state, accept))
    verdicts.rejected.extend(fact.id for fact in _waiting(project, state, reject))
    return verdicts


def of_proposal(stored: Stored | None, selection: Selection) -> Verdicts:
    """The verdicts on one proposal."""
    verdicts = Verdicts(stored, [], [], [], [])
    offered = {choice.id for choice in stored.proposal.undecided} if stored else set()
    for choice in stored.proposal.choices if stored else ():
        if choice.id in selection.reject:
            verdicts.rejected.append(choice.id)
            continue
        named = choice.id in selection.accept or choice.status == "accepted"
        undecided = choice.id in offered
        if named or choice.status == "proposed" or (undecided and selection.everything):
            verdicts.accepted.append(choice)
        if not isinstance(choice, ProposedFact) or choice.promotion is None:
            continue
        if named or (undecided and selection.everything and not selection.propose):
            verdicts.promoted.append(choice)
        elif choice.status == "proposed" or (undecided and selection.propose):
            verdicts.deferred.append(choice)
    return verdicts


def _ids(typed: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\s,`]+", " ".join(typed))))


def _proposal(project: Project, selection: Selection, ids: list[str]) -> Stored:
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


def _waiting(project: Project, state: State, ids: list[str]) -> list[ProposedFact]:
    """The named `Proposed` items, but for those that have been settled."""
    items = [state.item(ref) for ref in filter(is_ref, ids)]
    if other := next((item for item in items if item.field != "proposed"), None):
        hint = f"To close it, run `handover close {other.ref}`."
        raise HandoverError(f"{other.ref} is not a Proposed item", hint=hint)
    return [as_fact(project, item) for item in items if item.status == "live"]


_EDITABLE = {"status", "text", "why", "destination", "change", "replaces", "reviewers"}


class Review:
    """Covers the newest proposal, or the one in `file`, and the ledger's `Proposed` items."""

    def __init__(self, project: Project, file: Path | None = None) -> None:
        self._project = project
        self._stored = store.find(project, file)
        self._settled: list[ProposedFact] = []
        own = self._stored.proposal.undecided if self._stored else []
        texts = {choice.text for choice in own}
        waiting = waiting_facts(project, State.of(project))
        self.undecided: list[Choice] = [*own, *(f for f in waiting if f.text not in texts)]

    def redirect(self, fact: ProposedFact, typed: str) -> ProposedFact:
        """The fact bound for `entry`, `adr`, a map, or the map nearest to a folder."""
        project = self._project
        if typed == ENTRY and is_ref(fact.id):
            raise HandoverError("it is in an entry already", hint="Reject it, or name a map.")
        if typed.lower() in (ENTRY, "adr"):
            destination = ENTRY if typed.lower() == ENTRY else promote.find_folder(project)
        else:
            path = project.relative(typed)
            if not (project.root / path).parent.is_dir() or not (
                is_map(path) or (project.root / path).exists()
            ):
                hint = "Give `entry`, `adr`, a folder, or the path of an AGENTS.md."
                raise HandoverError(f"{typed} does not exist", hint=hint)
            is_adr = path == promote.find_folder(project)
            destination = path if is_adr or is_map(path) else nearest_map(project, path)
        return Router(project, Subjects(project, Transcript("", "", (), 0))).send(fact, destination)

    def record(self, original: Choice, edited: Choice, status: Status) -> None:
        """Keep a verdict. Those on the proposal go to its file at once, so none is ever lost."""
        decided = edited.but(status=status)
        if is_ref(decided.id) and isinstance(decided, ProposedFact):
            self._settled.append(decided)
        elif self._stored:
            old, new = (choice.model_dump(include=_EDITABLE) for choice in (original, decided))
            changes = {key: value for key, value in new.items() if value != old[key]}
            self._stored = store.update(self._stored, {decided.id: changes})

    def verdicts(self) -> Verdicts:
        """All that has been decided, now or in the proposal's file, and not yet applied."""
        verdicts = of_proposal(self._stored, Selection())
        verdicts.promoted.extend(fact for fact in self._settled if fact.status == "accepted")
        verdicts.rejected.extend(fact.id for fact in self._settled if fact.status == "rejected")
        return verdicts
