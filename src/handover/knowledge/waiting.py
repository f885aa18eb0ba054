"""The ledger's `Proposed` items: map and ADR changes that wait for a person, in any clone."""

from handover.knowledge.marks import parse_proposed
from handover.knowledge.proposal import ProposedFact, is_map
from handover.ledger.state import ItemState, State
from handover.maps.chain import nearest_map
from handover.project import Project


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
