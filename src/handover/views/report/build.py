"""Builds a report from a span's entries, diff and commits, and prints it as Markdown."""

from contextlib import suppress
from itertools import zip_longest

from handover.errors import HandoverError
from handover.files import decode
from handover.git import changes, history
from handover.knowledge.marks import adr_title, section_facts
from handover.ledger import layout
from handover.ledger.ids import refs_linked_by
from handover.ledger.index.state import Index
from handover.ledger.places import Places
from handover.ledger.results import outcome_of
from handover.ledger.state import ItemState
from handover.maps.chain import MAP_NAMES
from handover.maps.coverage import Coverage
from handover.maps.inventory import Inventory, validation_scope
from handover.maps.structure import Aspect, structural_changes
from handover.maps.tree import Tree
from handover.model import Field, fields_with
from handover.paths import LOCAL_FOLDER, name_of, overlaps
from handover.project import Project
from handover.render import printable, render
from handover.text import markdown
from handover.views import ageing, chains, validation
from handover.views.budget import Budget, fit
from handover.views.conflicts import Conflict
from handover.views.data import Data, account_data, placed_item_data
from handover.views.plans import beside_work
from handover.views.report.span import Span
from handover.views.report.standing import Review

QUESTIONS: dict[Aspect, str] = {
    "module": "Was a module added or removed?",
    "owners": "Did ownership change?",
    "entry points": "Did entry points change?",
    "dependencies": "Did dependencies between modules change?",
    "validation": "Did validation commands change?",
}
LIMIT = Budget(utf8_bytes=63_000)
"""GitHub takes 65,536 characters, and a browser's form sends each line ending as two."""
_LISTS = (
    "plans",
    *fields_with("caution", "knowledge"),
    "standing",
    "retired",
    "contracts",
    "validation",
    "validation_scope",
    "opened",
    "closed",
    "promoted",
    "proposed",
    "skips",
)
_MOST_ROWS = 1500
_LONGEST_ROW = 8000


