"""The report as one self-contained HTML page. Charts are in percentages, to fit any screen."""

from base64 import b64encode
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from hashlib import sha256
from itertools import accumulate
from math import ceil
from pathlib import Path

from handover.errors import HandoverError
from handover.files import write_output
from handover.ledger.index.state import Index
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.model import fields_with
from handover.paths import name_of
from handover.project import Project
from handover.render import printable, render
from handover.views import chains
from handover.views.data import Data, age_in_days, current_item_data, entry_data
from handover.views.report.span import Span

_MOST_BARS = 45
_TICKS = 6
AGES = {90: "Over 3 months", 30: "1 to 3 months", 7: "1 week to 1 month", 0: "Under a week"}
"""By the least number of days, the backlog's groups."""
_COLOURS = 6


def write_html(project: Project, state: Index, span: Span | None, file: Path) -> None:
    """Write the page for a span, or for the whole ledger."""
    if file.suffix.lower() not in (".html", ".htm") and file.is_file() and file.stat().st_size:
        raise HandoverError(f"--html would overwrite {file}", hint="Name a file ending in .html.")
    records, title = (span.records, span.title) if span else (state.records, "the whole ledger")
    page = as_html(project, state, records, title).encode()
    write_output(file, page)


def as_html(project: Project, state: Index, records: Sequence[Record], title: str) -> str:
    """The page for some entries, newest first. It may run its own script and nothing else."""
    script = render("report.js.j2", project.root)
    context = _Page(project, state, records).context() | {
        "name": project.root.name,
        "title": title,
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "styles": render("report.css.j2", project.root),
    }
    return printable(render("report.html.j2", project.root, **context))


class _Page:
    """Collects the data that the page's template is given."""

    def __init__(self, project: Project, state: Index, records: Sequence[Record]) -> None:
        self.state, self.records = state, records
        self.ids = {record.entry.id for record in records}
        self.places = state.places
        self.places.follow(records)

    def context(self) -> Data:
        state, records = self.state, self.records
        agents = Counter(record.entry.agent for record in records).most_common()
        colours = {name: min(rank, _COLOURS) for rank, (name, _) in enumerate(agents)}
        axis = Axis([record.entry.time for record in records]) if records else None
        entries: list[Data] = [
            entry_data(state, record)
            | {
                "module": self.places.module(record),
                "colour": colours[record.entry.agent],
                "left": axis and axis.position(record.entry.time),
            }
            for record in records
        ]
        lanes: dict[str, list[Data]] = {}
        for entry in entries:
            lanes.setdefault(entry["module"], []).append(entry)
        todos = [todo for todo in state.items("backlog") if todo.status != "struck"]
        return {
            "entries": entries,
            "agents": [{"name": a, "entries": n, "colour": colours[a]} for a, n in agents],
            "lanes": [
                {"module": module, "label": label, "entries": lanes[module]}
                for module, label in _labels(sorted(lanes)).items()
            ],
            "ticks": axis.ticks() if axis else [],
            "chart": backlog_chart(axis, todos, self.ids) if axis else None,
            "decisions": self._decisions(),
            "ages": self._ages(),
            "warnings": [
                self._item(item)
                for record in records
                for field in fields_with("caution")
                for item in state.live(field, [record])
            ],
        }

    def _item(self, item: ItemState) -> Data:
        return current_item_data(self.places, item) | {
            "age_days": age_in_days(item.record.entry.time),
            "linked": item.record.entry.id in self.ids,
        }

    def _decisions(self) -> list[Data]:
        """The end of each chain, with all that went before it, newest first."""
        state = self.state
        disputed = chains.rival_refs(state)
        ends = [
            decision
            for decision in state.items("decisions", self.records)
            if decision.status != "struck"
            and not any(
                new.record.entry.id in self.ids for new in chains.successors(state, decision)
            )
        ]
        ends.sort(key=lambda decision: (decision.ref not in disputed, decision.status != "live"))
        return [
            self._item(decision)
            | {
                "rival": decision.ref in disputed,
                "earlier": list(map(self._item, chains.ancestors(state, decision))),
            }
            for decision in ends
        ]

    def _ages(self) -> list[Data]:
        groups: dict[int, list[Data]] = {least: [] for least in AGES}
        for todo in map(self._item, self.state.backlog(self.records[::-1])):
            groups[next(least for least in AGES if todo["age_days"] >= least)].append(todo)
        return [{"label": AGES[least], "todos": todos} for least, todos in groups.items() if todos]


def _labels(modules: list[str]) -> dict[str, str]:
    """Each module's last folder, unless another shares it."""
    names = {module: name_of(module) or "global" for module in modules}
    uses = Counter(names.values())
    return {module: name if uses[name] == 1 else module or name for module, name in names.items()}


class Axis:
    """Whole days, weeks or runs of weeks, from the first entry to the last."""

    def __init__(self, times: Sequence[datetime]) -> None:
        first, last = min(time.date() for time in times), max(time.date() for time in times)
        self.step = 1
        if (last - first).days >= _MOST_BARS:
            first -= timedelta(days=first.weekday())
            self.step = 7 * ((last - first).days // (7 * _MOST_BARS) + 1)
        self.days = [
            first + timedelta(days=n) for n in range(0, (last - first).days + 1, self.step)
        ]

    @property
    def unit(self) -> str:
        return {1: "day", 7: "week"}.get(self.step, f"{self.step // 7} weeks")

    def position(self, time: datetime) -> float:
        """Where a time lies on the axis, by the writer's own clock, as the entry shows it."""
        days = (time.date() - self.days[0]).days + (time.hour + time.minute / 60) / 24
        return round(100 * days / (self.step * len(self.days)), 2)

    def bar(self, time: datetime) -> int:
        return max(0, bisect_right(self.days, time.date()) - 1)

    def ticks(self) -> list[Data]:
        every = ceil(len(self.days) / _TICKS)
        return [
            {"label": self._label(day), "left": round(100 * n / len(self.days), 2)}
            for n, day in enumerate(self.days)
            if n % every == 0 and n / len(self.days) < 0.9
        ]

    def _label(self, day: date) -> str:
        return f"{day:%b %Y}" if self.step > 7 else f"{day:%b} {day.day}"


def backlog_chart(axis: Axis, todos: Sequence[ItemState], ids: set[str]) -> Data:
    """To-dos opened and closed by the entries with these ids, and how many of theirs stay open.

    A ticked checkbox has no date of its own, so it counts when its entry was last written.
    """
    opened, closed, own_closed = Counter[int](), Counter[int](), Counter[int]()
    for todo in todos:
        entry, own = todo.record.entry, todo.record.entry.id in ids
        if own:
            opened[axis.bar(entry.time)] += 1
        if todo.status != "live":
            ending = todo.ended_by[0].entry if todo.ended_by else entry
            bar = axis.bar(ending.time if todo.ended_by else entry.written)
            if own or ending.id in ids:
                closed[bar] += 1
            if own:
                own_closed[bar] += 1
    bars = range(len(axis.days))
    still_open = list(accumulate(opened[bar] - own_closed[bar] for bar in bars))
    return {
        "unit": axis.unit,
        "tallest": max([1, *opened.values(), *closed.values()]),
        "most_open": max(1, *still_open),
        "bars": [
            {
                "day": day.isoformat(),
                "opened": opened[n],
                "closed": closed[n],
                "open": still_open[n],
            }
            for n, day in enumerate(axis.days)
        ],
    }
