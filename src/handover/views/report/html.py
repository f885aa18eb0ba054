"""The report as one self-contained HTML page."""

from base64 import b64encode
from collections import Counter
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from handover.errors import HandoverError
from handover.files import write_output
from handover.ledger.ids import refs_in
from handover.ledger.index.nearby import Nearby, within
from handover.ledger.index.state import Index
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.model import LINK_FIELDS, fields_with
from handover.paths import name_of, split_place
from handover.project import Project
from handover.render import printable, render
from handover.views import chains
from handover.views.data import Data, age_in_days, current_item_data, entry_data, timestamp
from handover.views.report.charts import Axis, backlog_chart
from handover.views.report.span import Span
from handover.views.verify import Checked, conflicts_data, verify

AGES = {90: "Over 3 months", 30: "1 to 3 months", 7: "1 week to 1 month", 0: "Under a week"}
"""By the least number of days, the backlog's groups."""
_COLOURS = 6
_GLOBAL = "/"
"""What the module filter calls the global ledger. No folder has this name."""


def write_html(project: Project, state: Index, span: Span | None, file: Path) -> None:
    """Write the page for a span, or for the whole ledger."""
    if file.suffix.lower() not in (".html", ".htm") and file.is_file() and file.stat().st_size:
        raise HandoverError(f"--html would overwrite {file}", hint="Name a file ending in .html.")
    write_output(file, as_html(project, state, span).encode())


def as_html(project: Project, state: Index, span: Span | None) -> str:
    """Return the page, which may run its own script and nothing else."""
    script = render("report.js.j2", project.root)
    now = datetime.now().astimezone()
    context = _Page(state, span).context() | {
        "name": project.root.name,
        "title": span.title if span else "the whole ledger",
        "made": timestamp(now),
        "week_ago": f"{now - timedelta(days=7):%Y-%m-%d}",
        "head": project.repo.head,
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "styles": render("report.css.j2", project.root),
    }
    return printable(render("report.html.j2", project.root, **context))


