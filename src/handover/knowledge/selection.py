"""Turning what the user asked `apply` for into a verdict on each fact."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.knowledge import store
from handover.knowledge.proposal import Choice, ProposedFact
from handover.knowledge.store import Stored
from handover.knowledge.waiting import as_fact
from handover.ledger.state import State
from handover.project import Project
from handover.render import listing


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
