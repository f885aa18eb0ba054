"""The brief: what is true now, for the next session, within a budget. Derived, never stored.

The start hook imports this, so nothing here may load typer, pydantic, Jinja or dataclasses.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import changes, walk
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, one_line
from handover.views import ageing
from handover.views.branch import news_since
from handover.views.briefing import focus, wording
from handover.views.briefing.contents import Contents, Line, by_importance
from handover.views.briefing.unmerged import Unmerged, read_unmerged
from handover.views.budget import Budget, fit, shortlist
from handover.views.data import Data
from handover.views.places import Places

DEFAULT_BUDGET = 2000
_REF_AND_DATE = 25
_ROOM_FOR_PROSE = 1000


class Brief(NamedTuple):
    text: str
    data: Data
    empty: bool
    """Whether there are no entries at all."""


class _Row(NamedTuple):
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
    unmerged = Unmerged(state, {}) if commit else read_unmerged(project, state)
    asked = focus.asked_for(places, unmerged.state, paths, task.strip())
    branch = _Branch() if commit else _branch(places, state, asked)
    chosen = (
        asked
        or focus.on_changes(places, unmerged.state, branch.changed, branch.records)
        or focus.overview(unmerged, branch.records)
    )
    contents = Contents(places, state, unmerged, chosen)
    sections = contents.sections(branch.records)
    totals = Counter({name: len(lines) for name, lines in sections.items()})
    if contents.overview and budget is not None:
        sections["backlog"] = contents.top_todos(sections["backlog"])

    limit = Budget(None if budget is None else budget * CHARACTERS_PER_TOKEN, max_bytes)
    lines = shortlist(by_importance(sections), _least_size, limit)
    rows = _rows(contents, lines, branch.uncommitted)
    frame = {
        "source": chosen.source,
        "paths": chosen.paths,
        "task": task.strip(),
        "at": commit,
        "proposals": len(state.live("proposed", contents.records)),
        "command": wording.command_for(paths, task.strip(), commit),
    }
    data = _within(limit, project, frame, rows, totals)
    data |= {"budget": budget, "tokens": estimate_tokens(data["text"])}
    return Brief(data["text"], data, not unmerged.state.records)


def _branch(places: Places, state: State, asked: focus.Focus | None) -> _Branch:
    project, uncommitted = places.project, _uncommitted(places, state, asked)
    if not (base := project.fork_point):
        return _Branch(uncommitted, uncommitted)
    committed = (change.path for change in changes.between(project.repo, base, "HEAD"))
    changed = sorted({*uncommitted, *committed})
    return _Branch(uncommitted, changed, news_since(project, state, base, changed).records)


def _uncommitted(places: Places, state: State, asked: focus.Focus | None) -> list[str]:
    """Only where it can matter, when that is known: a large tree is slow to check."""
    if not asked:
        return changes.uncommitted(places.project.repo)
    records = [record for record in state.records if record.entry.id in asked.distances]
    scopes = places.ever(list({path for record in records for path in places.scope(record)}))
    files = {layout.PENDING if record.pending else record.path for record in records}
    return walk.uncommitted_under(places.project.repo, {*scopes, *files}) if records else []


def _least_size(line: Line) -> int:
    subject = line.subject
    if isinstance(subject, ItemState):
        return _REF_AND_DATE + len(one_line(subject.item.text + subject.item.why))
    return len(one_line(subject.entry.completed)) if isinstance(subject, Record) else 0


def _rows(contents: Contents, lines: list[Line], uncommitted: Sequence[str]) -> list[_Row]:
    items = [line.subject for line in lines if isinstance(line.subject, ItemState)]
    here = [item for item in items if not contents.waits_on(item)]
    marks = ageing.marks(contents.places, here, uncommitted)
    data = [contents.data(line, marks) for line in lines]
    mixed = contents.overview or len({row.get("module") or "" for row in data} - {""}) > 1
    return [
        _Row(line, row, wording.line(line.section, row, with_module=mixed))
        for line, row in zip(lines, data, strict=True)
    ]


def _within(
    limit: Budget, project: Project, frame: Data, rows: list[_Row], totals: Counter[str]
) -> Data:
    def data_of(shown: list[_Row]) -> Data:
        data: Data = frame | {name: [] for name in wording.SECTIONS}
        lines: dict[str, list[str]] = {}
        for row in sorted(shown, key=lambda row: row.line.position):
            data[row.line.section].append(row.data)
            lines.setdefault(row.line.section, []).append(row.text)
        data["left_out"] = dict(totals - Counter(row.line.section for row in shown))
        return data | {"text": wording.lay_out(project.root, data, lines, terse=terse)}

    terse = any(size is not None and size < _ROOM_FOR_PROSE for size in limit)
    data = data_of(fit(rows, lambda shown: data_of(shown)["text"], limit))
    if not limit.allows(data["text"]):
        raise HandoverError(
            "the budget is too small for even an empty brief",
            hint=f"Give --budget {estimate_tokens(data['text'])} or more.",
        )
    return data