class _Page:
    """Collects the data that the page's template is given."""

    def __init__(self, state: Index, span: Span | None) -> None:
        self.state, self.span, self.places = state, span, state.places
        self.records = span.records if span else state.records
        self.ids = {record.entry.id for record in self.records}
        self.places.follow(self.records)
        # This also works out the places of items that have none yet, which all the rest uses.
        self.doubtful = {checked.item.ref: checked for checked in verify(state)}

    def context(self) -> Data:
        state, records = self.state, self.records
        agents = Counter(record.entry.agent for record in records).most_common()
        colours = {name: min(rank, _COLOURS) for rank, (name, _) in enumerate(agents)}
        axis = Axis([record.entry.time for record in records]) if records else None
        entries: list[Data] = [
            self._entry(record)
            | {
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
            "ids": dict.fromkeys(self.ids, True),
            "left_out": len(state.by_id) - len(records),
            "problems": state.problems,
            "agents": [{"name": a, "entries": n, "colour": colours[a]} for a, n in agents],
            "modules": self._modules,
            "lanes": [
                {"module": module, "label": label, "entries": lanes[module]}
                for module, label in _labels(sorted(lanes)).items()
            ],
            "ticks": axis.ticks() if axis else [],
            "chart": backlog_chart(axis, todos, self.ids) if axis else None,
            "needs_a_look": self._needs_a_look(),
            "proposals": self._proposals(),
            "decisions": self._decisions(),
            "ages": self._ages(),
            "warnings": [
                self._item(item)
                for record in records
                for field in fields_with("caution")
                for item in state.live(field, [record])
            ],
        }

    def _entry(self, record: Record) -> Data:
        module = self.places.module(record)
        links = [
            {"field": field, "ref": ref, "why": link.why, "text": self._text_of(ref)}
            for field in LINK_FIELDS
            for link in record.entry.items(field)
            for ref in refs_in(link)
        ]
        id = record.entry.id
        near = [name for name, (_, ids) in self._near.items() if id in ids]
        return entry_data(self.state, record) | {
            "module": module,
            "modules": near if module else [_GLOBAL, *near],
            "other_modules": sorted(self._modules_in_scope(record) - {module}),
            "links": links,
        }

    def _text_of(self, ref: str) -> str:
        """Return an item's text, or "" for a whole entry or a mistyped ref."""
        return next((found.item.text for found in self.state.find([ref])), "")

    def _item(self, item: ItemState) -> Data:
        record = item.record
        near = [name for name, (nearby, _) in self._near.items() if nearby.has(item.ref)]
        return current_item_data(self.places, item) | {
            "age_days": age_in_days(record.entry.time),
            "linked": record.entry.id in self.ids,
            "modules": near if record.module else [_GLOBAL, *near],
            "state": self.doubtful[item.ref].state if item.ref in self.doubtful else "",
        }

    @cached_property
    def _modules(self) -> list[str]:
        """Those that hold an entry, or that a scope or an item names."""
        found = set()
        for record in self.records:
            found |= {self.places.module(record), *self._modules_in_scope(record)}
            for field in fields_with("caution", "knowledge", "work"):
                places = (p for item in record.entry.items(field) for p in item.about)
                paths = self.places.now([split_place(place)[0] for place in places])
                found.update(map(self.state.project.module_of, paths))
        return sorted(found - {""})

    def _modules_in_scope(self, record: Record) -> set[str]:
        paths = self.places.now(self.places.scope(record))
        return set(map(self.state.project.module_of, paths)) - {""}

    @cached_property
    def _near(self) -> dict[str, tuple[Nearby, set[str]]]:
        """By module, what `backlog PATH` takes to be about it, and the ids that `log PATH` does."""
        found = {module: within(self.state, [module]) for module in self._modules}
        return {module: (nearby, nearby.ids()) for module, nearby in found.items()}

    def _needs_a_look(self) -> list[Data]:
        """What `verify` lists, of the page's own items and of those that its commits changed."""
        commits = {commit.id for commit in self.span.commits} if self.span else set()

        def belongs(checked: Checked) -> bool:
            return checked.item.record.entry.id in self.ids or bool(commits & {*checked.commits})

        found = [
            self._item(checked.item) | {"reason": checked.reason}
            for checked in self.doubtful.values()
            if belongs(checked)
        ]
        for conflict in conflicts_data(self.state):
            pair = self.state.find(item["ref"] for item in conflict["items"])
            if any(item.record.entry.id in self.ids for item in pair):
                found += [self._in_conflict(item, conflict) for item in pair]
        return found

    def _in_conflict(self, item: ItemState, conflict: Data) -> Data:
        other = next(each["ref"] for each in conflict["items"] if each["ref"] != item.ref)
        reason = f"{other} is also about `{conflict['place']}`, and neither author saw the other's"
        return self._item(item) | {"state": "possibly in conflict", "reason": reason}

    def _proposals(self) -> list[Data]:
        """Those that wait come first."""
        items = self.state.items("proposed", self.records)
        found = [self._item(item) | {"outcome": _outcome_of(item)} for item in items]
        return sorted(found, key=lambda proposal: proposal["status"] != "live")

    def _decisions(self) -> list[Data]:
        """The end of each chain, with all that certainly went before it, newest first."""
        state = self.state
        disputed = chains.rival_refs(state)
        ends = [
            decision
            for decision in state.items("decisions", self.records)
            if decision.status != "struck"
            and not any(
                new.record.entry.id in self.ids
                for new in chains.successors(state, decision, guess=False)
            )
        ]
        ends.sort(key=lambda decision: (decision.ref not in disputed, decision.status != "live"))
        return [
            self._item(decision)
            | {
                "rival": decision.ref in disputed,
                "earlier": list(map(self._item, chains.ancestors(state, decision, guess=False))),
            }
            for decision in ends
        ]

    def _ages(self) -> list[Data]:
        groups: dict[int, list[Data]] = {least: [] for least in AGES}
        for todo in map(self._item, self.state.backlog(self.records[::-1])):
            groups[next(least for least in AGES if todo["age_days"] >= least)].append(todo)
        return [{"label": AGES[least], "todos": todos} for least, todos in groups.items() if todos]


def _outcome_of(proposal: ItemState) -> str:
    """`apply` gives its verdict as the reason for closing a proposal."""
    links = (link for record in proposal.ended_by for link in record.entry.closes)
    for link in links:
        verdict = link.why.lower().partition(" ")[0].strip(".,:")
        if proposal.ref in refs_in(link) and verdict in ("accepted", "rejected"):
            return verdict
    return "waiting" if proposal.status == "live" else proposal.status


def _labels(modules: list[str]) -> dict[str, str]:
    """Each module's last folder, unless another shares it."""
    names = {module: name_of(module) or "global" for module in modules}
    uses = Counter(names.values())
    return {module: name if uses[name] == 1 else module or name for module, name in names.items()}
