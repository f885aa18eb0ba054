"""The state of a review: what is still to be decided, and keeping each verdict as it is given."""

from pathlib import Path

from handover.errors import HandoverError
from handover.knowledge import adr, store
from handover.knowledge.proposal import ENTRY, Choice, ProposedFact, Status, is_map
from handover.knowledge.routing import Router
from handover.knowledge.selection import Selection, Verdicts, is_ref, of_proposal
from handover.knowledge.subjects import Subjects
from handover.knowledge.waiting import waiting_facts
from handover.ledger.state import State
from handover.maps.chain import nearest_map
from handover.project import Project
from handover.transcripts.events import Transcript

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
            destination = ENTRY if typed.lower() == ENTRY else adr.find_folder(project)
        else:
            path = project.relative(typed)
            if not (project.root / path).parent.is_dir() or not (
                is_map(path) or (project.root / path).exists()
            ):
                hint = "Give `entry`, `adr`, a folder, or the path of an AGENTS.md."
                raise HandoverError(f"{typed} does not exist", hint=hint)
            is_adr = path == adr.find_folder(project)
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
