"""Builds the brief: collects all that it could say, ranks the lines, and fits them to a budget.

The start hook imports this, so nothing here may load typer, pydantic, Jinja or dataclasses.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import changes, walk
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.maps.chain import MAP_NAMES, chain_among
from handover.model import KINDS, PRIORITIES, Field
from handover.paths import join, upwards
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, one_line
from handover.views import ageing, chains
from handover.views.branch import Unmerged, news_since, read_unmerged
from handover.views.brief import focus
from handover.views.brief.focus import Focus
from handover.views.brief.text import SECTIONS, command_for, item_line, lay_out
from handover.views.budget import Budget, fit, shortlist
from handover.views.data import Data, account_data, current_item_data, timestamp
from handover.views.places import Distance, Places

TOP_TODOS = 10
"""How many of the modules' to-dos an overview lists."""
_VALIDATIONS = 3
_SHARED_ACROSS_BRANCHES: tuple[Field, ...] = ("warnings", "decisions")
DEFAULT_BUDGET = 2000
_REF_AND_DATE = 25
_ROOM_FOR_PROSE = 1000


class Brief(NamedTuple):
    text: str
    data: Data


class Line(NamedTuple):
    """One thing that the brief could say."""

    section: str
    position: int
    subject: ItemState | Record | Data
    urgent: bool
    """An urgent line is kept before every other line."""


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
    branch = _Branch() if commit else _read_branch(places, state, asked)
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
        "command": command_for(paths, task.strip(), commit),
    }
    data = _fit_to_budget(limit, project, frame, rows, totals)
    data |= {"budget": budget, "tokens": estimate_tokens(data["text"])}
    return Brief(data["text"], data)


def _read_branch(places: Places, state: State, asked: focus.Focus | None) -> _Branch:
    project, uncommitted = places.project, _uncommitted(places, state, asked)
    if not (base := project.fork_point):
        return _Branch(uncommitted, uncommitted)
    committed = (change.path for change in changes.between(project.repo, base, "HEAD"))
    changed = sorted({*uncommitted, *committed})
    return _Branch(uncommitted, changed, news_since(project, state, base, changed).records)


def _uncommitted(places: Places, state: State, asked: focus.Focus | None) -> list[str]:
    """List uncommitted files, only where they matter if that is known: large trees are slow."""
    if not asked:
        return changes.uncommitted(places.project.repo)
    records = [record for record in state.records if record.entry.id in asked.distances]
    scopes = places.ever(list({path for record in records for path in places.scope(record)}))
    files = {layout.PENDING if record.pending else record.path for record in records}
    return walk.uncommitted_under(places.project.repo, {*scopes, *files}) if records else []


