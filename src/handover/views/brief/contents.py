"""All that a brief could say, section by section.

Items are ranked by their summaries, and only those that may be shown are loaded.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from handover.ledger.index.nearby import Distance, Near
from handover.ledger.index.state import Index, Summary
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState
from handover.maps.chain import MAP_NAMES, chain_among
from handover.model import KINDS, PRIORITIES, Field
from handover.paths import join, upwards
from handover.views import chains
from handover.views.branch import Unmerged
from handover.views.brief.focus import Focus
from handover.views.brief.text import SECTIONS, shown_because
from handover.views.conflicts import possible_conflicts
from handover.views.data import Data, account_data, current_item_data, timestamp

TOP_TODOS = 10
"""How many of the modules' to-dos an overview lists."""
_VALIDATIONS = 3
_URGENT_CONFLICTS = 6
_SHARED_ACROSS_BRANCHES: tuple[Field, ...] = ("warnings", "decisions")
_COUNTED_BY_MODULE: tuple[Field, ...] = ("backlog", "warnings", "decisions")
_UNPLACED = Near(Distance.MODULE)
"""Where an item ranks that fits the task's words, or that an overview takes from a module."""

Subject = Summary | Record | Data


class Line(NamedTuple):
    """One thing that the brief could say."""

    section: str
    position: int
    subject: Subject
    urgent: bool
    """An urgent line is kept before every other line."""