def report(project: Project, state: Index, span: Span, *, one_task: bool = False) -> Data:
    """Everything that a report says, oldest first."""
    places, records = state.places, span.records[::-1]
    review = Review(state, span)
    runs = state.live("validation", records)
    marks = ageing.marks(state, runs, changes.uncommitted(project.repo)) if runs else {}

    def live(field: Field) -> list[Data]:
        return list(map(placed_item_data, state.live(field, records)))

    return {
        "title": span.title,
        "base": span.base,
        "commits": len(span.commits),
        "agents": sorted({record.entry.agent for record in records}),
        "modules": _modules(places, span),
        **beside_work(project, span.base, span.paths, only_written=one_task),
        "decisions": _decisions(state, span, review.conflicts()),
        **{f: live(f) for f in fields_with("knowledge", "caution") if f != "decisions"},
        "standing": [note.data() for note in review.standing()],
        "retired": review.retired(),
        "contracts": _contracts(project, span),
        "validation": [placed_item_data(run) | {"marks": marks[run.ref]} for run in runs],
        "validation_scope": _to_validate(project, span, runs, marks),
        "opened": list(map(placed_item_data, state.backlog(records))),
        "closed": list(map(placed_item_data, _closed(state, span))),
        "older_open": _older_open(places, state, span),
        "promoted": _promoted(project, span),
        "proposed": live("proposed"),
        "undecided_facts": _undecided_facts(project),
        "skips": _skips(span),
        "map_questions": _map_questions(project, span, only_own=one_task),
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


def _decisions(state: Index, span: Span, conflicts: dict[str, list[Conflict]]) -> list[Data]:
    rivals = chains.rival_refs(state)
    return [
        placed_item_data(decision)
        | {
            "replaces": chains.as_data(state, decision, chains.predecessors),
            "rivals": rivals.get(decision.ref, []),
            "conflicts": [conflict._asdict() for conflict in conflicts.get(decision.ref, [])],
        }
        for decision in state.items("decisions", span.records[::-1])
        if decision.status != "struck"
    ]


def _closed(state: Index, span: Span) -> list[ItemState]:
    own = {record.entry.id for record in span.records}
    ended = (ref for r in span.records for ref in refs_linked_by(r.entry, "closes", "supersedes"))
    ids = own | {ref.partition(".")[0] for ref in (*span.ticked, *ended)}
    return [
        todo
        for todo in state.items("backlog", (r for r in state.records[::-1] if r.entry.id in ids))
        if todo.status in ("closed", "superseded")
        and (
            todo.ref in span.ticked
            or not own.isdisjoint(record.entry.id for record in (todo.record, *todo.ended_by))
        )
    ]


def _older_open(places: Places, state: Index, span: Span) -> int:
    """How many to-dos of other entries are open in the modules that these worked in."""
    own = {record.entry.id for record in span.records}
    modules = {places.module(record) for record in span.records}
    others = (r for r in state.records if r.entry.id not in own and places.module(r) in modules)
    return len(state.live("backlog", others))


def _undecided_facts(project: Project) -> int:
    """Count the undecided facts. A report is published, so it must not quote them."""
    if (project.root / LOCAL_FOLDER / "proposals").is_dir():
        from handover.knowledge import store

        with suppress(HandoverError):
            if stored := store.find(project):
                return len(stored.proposal.undecided)
    return 0


def _contracts(project: Project, span: Span) -> list[Data]:
    """The configured contracts that were touched, and whether their documents kept up."""
    return [
        {
            "changed": changed,
            "updated": list(filter(contract.update.match, span.paths)),
            "expected": contract.update.patterns,
        }
        for contract in project.config.contracts
        if (changed := list(filter(contract.when.match, span.paths)))
    ]


def _skips(span: Span) -> list[Data]:
    """The commits that were excused from having an entry."""
    return [
        {"commit": commit.id, "author": commit.author, "subject": commit.subject, "reason": reason}
        for commit in reversed(span.commits)
        if (reason := history.skip_reason(commit.message))
    ]


def _promoted(project: Project, span: Span) -> list[Data]:
    """The facts that were added to maps, and the ADRs that were written, by the knowledge pass."""
    texts = {p: _read(project, p) for p in span.paths if p.endswith(".md")}
    maps = [path for path in texts if name_of(path) in MAP_NAMES]
    titles = {path: title for path in texts if (title := adr_title(texts[path]))}
    if not maps and not titles:
        return []
    # A fact or an ADR that has only moved is no news, so the old ones of every file count.
    before = _texts_before(project, span)
    known = {fact for text in before for fact in [*section_facts(text), adr_title(text)]}
    found = [("map", path, fact) for path in maps for fact in section_facts(texts[path])]
    found += [("adr", path, title) for path, title in titles.items()]
    return [{"kind": k, "path": path, "text": text} for k, path, text in found if text not in known]


def _to_validate(
    project: Project, span: Span, runs: list[ItemState], marks: dict[str, list[str]]
) -> list[Data]:
    """The changed modules and then their dependents, with their commands and what is missing."""
    if not layout.work_in(project, span.paths):
        return []
    inventory = Inventory(Tree.of_worktree(project))
    seen = [
        (outcome, validation.CHANGED not in marks[run.ref])
        for run in runs
        if (outcome := outcome_of(run.item))
    ]
    steps = validation_scope(inventory, span.paths)
    gaps = (Coverage(inventory).gaps(step, seen) for step in steps)
    return [
        step._asdict() | {"observed": not missing, "missing": [gap._asdict() for gap in missing]}
        for step, missing in zip(steps, gaps, strict=True)
    ]


def _map_questions(project: Project, span: Span, *, only_own: bool) -> list[Data]:
    """Each question with the changes that answer it. `changed` is None if nobody can tell.

    With `only_own`, what other work did to other modules in the meantime is left out.
    """
    found = structural_changes(project, span.base) if span.base and span.paths else []
    if only_own:
        found = [c for c in found if any(overlaps(c.module, path) for path in span.paths)]
    questions = []
    for aspect, question in QUESTIONS.items():
        answers = [c._asdict() | {"text": c.text} for c in found if c.kind == aspect]
        changed = bool(answers) if span.base else None
        questions.append(
            {"about": aspect, "question": question, "changed": changed, "changes": answers}
        )
    return questions


def _read(project: Project, path: str) -> str:
    file = project.root / path
    return decode(file.read_bytes()) if file.is_file() and not file.is_symlink() else ""


def _texts_before(project: Project, span: Span) -> list[str]:
    listed = changes.between(project.repo, None, span.base, ["*.md"]) if span.base else []
    paths = set(span.paths)
    blobs = project.repo.blobs(c.new for c in listed if c.new and c.path in paths)
    return list(map(decode, blobs.values()))


def as_markdown(project: Project, report: Data, limit: Budget = LIMIT) -> str:
    """The report as Markdown. Past the limit, each section loses its oldest lines first."""
    modules = report["modules"]
    # Two lists are ranked already. The others keep their newest rows.
    ranked = [
        report[name] if name in ("opened", "standing") else report[name][::-1] for name in _LISTS
    ]
    entries = sorted((e for m in modules for e in m["entries"]), key=lambda e: e["time"])
    answers = [change for question in report["map_questions"] for change in question["changes"]]
    turns = zip_longest(modules, entries[::-1], answers, *ranked)
    rows = [row for turn in turns for row in turn if row]

    def show(shown: list[Data]) -> str:
        ids = set(map(id, shown))

        def kept(listed: list[Data]) -> list[Data]:
            return [row for row in listed if id(row) in ids]

        context = report | {name: kept(report[name]) for name in _LISTS}
        context["modules"] = [
            module | {"entries": kept(module["entries"]), "entry_count": len(module["entries"])}
            for module in modules
            if id(module) in ids or kept(module["entries"])
        ]
        context["map_questions"] = [
            question | {"changes": kept(question["changes"])}
            for question in report["map_questions"]
        ]
        context |= {"entry_count": len(entries), "left_out": len(rows) - len(shown)}
        context["lists"] = {name: context[name] for name in _LISTS}
        context["totals"] = {name: len(report[name]) for name in _LISTS}
        return printable(render("report.md.j2", project.root, **context, **markdown.HELPERS))

    if len(rows) <= _MOST_ROWS and limit.allows(text := show(rows)):
        return text
    modest = [row for row in rows if _size(row) <= _LONGEST_ROW]
    return show(fit(modest[:_MOST_ROWS], show, limit))


def _size(row: Data) -> int:
    return sum(len(value) for value in row.values() if isinstance(value, str))
