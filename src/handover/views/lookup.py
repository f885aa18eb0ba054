"""Looks up the log, the backlog, or an entry, item or commit, and lays it out for a terminal."""

import os
import re
import textwrap
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git.history import Commit, commits_writing, pattern_for, with_ids
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.index.nearby import open_todos, within
from handover.ledger.index.state import Index
from handover.ledger.places import scope_path
from handover.ledger.snapshot import Record
from handover.output import STYLES
from handover.paths import upwards
from handover.project import Project
from handover.render import one_line, printable, render
from handover.views import ageing, chains
from handover.views.accounts import Accounts, commit_data
from handover.views.conflicts import possible_conflicts
from handover.views.data import Data, age_in_days, current_item_data, entry_data, timestamp

_NARROWEST = 30


class Filter(NamedTuple):
    """Which entries to take. What is left empty takes all."""

    paths: Sequence[str] = ()
    agent: str = ""
    task: str = ""
    since: datetime | None = None
    until: datetime | None = None


def select(state: Index, wanted: Filter) -> list[Record]:
    """The entries that pass a filter, newest first."""
    records = state.records_of(within(state, wanted.paths).ids()) if wanted.paths else state.records
    return [
        record
        for record in records
        if _mentions(record.entry.agent, wanted.agent)
        and _mentions(record.entry.task, wanted.task)
        and (not wanted.since or record.entry.time >= wanted.since)
        and (not wanted.until or record.entry.time <= wanted.until)
    ]


def backlog(state: Index, paths: Sequence[str] = ()) -> list[Data]:
    """The open to-dos, ranked, each with its age."""
    ranked = open_todos(state, within(state, paths) if paths else None)
    places, todos = state.places, state.find(todo.ref for todo in ranked)
    marks = ageing.marks_by_code(state, (todo.ref for todo in todos))
    return [
        current_item_data(places, todo)
        | {"age_days": age_in_days(todo.record.entry.time), "marks": marks.get(todo.ref, [])}
        for todo in todos
    ]


def show(project: Project, state: Index, ref: str) -> Data:
    """An entry or an item with its commits; or, if the ref names neither, a commit."""
    try:
        record = state.record(ref)
    except HandoverError as error:
        if commit := "\0" not in ref and project.repo.find_commit(ref.strip()):
            return _show_commit(state, commit)
        error.hint += " No commit has that name either."
        raise
    return _show_entry(project, state, record, ref)


def _show_commit(state: Index, id: str) -> Data:
    [commit] = with_ids(state.project.repo, [id])
    finder = Accounts(state, [commit])
    accounts = finder.of_commit(commit)
    shown = commit_data(commit, accounts) | {"cut_off": finder.is_cut_off(commit)}
    entries = [entry_data(state, account.record) for account in accounts]
    return {"item": None, "entry": None, "commit": shown, "commits": [shown], "entries": entries}


def _show_entry(project: Project, state: Index, record: Record, ref: str) -> Data:
    """An entry, or an item with what it replaced and what replaced it."""
    shown: Data = {"item": None, "entry": entry_data(state, record)}
    if "." in ref:
        item = state.item(ref)
        marks = ageing.marks(state, [item]) if item.status == "live" else {}
        conflicts = possible_conflicts(state, entries=[record.entry.id])
        shown["item"] = current_item_data(state.places, item) | {
            "marks": marks.get(item.ref, []),
            "rivals": chains.rival_refs(state).get(item.ref, []),
            "conflicts": [conflict._asdict() for conflict in conflicts.get(item.ref, [])],
            "replaces": chains.as_data(state, item, chains.ancestors),
            "replaced_by": chains.as_data(state, item, chains.descendants),
            "endings": [entry_data(state, ending) for ending in item.ended_by],
        }
    commits = [
        {"id": c.id, "time": timestamp(c.time), "author": c.author, "subject": c.subject}
        for c in commits_of(project, record)
    ]
    return shown | {"commits": commits}


def commits_of(project: Project, record: Record) -> list[Commit]:
    """The commits that added an entry or amended it, oldest first."""
    entry = record.entry
    pattern = pattern_for(record.block.heading)
    if f"id={entry.id}" in record.block.text:
        pattern = f"handover v[0-9]+ id={entry.id} "
    # The entry may have come in a pending file, or in the ledger of a module since renamed.
    folders = {folder for path in entry.scope for folder in upwards(scope_path(path))}
    files = literal({record.path, record.ledger, *map(layout.ledger_of, folders)})
    pending = [f"{layout.PENDING}*{part}*" for part in (entry.id, f"{entry.time:%Y-%m-%d}")]
    search = partial(commits_writing, project.repo, pattern, files + pending)
    # All of history is slow to search, and is needed only when a clock or a typed date was wrong.
    return search(entry.time - timedelta(days=1)) or search()


def _mentions(text: str, part: str) -> bool:
    """Whether the text holds the part, in any case. A number must be whole: 11 is not in 118."""
    part = part.strip().casefold()
    before = r"(?<!\d)" if part[:1].isdigit() else ""
    after = r"(?!\d)" if part[-1:].isdigit() else ""
    return bool(re.search(before + re.escape(part) + after, text.casefold()))


def page(
    project: Project, name: str, data: Data, *, colour: bool = False, width: int | None = None
) -> str:
    """The text of a command that looks something up. Only its own colours reach the terminal."""
    # No entry can guess this, so it can stand for an escape until all real ones are gone.
    escape = f"[{os.urandom(8).hex()}]"

    def style(text: object, *names: str) -> str:
        codes = ";".join(str(STYLES[name]) for name in names)
        return f"{escape}{codes}m{text}{escape}0m" if colour and codes else str(text)

    def wrap(text: str, indent: int) -> str:
        """Indent every line after the first, so that an item's text cannot fake a row."""
        lines = [one_line(line) for line in text.splitlines() if line.strip()]
        if width:
            room = max(_NARROWEST, width - indent)
            wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)
            lines = [part for line in lines for part in wrapper.wrap(line)]
        return f"\n{' ' * indent}".join(lines)

    text = render(f"{name}.txt.j2", project.root, **data, style=style, wrap=wrap)
    return printable(text).replace(escape, "\x1b[")