class Contents:
    def __init__(self, state: Index, unmerged: Unmerged, focus: Focus) -> None:
        self.state, self.places, self.unmerged, self.focus = state, state.places, unmerged, focus
        self.overview = focus.source == "overview"
        self._ranks = {ref: rank for rank, ref in enumerate(focus.matches)}
        self._ids = focus.nearby.ids().union(ref.partition(".")[0] for ref in focus.matches)
        self._near: dict[str, Near] = {}
        """By ref, for the items in focus."""
        self._live: defaultdict[Field, list[Summary]] = defaultdict(list)
        ours = state.summaries(None if self.overview else self._ids)
        for item in [*self._only_unmerged(), *ours]:
            if near := focus.nearby.of(item):
                self._near[item.ref] = near
            if near or self.overview or item.ref in self._ranks:
                self._live[item.field].append(item)
        self.rivals = {
            decision.ref: dispute
            for dispute in chains.rivals(unmerged.state)
            if self.overview or any(d.record.entry.id in self._ids for d in dispute.decisions)
            for decision in dispute.decisions
        }
        """By the ref of each decision in it."""
        self.conflicts = possible_conflicts(state, unmerged, None if self.overview else self._ids)
        self._contested = {*self.rivals, *list(self.conflicts)[:_URGENT_CONFLICTS]}

    @property
    def proposals(self) -> int:
        return len(self._live["proposed"])

    def sections(
        self, own: Sequence[Record], *, with_modules: bool, whole: bool
    ) -> dict[str, list[Line]]:
        """Each section's lines, best first. Only a `whole` brief has every validation."""
        in_flight = [record for record in own if record.entry.id in self._ids]
        todos = sorted(self._ranked("backlog"), key=lambda todo: PRIORITIES.index(todo.priority))
        ended = {todo.ref for todo in todos if self.unmerged.ending_of(todo.ref)}
        subjects: dict[str, Sequence[Subject]] = {
            "backlog": [todo for todo in todos if todo.ref not in ended],
            "closed_unmerged": [todo for todo in todos if todo.ref in ended],
            "decisions": self._decisions(),
            "in_flight": in_flight,
            "latest": [record for record in self._latest() if record not in in_flight],
            "validation": self.validations(whole=whole),
            "modules": self._modules() if self.overview and with_modules else [],
            "maps": [{"path": path} for path in self._maps()],
        }
        for field in KINDS:
            if field in SECTIONS and field not in subjects:
                subjects[field] = self._ranked(field)
        return {
            name: [
                Line(name, position, subject, self._is_urgent(subject))
                for position, subject in enumerate(subjects[name])
            ]
            for name in SECTIONS
        }

    def without_the_modules_items(self, lines: list[Line]) -> list[Line]:
        """Of what an overview has beyond its focus, keep only the first few to-dos."""
        kept, todos = [], 0
        for line in lines:
            item = line.subject
            if (
                not isinstance(item, Summary)
                or item.ref in self._near
                or item.ref in self._contested
            ):
                kept.append(line)
            elif item.field == "backlog" and todos < TOP_TODOS:
                kept.append(line)
                todos += 1
        return kept

    def validations(self, *, whole: bool) -> list[Summary]:
        """The latest few distinct validations, or all. Of one entry's, failures go first."""
        if whole:
            return self._live["validation"]
        near = [run for run in self._live["validation"] if run.ref in self._near]
        chosen: dict[str, Summary] = {}
        for _, runs in groupby(near, key=lambda run: run.entry):
            failures_last = sorted(runs, key=lambda run: "`: failed" in run.text)
            for run in reversed(failures_last):
                if len(chosen) < _VALIDATIONS:
                    chosen.setdefault(run.text, run)
        return [run for run in near if chosen.get(run.text) is run]

    def data(
        self, subject: Subject, here: dict[str, ItemState], marks: dict[str, list[str]]
    ) -> Data:
        """A line as plain data, given the loaded items of this tree."""
        if isinstance(subject, Record):
            return account_data(self.places, subject)
        if not isinstance(subject, Summary):
            return subject
        ref = subject.ref
        found = here.get(ref) or self.unmerged.state.item(ref)
        rivals = self.rivals[ref].decisions if ref in self.rivals else []
        near = self._near.get(ref) if self.focus.source == "paths" else None
        return current_item_data(self.places, found) | {
            "marks": marks.get(ref, []),
            "unmerged": None if ref in here else self.unmerged.branches.get(subject.entry),
            "ended_unmerged": self.unmerged.ending_of(ref),
            "rivals": [rival.ref for rival in rivals if rival.ref != ref],
            "conflicts": [conflict._asdict() for conflict in self.conflicts.get(ref, [])],
            "shown_because": shown_because(near, found.about, self.focus.paths) if near else "",
        }

    def _only_unmerged(self) -> list[Summary]:
        """The warnings and decisions of other branches that this tree lacks."""
        theirs = self.unmerged.entries.summaries(self._ids) if self.unmerged.entries else []
        theirs = [item for item in theirs if item.field in _SHARED_ACROSS_BRANCHES]
        ours = {found.ref for found in self.state.find(item.ref for item in theirs)}
        return [i for i in theirs if i.ref not in ours and not self.unmerged.ending_of(i.ref)]

    def _ranked(self, field: Field) -> list[Summary]:
        return sorted(self._live[field], key=self._relevance)

    def _relevance(self, item: Summary) -> tuple[int, bool, Distance, bool]:
        """Sorts the best match of the task's words first, and then the nearest."""
        distance, by_entry, _ = self._near.get(item.ref, _UNPLACED)
        rank = self._ranks.get(item.ref, len(self._ranks))
        return rank, item.ref not in self._near, distance, by_entry

    def _is_urgent(self, subject: Subject) -> bool:
        if not isinstance(subject, Summary):
            return False
        if subject.ref in self._contested or subject.ref in self.focus.matches[:3]:
            return True
        important = subject.field == "warnings" or subject.priority == "high"
        return important and self._near.get(subject.ref, _UNPLACED).distance < Distance.EVERYWHERE

    def _decisions(self) -> list[Summary]:
        disputed = {d.ref: d for dispute in self.rivals.values() for d in dispute.decisions}
        others = [item for item in self._ranked("decisions") if item.ref not in disputed]
        others.sort(key=lambda item: item.ref not in self._contested)
        return [*map(Summary.of, disputed.values()), *others]

    def _latest(self) -> list[Record]:
        """The newest of the nearest entries."""
        if self.overview:
            return self.state.records_of(self.state.newest_ids(limit=1))
        by_distance: defaultdict[Distance, list[str]] = defaultdict(list)
        for id in self._ids:
            by_distance[self.focus.nearby.entries.get(id, _UNPLACED).distance].append(id)
        for distance in sorted(by_distance):
            if newest := self.state.newest_ids(by_distance[distance], limit=1):
                return self.state.records_of(newest)
        return []

    def _modules(self) -> list[Data]:
        """Each module with its counts of live items, the most recently worked in first."""
        newest: dict[str, Record] = {}
        for record in self.state.newest_of_each_ledger():
            newest.setdefault(self.places.module(record), record)
        modules = {ledger: self.places.module_of(ledger) for ledger in self.state.ledgers}
        counts = Counter(
            (modules.get(item.ledger), field)
            for field in _COUNTED_BY_MODULE
            for item in self._live[field]
        )
        return [
            {
                "module": module,
                "time": timestamp(record.entry.time),
                "task": record.entry.task,
                **{field: counts[module, field] for field in _COUNTED_BY_MODULE},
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
