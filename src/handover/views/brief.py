"""The brief: what is true now, for the next session, within a budget. Derived, never stored.

The start hook imports this, so nothing here may load typer, pydantic or dataclasses.
"""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import changes
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, count, estimate_tokens, printable, render
from handover.views import ageing, focus, markdown
from handover.views.branch import news_since
from handover.views.budget import Budget, fit, shortlist
from handover.views.contents import SECTIONS, TOP_TODOS, Contents, Line, by_importance
from handover.views.data import Data, origin_data, placed_item_data
from handover.views.places import Places
from handover.views.unmerged import Unmerged, read_unmerged

DEFAULT_BUDGET = 2000
_LEAST_OVERHEAD = 15
_LONGEST_COMMAND = 160


class Brief(NamedTuple):
    text: str
    data: Data
    empty: bool
    """Whether there are no entries at all."""


class _Branch(NamedTuple):
    """What this working tree has that the trunk lacks."""

    uncommitted: Sequence[str] = ()
    changed: Sequence[str] = ()
    records: Sequence[Record] = ()


def brief(
    project: Project,
    state: State,
    paths: Sequence[str] = (),
    *,
    task: str = "",
    budget: int | None = DEFAULT_BUDGET,
    max_bytes: int | None = None,
    commit: str | None = None,
) -> Brief:
    """The brief for paths, a task or the branch's changes; with `commit`, of that commit's state.

    The text has at most `budget` estimated tokens and `max_bytes` of UTF-8; None is no limit.
    """
    places = Places(project, commit)
    branch = _Branch() if commit else _branch(project, state)
    unmerged = Unmerged(state, {}) if commit else read_unmerged(project, state)
    chosen = _focus(places, unmerged, branch, paths, task.strip())
    contents = Contents(places, state, unmerged, chosen)
    sections = contents.sections(branch.records)
    totals = Counter({name: len(lines) for name, lines in sections.items()})
    if contents.overview and budget is not None:
        sections["backlog"] = _top_todos(sections["backlog"], chosen)

    limit = Budget(None if budget is None else budget * CHARACTERS_PER_TOKEN, max_bytes)
    lines = shortlist(by_importance(sections), _least_size, limit)
    here = [line.subject for line in lines if isinstance(line.subject, ItemState)]
    marks = ageing.marks(places, [i for i in here if not contents.waits_on(i)], branch.uncommitted)
    order = {id(line): n for section in sections.values() for n, line in enumerate(section)}
    rows = [_Row(line.section, order[id(line)], _data(line, contents, marks)) for line in lines]
    frame = {
        "source": chosen.source,
        "paths": chosen.paths,
        "task": task.strip(),
        "at": commit,
        "proposals": len(state.live("proposed", contents.records)),
        "command": _command(paths, task.strip(), commit),
    }
    text, data = _within(limit, project, frame, rows, totals)
    data |= {"budget": budget, "tokens": estimate_tokens(text), "text": text}
    return Brief(text, data, not unmerged.state.records)


def _branch(project: Project, state: State) -> _Branch:
    uncommitted = changes.uncommitted(project.repo)
    if not (base := project.fork_point):
        return _Branch(uncommitted, uncommitted)
    committed = (change.path for change in changes.between(project.repo, base, "HEAD"))
    changed = sorted({*uncommitted, *committed})
    return _Branch(uncommitted, changed, news_since(project, state, base, changed).records)


def _focus(
    places: Places, unmerged: Unmerged, branch: _Branch, paths: Sequence[str], task: str
) -> focus.Focus:
    state = unmerged.state
    if paths:
        return focus.on_paths(places, state, paths, task)
    return (
        (focus.on_task(places, state, task) if task else None)
        or focus.on_changes(places, state, branch.changed, branch.records)
        or focus.overview(state, branch.records, [state.by_id[id] for id in unmerged.branches])
    )


def _top_todos(lines: list[Line], chosen: focus.Focus) -> list[Line]:
    """All of an overview's own to-dos, and the first few of the modules'."""
    kept, others = [], 0
    for line in lines:
        assert isinstance(line.subject, ItemState)
        others += (foreign := line.subject.record.entry.id not in chosen.distances)
        if not foreign or others <= TOP_TODOS:
            kept.append(line)
    return kept


def _least_size(line: Line) -> int:
    subject = line.subject
    if isinstance(subject, ItemState):
        text = subject.item.text + subject.item.why
    else:
        text = subject.entry.completed if isinstance(subject, Record) else ""
    return _LEAST_OVERHEAD + len(text) - text.count("  ") * 2


class _Row(NamedTuple):
    section: str
    position: int
    data: Data


def _data(line: Line, contents: Contents, marks: dict[str, list[str]]) -> Data:
    subject = line.subject
    if isinstance(subject, Record):
        entry = subject.entry
        return {"id": entry.id, "completed": entry.completed, **origin_data(subject)}
    if not isinstance(subject, ItemState):
        return subject
    dispute = contents.rivals.get(subject.ref)
    return placed_item_data(subject) | {
        "module": contents.places.module(subject.record),
        "marks": marks.get(subject.ref, []),
        "unmerged": contents.waits_on(subject),
        "ended_unmerged": contents.ended_elsewhere(subject),
        "rivals": [d.ref for d in dispute.decisions if d.ref != subject.ref] if dispute else [],
    }


def _command(paths: Sequence[str], task: str, commit: str | None) -> str | None:
    """What shows everything; None if it is too long to be worth its place."""
    words = [f"./{path}" if path.startswith("-") else path for path in paths]
    words += [*(["--task", task] if task else []), *(["--at", commit[:12]] if commit else [])]
    command = shlex.join(["handover", "brief", *words, "--all"])
    return command if len(command) <= _LONGEST_COMMAND and command.isprintable() else None


def _within(
    limit: Budget, project: Project, frame: Data, rows: list[_Row], totals: Counter[str]
) -> tuple[str, Data]:
    def data_of(shown: list[_Row]) -> Data:
        sections: Data = {name: [] for name in SECTIONS}
        for row in sorted(shown, key=lambda row: row.position):
            sections[row.section].append(row.data)
        left_out = totals - Counter(row.section for row in shown)
        return frame | sections | {"left_out": dict(left_out)}

    def show(shown: list[_Row]) -> str:
        data = data_of(shown)
        omitted = [count(number, *SECTIONS[name]) for name, number in data["left_out"].items()]
        context = data | markdown.HELPERS | {"omitted": omitted, "terse": terse}
        return printable(render("brief.md.j2", project.root, **context)).removesuffix("\n") + "\n"

    terse = limit.characters is not None and limit.characters < 1000
    if not limit.allows(show([])):
        terse = True
    kept = fit(rows, show, limit)
    if not limit.allows(text := show(kept)):
        raise HandoverError(
            "the budget is too small for even an empty brief",
            hint=f"Give --budget {estimate_tokens(text)} or more.",
        )
    return text, data_of(kept)
