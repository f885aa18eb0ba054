"""Looking things up: the log, the backlog, and one entry or item."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from handover.git.history import Commit
from handover.git.pickaxe import commits_writing
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.ledger.state import State
from handover.maps.chain import upwards
from handover.project import Project
from handover.views import ageing, chains
from handover.views.branch import heading_of
from handover.views.data import Data, current_item_data, entry_data, timestamp
from handover.views.dates import age_in_days
from handover.views.places import Places, plain


class Filter(NamedTuple):
    """Which entries to take. What is left empty takes all."""

    paths: Sequence[str] = ()
    agent: str = ""
    task: str = ""
    since: datetime | None = None
    until: datetime | None = None


def select(project: Project, state: State, wanted: Filter) -> list[Record]:
    """The entries that pass a filter, newest first."""
    records = [
        record
        for record in state.records
        if _mentions(record.entry.agent, wanted.agent)
        and _mentions(record.entry.task, wanted.task)
        and (not wanted.since or record.entry.time >= wanted.since)
        and (not wanted.until or record.entry.time <= wanted.until)
    ]
    return Places(project).within(records, wanted.paths) if wanted.paths else records


def backlog(project: Project, state: State, paths: Sequence[str] = ()) -> list[Data]:
    """The open to-dos, ranked, each with its age."""
    places = Places(project)
    todos = state.backlog(places.within(state.records, paths) if paths else None)
    return [
        current_item_data(places, todo) | {"age_days": age_in_days(todo.record.entry.time)}
        for todo in todos
    ]


def show(project: Project, state: State, ref: str) -> Data:
    """An entry, or an item with what it replaced and what replaced it; and their commits."""
    record = state.record(ref)
    shown: Data = {"item": None, "entry": entry_data(state, record)}
    if "." in ref:
        item, places = state.item(ref), Places(project)
        as_data = partial(current_item_data, places)
        marks = ageing.marks(places, [item]) if item.status == "live" else {}
        shown["item"] = as_data(item) | {
            "marks": marks.get(item.ref, []),
            "rivals": chains.rival_refs(state).get(item.ref, []),
            "replaces": list(map(as_data, chains.ancestors(state, item))),
            "replaced_by": list(map(as_data, chains.descendants(state, item))),
            "endings": [entry_data(state, ending) for ending in item.ended_by],
        }
    commits = [
        {"id": c.id, "time": timestamp(c.time), "author": c.author, "subject": c.subject}
        for c in commits_of(project, record)
    ]
    return shown | {"commits": commits}


def commits_of(project: Project, record: Record) -> list[Commit]:
    """The commits that brought an entry or amended it, oldest first."""
    entry = record.entry
    heading = heading_of(record.block)[:200]
    pattern = re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", heading).replace("\0", ".")
    if f"id={entry.id}" in record.block.text:
        pattern = f"handover v[0-9]+ id={entry.id} "
    # The entry may have come in a pending file, or in the ledger of a module since renamed.
    folders = {folder for path in entry.scope for folder in upwards(plain(path))}
    files = literal({record.path, record.ledger, *map(layout.ledger_of, folders)})
    pending = [f"{layout.PENDING}*{part}*" for part in (entry.id, f"{entry.time:%Y-%m-%d}")]
    search = partial(commits_writing, project.repo, pattern, files + pending)
    # All of history is slow to search, and is needed only when a clock or a typed date was wrong.
    return search(entry.time - timedelta(days=1)) or search()


def _mentions(text: str, part: str) -> bool:
    """Whatever the case. Task 11 is not task 118."""
    pattern = re.escape(part := part.strip().casefold())
    before, after = r"(?<!\d)" * part[:1].isdigit(), r"(?!\d)" * part[-1:].isdigit()
    return not part or bool(re.search(before + pattern + after, text.casefold()))