class Contents:
    """All that a brief could say about its focus, section by section."""

    def __init__(self, places: Places, state: State, unmerged: Unmerged, focus: Focus) -> None:
        self.places, self.state, self.unmerged, self.focus = places, state, unmerged, focus
        self.overview = focus.source == "overview"
        self._ranks = {ref: rank for rank, ref in enumerate(focus.matches)}
        wanted = {*focus.distances, *(ref.partition(".")[0] for ref in focus.matches)}
        self.records = [record for record in state.records if record.entry.id in wanted]
        self._unmerged_records = [
            record
            for record in (unmerged.state.records if unmerged.branches else ())
            if record.entry.id in unmerged.branches and record.entry.id in wanted
        ]
        self.rivals = {
            decision.ref: dispute
            for dispute in chains.rivals(unmerged.state)
            if self.overview or any(d.record.entry.id in wanted for d in dispute.decisions)
            for decision in dispute.decisions
        }
        """By the ref of each decision in it."""

    def sections(self, own: Sequence[Record]) -> dict[str, list[Line]]:
        """Each section's lines, best first."""
        in_flight = [record for record in own if record.entry.id in self.focus.distances]
        todos = self._live("backlog") + (self._other_todos if self.overview else [])
        todos.sort(key=lambda todo: PRIORITIES.index(todo.item.priority))
        subjects: dict[str, Sequence[ItemState | Record | Data]] = {
            "backlog": [todo for todo in todos if not self._ended_elsewhere(todo)],
            "closed_unmerged": [todo for todo in todos if self._ended_elsewhere(todo)],
            "decisions": self._decisions(),
            "in_flight": in_flight,
            "latest": [record for record in self._latest() if record not in in_flight],
            "validation": self._validation(),
            "modules": self._modules() if self.overview else [],
            "maps": [{"path": path} for path in self._maps()],
        }
        for field in KINDS:
            if field in SECTIONS and field not in subjects:
                subjects[field] = self._live(field)
        return {
            name: [
                Line(name, position, subject, self._is_urgent(subject))
                for position, subject in enumerate(subjects[name])
            ]
            for name in SECTIONS
        }

    def top_todos(self, lines: list[Line]) -> list[Line]:
        """All of an overview's own to-dos, and the first few of the modules'."""
        others = {todo.ref for todo in self._other_todos}
        theirs = [n for n, line in enumerate(lines) if getattr(line.subject, "ref", "") in others]
        dropped = set(theirs[TOP_TODOS:])
        return [line for position, line in enumerate(lines) if position not in dropped]

    def data(self, line: Line, marks: dict[str, list[str]]) -> Data:
        """A line as plain data."""
        subject = line.subject
        if isinstance(subject, Record):
            return account_data(self.places, subject)
        if not isinstance(subject, ItemState):
            return subject
        rivals = self.rivals[subject.ref].decisions if subject.ref in self.rivals else []
        return current_item_data(self.places, subject) | {
            "marks": marks.get(subject.ref, []),
            "unmerged": self.unmerged_branch(subject),
            "ended_unmerged": self._ended_elsewhere(subject),
            "rivals": [rival.ref for rival in rivals if rival.ref != subject.ref],
        }

    def unmerged_branch(self, found: ItemState) -> str | None:
        """The branch or worktree that has an item which this tree lacks."""
        id = found.record.entry.id
        if id not in self.unmerged.branches:
            return None
        ours = self.state.by_id.get(id)
        known = ours and found.ref in dict(ours.entry.numbered(found.field))
        return None if known else self.unmerged.branches[id]

    def _ended_elsewhere(self, found: ItemState) -> Data | None:
        """How unmerged work closed or superseded an item that is still live here, if it did."""
        merged, branches = self.unmerged
        if not branches:
            return None
        record = merged.by_id[found.record.entry.id]
        for there in merged.items(found.field, [record]):
            if there.ref == found.ref and there.status != "live":
                ending = there.ended_by[-1] if there.ended_by else record
                id = ending.entry.id
                return {"status": there.status, "by": id, "branch": branches.get(id, "")}
        return None

    def _live(self, field: Field) -> list[ItemState]:
        found = self.state.live(field, self.records)
        if field in _SHARED_ACROSS_BRANCHES:
            found = [
                *filter(
                    self.unmerged_branch, self.unmerged.state.live(field, self._unmerged_records)
                ),
                *found,
            ]
        near = self.focus.distances
        found = [item for item in found if item.record.entry.id in near or item.ref in self._ranks]
        return sorted(found, key=self._relevance)

    def _relevance(self, found: ItemState) -> tuple[int, Distance]:
        """Sorts the best match of the task's words first, and then the nearest."""
        return self._ranks.get(found.ref, len(self._ranks)), self._distance(found)

    def _distance(self, found: ItemState) -> Distance:
        return self.focus.distances.get(found.record.entry.id, Distance.MODULE)

    def _is_urgent(self, subject: ItemState | Record | Data) -> bool:
        if not isinstance(subject, ItemState):
            return False
        if subject.ref in self.rivals or subject.ref in self.focus.matches[:3]:
            return True
        important = subject.field == "warnings" or subject.item.priority == "high"
        return important and self._distance(subject) < Distance.EVERYWHERE

    @cached_property
    def _all_todos(self) -> list[ItemState]:
        return self._all_live("backlog")

    @cached_property
    def _other_todos(self) -> list[ItemState]:
        return [t for t in self._all_todos if t.record.entry.id not in self.focus.distances]

    def _all_live(self, field: Field) -> list[ItemState]:
        return self.state.live(field, (r for r in self.state.records if getattr(r.entry, field)))

    def _decisions(self) -> list[ItemState]:
        disputed = {d.ref: d for dispute in self.rivals.values() for d in dispute.decisions}
        return [*disputed.values(), *(d for d in self._live("decisions") if d.ref not in disputed)]

    def _latest(self) -> list[Record]:
        if self.overview:
            return self.state.records[:1]
        distances = self.focus.distances
        return sorted(self.records, key=lambda r: distances.get(r.entry.id, Distance.MODULE))[:1]

    def _validation(self) -> list[ItemState]:
        """The latest few distinct validations."""
        newest: dict[str, ItemState] = {}
        records = (record for record in self.records if record.entry.id in self.focus.distances)
        for run in self.state.items("validation", records):
            if len(newest) < _VALIDATIONS and run.status == "live":
                newest.setdefault(run.item.text, run)
        return list(newest.values())

    def _modules(self) -> list[Data]:
        """Each module with its counts of live items, the most recently worked in first."""
        modules: dict[str, str] = {}
        newest: dict[str, Record] = {}
        for record in self.state.records:
            if record.ledger not in modules:
                modules[record.ledger] = self.places.module(record)
                newest.setdefault(modules[record.ledger], record)
        live = {
            "backlog": self._all_todos,
            **{field: self._all_live(field) for field in _SHARED_ACROSS_BRANCHES},
        }
        counts = Counter((modules[i.record.ledger], f) for f in live for i in live[f])
        return [
            {
                "module": module,
                "time": timestamp(record.entry.time),
                "task": record.entry.task,
                **{field: counts[module, field] for field in live},
            }
            for module, record in newest.items()
            if module and self.places.now([module])
        ]

    def _maps(self) -> list[str]:
        asked = self.focus.paths
        paths = [".", *(asked if self.focus.source == "changes" else self.places.ever(asked))]
        folders = {folder for path in paths for folder in upwards(path)}
        names = (join(folder, name) for folder in folders for name in MAP_NAMES)
        present = self.places.existing(names)
        maps = [file for path in paths for file in chain_among(lambda f: f in present, path)]
        return sorted(dict.fromkeys(maps), key=lambda file: file.count("/"))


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
    if isinstance(subject, ItemState):
        return _REF_AND_DATE + len(one_line(subject.item.text + subject.item.why))
    return len(one_line(subject.entry.completed)) if isinstance(subject, Record) else 0


def _rows(contents: Contents, lines: list[Line], uncommitted: Sequence[str]) -> list[_Row]:
    items = [line.subject for line in lines if isinstance(line.subject, ItemState)]
    here = [item for item in items if not contents.unmerged_branch(item)]
    marks = ageing.marks(contents.places, here, uncommitted)
    data = [contents.data(line, marks) for line in lines]
    mixed = contents.overview or len({row.get("module") or "" for row in data} - {""}) > 1
    return [
        _Row(line, row, item_line(line.section, row, with_module=mixed))
        for line, row in zip(lines, data, strict=True)
    ]


def _fit_to_budget(
    limit: Budget, project: Project, frame: Data, rows: list[_Row], totals: Counter[str]
) -> Data:
    """Return the brief's data and text, with as many of the rows as the budget allows."""

    def data_of(shown: list[_Row]) -> Data:
        data: Data = frame | {name: [] for name in SECTIONS}
        lines: dict[str, list[str]] = {}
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
