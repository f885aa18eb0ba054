"""Builds the brief: ranks all the lines that it could have, and fits them to a budget.

The start hook imports this, so nothing here may load typer, pydantic, Jinja or dataclasses.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import changes, walk
from handover.importing.waiting import logs_to_import
from handover.ledger import layout
from handover.ledger.index.state import Index, Summary
from handover.ledger.snapshot import Record
from handover.paths import PLANS_FOLDER
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, one_line
from handover.views import ageing
from handover.views.branch import Unmerged, news_since, read_unmerged
from handover.views.brief import focus
from handover.views.brief.contents import Contents, Line
from handover.views.brief.text import SECTIONS, command_for, item_line, lay_out
from handover.views.budget import Budget, fit, shortlist
from handover.views.data import Data

DEFAULT_BUDGET = 2000
SHORT_BUDGET = 800
_REF_AND_DATE = 25
_ROOM_FOR_PROSE = 1000
_LEAST_FRAME = 700


class Brief(NamedTuple):
    text: str
    data: Data


class _Row(NamedTuple):
    """A line as data and as text."""

    line: Line
    data: Data
    text: str


class _Branch(NamedTuple):
    """What this working tree has that the trunk lacks."""

    uncommitted: Sequence[str] = ()
    changed: Sequence[str] = ()
    records: Sequence[Record] = ()


def brief(
    project: Project,
    state: Index,
    paths: Sequence[str] = (),
    *,
    task: str = "",
    budget: int | None = DEFAULT_BUDGET,
    max_bytes: int | None = None,
    short: bool = False,
    fetched: bool = False,
) -> Brief:
    """The brief for paths, a task or the branch's changes, as of the state's commit if it has one.

    The text has at most `budget` estimated tokens and `max_bytes` of UTF-8; None is no limit.
    A `short` one is for an agent that is told of a file's items when it opens the file.
    With `fetched`, the default remote's recent branches count as unmerged work too.
    """
    commit, task = state.places.commit, task.strip()
    unmerged = Unmerged(state, {}) if commit else read_unmerged(project, state, fetched=fetched)
    whole = budget is None
    contents, branch = _collect(state, unmerged, paths, task, short=short, whole=whole)
    sections = contents.sections(branch.records, with_modules=not short, whole=whole)
    totals = Counter({name: len(lines) for name, lines in sections.items()})
    totals["validation"] = len(contents.validations(whole=True))
    if contents.overview and not whole:
        sections = {name: contents.without_the_modules_items(sections[name]) for name in sections}

    limit = Budget(None if budget is None else budget * CHARACTERS_PER_TOKEN, max_bytes)
    lines = shortlist(by_importance(sections), _least_size, limit)
    rows = _rows(contents, lines, branch.uncommitted)
    modules = {project.module_of(path) for path in contents.focus.paths}
    frame: Data = {
        "source": contents.focus.source,
        "paths": contents.focus.paths,
        "task": task,
        "at": commit,
        "short": short,
        "proposals": contents.proposals,
        "unreadable": len(state.problems),
        "command": command_for(["."] if short else paths, task, commit),
        "not_imported": [] if commit else logs_to_import(state, modules),
    }
    frame["plans"], plan_lines = ([], []) if commit else _plans(project, limit)
    data = _fit_to_budget(limit, project, frame, plan_lines, rows, totals)
    data |= {"budget": budget, "tokens": estimate_tokens(data["text"])}
    return Brief(data["text"], data)


def _plans(project: Project, limit: Budget) -> tuple[list[Data], list[str]]:
    """Return the plans in progress, and their lines, which may take half of the brief."""
    if not (project.root / PLANS_FOLDER).is_dir():
        return [], []
    from handover.views.plans import brief_lines, in_progress

    plans = in_progress(project)
    half = Budget(*(size and max(min(size // 2, size - _LEAST_FRAME), 0) for size in limit))
    return plans, brief_lines(plans, half.allows)


def _collect(
    state: Index, unmerged: Unmerged, paths: Sequence[str], task: str, *, short: bool, whole: bool
) -> tuple[Contents, _Branch]:
    """Choose what the brief is about, and find out what this branch has done."""
    repo, in_the_past = state.project.repo, bool(state.places.commit)
    if asked := focus.asked_for(state, unmerged, paths, task):
        contents = Contents(state, unmerged, asked)
        if in_the_past:
            return contents, _Branch()
        return contents, _read_branch(state, _uncommitted_near(contents, whole=whole))
    branch = _Branch() if in_the_past else _read_branch(state, changes.uncommitted(repo))
    chosen = None if short else focus.on_changes(state, unmerged, branch.changed, branch.records)
    chosen = chosen or focus.overview(state, unmerged, branch.records, short=short)
    return Contents(state, unmerged, chosen), branch


def _read_branch(state: Index, uncommitted: list[str]) -> _Branch:
    project = state.project
    if not (base := project.fork_point):
        return _Branch(uncommitted, uncommitted)
    committed = (change.path for change in changes.between(project.repo, base, "HEAD"))
    changed = sorted({*uncommitted, *committed})
    return _Branch(uncommitted, changed, news_since(project, state, base, changed).records)


def _uncommitted_near(contents: Contents, *, whole: bool) -> list[str]:
    """List the uncommitted files that may outdate a validation, or hold an entry in flight.

    Asking about the whole of a large tree is slow.
    """
    state, places = contents.state, contents.places
    validated = state.records_of(run.entry for run in contents.validations(whole=whole))
    paths = {path for record in validated for path in places.ever(places.scope(record))}
    paths.update(record.path for record in validated)
    if state.project.fork_point:
        paths.update([layout.PENDING], state.ledgers)
    return walk.uncommitted_under(state.project.repo, paths) if paths else []


def by_importance(sections: dict[str, list[Line]]) -> list[Line]:
    """Rank the lines: the urgent ones, with warnings ahead; then a line of each section in turn."""
    urgent = {name: [line for line in lines if line.urgent] for name, lines in sections.items()}
    rest = {name: [line for line in lines if not line.urgent] for name, lines in sections.items()}
    warnings, todos = urgent.pop("warnings"), urgent.pop("backlog")
    others = [line for lines in urgent.values() for line in lines]
    # However many warnings there are, the top to-dos and the way to the rest get their place.
    first = [*warnings[:10], *todos[:3], *others[:6], *rest["maps"][:3], *rest["modules"][:30]]
    del rest["maps"][:3], rest["modules"][:30]
    turns = [line for turn in zip_longest(*rest.values()) for line in turn if line]
    return [*first, *warnings[10:], *todos[3:], *others[6:], *turns]


def _least_size(line: Line) -> int:
    """A lower bound of a line's length, which is cheaper than wording it."""
    subject = line.subject
    if isinstance(subject, Summary):
        return _REF_AND_DATE + len(one_line(subject.text + subject.why))
    return len(one_line(subject.entry.completed)) if isinstance(subject, Record) else 0


