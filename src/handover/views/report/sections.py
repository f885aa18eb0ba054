"""A report as plain data."""

from contextlib import suppress

from handover.errors import HandoverError
from handover.git import changes
from handover.ledger import layout
from handover.ledger.ids import refs_in
from handover.ledger.state import ItemState, State
from handover.model import Field
from handover.project import LOCAL_FOLDER, Project
from handover.views import ageing, chains
from handover.views.data import Data, account_data, placed_item_data
from handover.views.places import Places
from handover.views.report import evidence
from handover.views.report.span import Span


def report(project: Project, state: State, span: Span, *, one_task: bool = False) -> Data:
    """Everything that a report says, oldest first."""
    places, records = Places(project), span.records[::-1]

    def live(field: Field) -> list[Data]:
        return list(map(placed_item_data, state.live(field, records)))

    return {
        "title": span.title,
        "base": span.base,
        "commits": len(span.commits),
        "agents": sorted({record.entry.agent for record in records}),
        "modules": _modules(places, span),
        "decisions": _decisions(state, span),
        "rules": live("rules"),
        "warnings": live("warnings"),
        "contracts": evidence.contracts(project, span),
        "validation": _validation(places, state.live("validation", records)),
        "unverified": live("unverified"),
        "validation_scope": evidence.to_validate(project, span),
        "opened": list(map(placed_item_data, state.backlog(records))),
        "closed": list(map(placed_item_data, _closed(state, span))),
        "older_open": _older_open(places, state, span),
        "promoted": evidence.promoted(project, span),
        "proposed": live("proposed"),
        "undecided_facts": _undecided_facts(project),
        "skips": evidence.skips(span),
        "map_questions": evidence.map_questions(project, span, only_own=one_task),
    }


def _modules(places: Places, span: Span) -> list[Data]:
    """A module that has changes and no entry is listed too, as is the reverse."""
    entries: dict[str, list[Data]] = {}
    places.follow(span.records)
    for record in reversed(span.records):
        entries.setdefault(places.module(record), []).append(account_data(places, record))
    files: dict[str, list[str]] = {}
    for path in span.paths:
        if not layout.is_managed(path):
            files.setdefault(places.project.module_of(path), []).append(path)
    return [
        {"module": module, "entries": entries.get(module, []), "files": files.get(module, [])}
        for module in sorted({*entries, *files}, key=lambda module: (module not in entries, module))
    ]


def _decisions(state: State, span: Span) -> list[Data]:
    rivals = chains.rival_refs(state)
    return [
        placed_item_data(decision)
        | {
            "replaces": list(map(placed_item_data, chains.predecessors(state, decision))),
            "rivals": rivals.get(decision.ref, []),
        }
        for decision in state.items("decisions", span.records[::-1])
        if decision.status != "struck"
    ]


def _validation(places: Places, runs: list[ItemState]) -> list[Data]:
    marks = ageing.marks(places, runs, changes.uncommitted(places.project.repo)) if runs else {}
    return [placed_item_data(run) | {"marks": marks[run.ref]} for run in runs]


def _closed(state: State, span: Span) -> list[ItemState]:
    own = {record.entry.id for record in span.records}
    links = (link for r in span.records for link in (*r.entry.closes, *r.entry.supersedes))
    refs = [*span.ticked, *(ref for link in links for ref in refs_in(link))]
    ids = own | {ref.partition(".")[0] for ref in refs}
    return [
        todo
        for todo in state.items("backlog", (r for r in state.records[::-1] if r.entry.id in ids))
        if todo.status in ("closed", "superseded")
        and (
            todo.ref in span.ticked
            or not own.isdisjoint(record.entry.id for record in (todo.record, *todo.ended_by))
        )
    ]


def _older_open(places: Places, state: State, span: Span) -> int:
    """How many to-dos of other entries are open in the modules that these worked in."""
    own = {record.entry.id for record in span.records}
    modules = {places.module(record) for record in span.records}
    others = (r for r in state.records if r.entry.id not in own and places.module(r) in modules)
    return len(state.live("backlog", others))


def _undecided_facts(project: Project) -> int:
    """Only their number: nobody has accepted them, and a report is made to be published."""
    if (project.root / LOCAL_FOLDER / "proposals").is_dir():
        from handover.knowledge import store

        with suppress(HandoverError):
            if stored := store.find(project):
                return sum(choice.status == "undecided" for choice in stored.proposal.choices)
    return 0
