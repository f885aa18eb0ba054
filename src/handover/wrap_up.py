"""The end of a task in one call: the agent's facts go into its entry, and the checks are run.

The agent speaks for its own session, as it does in `add`, so it needs no digest and no quotes.
Maps and ADRs are still a person's to change: what is bound for them becomes `Proposed`.
"""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, model_validator

from handover.agents.sessions import current_baseline
from handover.config.yaml import Listed, validate_model
from handover.errors import HandoverError
from handover.findings import Finding, has_errors
from handover.gate.commit import check_session
from handover.knowledge.apply import apply_decisions
from handover.knowledge.digest import ModelsKind, ModelsPriority
from handover.knowledge.known import Known
from handover.knowledge.proposal import Closing, Discard, Fact, Text, without_nulls
from handover.knowledge.reply import find_json
from handover.knowledge.review import Decisions
from handover.knowledge.routing import Router
from handover.ledger import layout
from handover.ledger.session import session_record
from handover.ledger.state import State
from handover.ledger.write import Written, confirm
from handover.maps.audit.run import audit
from handover.maps.chain import map_chain
from handover.model import Caller, Entry
from handover.project import Project
from handover.transcripts.events import Edit


class _Given(BaseModel):
    model_config = ConfigDict(extra="forbid")
    _without_nulls = model_validator(mode="before")(without_nulls)


class StatedFact(_Given):
    kind: ModelsKind
    text: Text
    why: str = ""
    about: Listed[str] = []
    priority: ModelsPriority = "normal"
    supersedes: str = ""
    quote: str = ""
    """Not needed, but an agent that has read the digest gives one."""


class Account(_Given):
    """What an agent says about its session."""

    completed: str = ""
    facts: Listed[StatedFact] = []
    closes: Listed[str] = []
    confirms: Listed[str] = []

    @classmethod
    def read(cls, data: bytes, source: str) -> "Account":
        return validate_model(cls, find_json(data, source), source)


class WrappedUp(NamedTuple):
    written: Written | None
    """None if the entry did not change."""
    earlier: Entry
    """What the entry said before this call."""
    proposed: list[Fact]
    repeated: list[Discard]
    """The facts that the ledger or a map has already."""
    maps: list[str]
    """The maps that cover the work."""
    findings: list[Finding]
    """The check's, with its questions about items whose code was changed."""
    map_findings: list[Finding]
    """The audit's other findings in those maps. They do not fail the check."""

    @property
    def passed(self) -> bool:
        return not has_errors(self.findings)

    def summary(self) -> dict[str, object]:
        """Return the outcome as plain data, for `--json` and the MCP server."""
        return {
            "passed": self.passed,
            "entry": self.written.summary() | {"findings": []} if self.written else None,
            "proposed": [{"text": f.text, "destination": f.destination} for f in self.proposed],
            "repeated": [discard.text for discard in self.repeated],
            "findings": [finding._asdict() for finding in self.findings],
            "maps": self.maps,
            "map_findings": [finding._asdict() for finding in self.map_findings],
        }


def wrap_up(project: Project, caller: Caller, account: Account) -> WrappedUp:
    """Write the session's entry or add to it, then check the work and the maps that cover it."""
    state = State.load(project)
    record = session_record(project, state, caller)
    if not account.completed.strip() and not record:
        hint = 'Give "completed": what is true now that was not before. Nothing was written.'
        raise HandoverError("this session has no entry yet", hint=hint)
    work = layout.work_in(project, layout.unrecorded_paths(project))
    router = Router(project, [Edit("", path) for path in work])
    # Every ref is looked up first, so that an unknown one leaves nothing half written.
    facts = [_as_fact(state, stated) for stated in account.facts]
    closes = [Closing.new(state.item(ref).ref) for ref in account.closes]
    confirms = [item.ref for item in map(state.item, account.confirms) if item.status == "live"]

    facts, repeated = Known(state, router.map_statements()).split(facts)
    facts = [router.route(fact) for fact in facts]
    proposed = [fact for fact in facts if fact.is_promoted]
    decisions = Decisions(None, [*facts, *closes], promoted=[], deferred=proposed, rejected=[])
    written = apply_decisions(project, caller, decisions, account.completed).written
    if confirms:
        written = confirm(project, confirms, caller)

    findings = check_session(project, caller, current_baseline(project, caller))
    findings = list(dict.fromkeys([*findings, *(written.findings if written else ())]))
    # A call without a Completed answers the first one, which has reported on the maps.
    paths = [*work, *(written.entry.scope if written else ())] if account.completed else []
    maps = sorted({found for path in paths for found in map_chain(project, path)})
    audited = audit(project).findings if maps else []
    reported = {(finding.place, finding.rule) for finding in findings}
    in_maps = [f for f in audited if f.path in maps and (f.place, f.rule) not in reported]
    earlier = (
        record.entry if record and written and record.entry.id == written.entry.id else Entry()
    )
    return WrappedUp(written, earlier, proposed, repeated, maps, findings, in_maps)


def _as_fact(state: State, stated: StatedFact) -> Fact:
    values = stated.model_dump(exclude={"text", "supersedes"})
    supersedes = state.item(stated.supersedes).ref if stated.supersedes else ""
    return Fact.new(stated.text, supersedes=supersedes, said_by="assistant", **values)