def _rows(contents: Contents, lines: list[Line], uncommitted: Sequence[str]) -> list[_Row]:
    refs = [line.subject.ref for line in lines if isinstance(line.subject, Summary)]
    here = {found.ref: found for found in contents.state.find(refs)}
    marks = ageing.marks(contents.state, list(here.values()), uncommitted)
    data = [contents.data(line.subject, here, marks) for line in lines]
    mixed = contents.overview or len({row.get("module") or "" for row in data} - {""}) > 1
    return [
        _Row(line, row, item_line(line.section, row, with_module=mixed))
        for line, row in zip(lines, data, strict=True)
    ]


def _fit_to_budget(
    limit: Budget,
    project: Project,
    frame: Data,
    plan_lines: list[str],
    rows: list[_Row],
    totals: Counter[str],
) -> Data:
    """Return the brief's data and text, with as many of the rows as the budget allows."""

    def data_of(shown: list[_Row]) -> Data:
        data: Data = frame | {name: [] for name in SECTIONS}
        lines = {"plans": plan_lines} if plan_lines else {}
        for row in sorted(shown, key=lambda row: row.line.position):
            data[row.line.section].append(row.data)
            lines.setdefault(row.line.section, []).append(row.text)
        data["left_out"] = dict(totals - Counter(row.line.section for row in shown))
        return data | {"text": lay_out(project.root, data, lines, terse=terse)}

    terse = any(size is not None and size < _ROOM_FOR_PROSE for size in limit)
    data = data_of(fit(rows, lambda shown: data_of(shown)["text"], limit))
    if not limit.allows(data["text"]):
        raise HandoverError(
            "the budget is too small for even an empty brief",
            hint=f"Give --budget {estimate_tokens(data['text'])} or more.",
        )
    return data
