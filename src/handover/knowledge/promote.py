"""Planning the changes to maps and ADRs."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from handover.errors import HandoverError, RefusedError
from handover.files import decode
from handover.knowledge import adr
from handover.knowledge.marks import ProposedChange, statements_in, with_fact
from handover.knowledge.proposal import ProposedFact
from handover.project import Project
from handover.render import one_line
from handover.secrets import find_secret


class FileChange(NamedTuple):
    path: str
    old: str | None
    """None for a new file."""
    new: str


def plan_promotions(project: Project, facts: Sequence[ProposedFact]) -> list[FileChange]:
    """The files as they will be with these facts. One that has them already is left out."""
    planned: dict[str, str] = {}
    for fact in facts:
        if change := fact.promotion:
            _vet(project, fact, change)
            if change.target == "adr":
                planned |= adr.new_record(project, change, planned)
            else:
                path = _real_path(project, change.path)
                text = planned.get(path) or _read(project, path) or ""
                planned[path] = with_fact(text, path, fact.statement, change.replaces)
    changes = (FileChange(path, _read(project, path), new) for path, new in planned.items())
    return [change for change in changes if change.new != change.old]


def outdated_lines(facts: Sequence[ProposedFact], changes: Sequence[FileChange]) -> list[str]:
    """A note for each replaced line that stays, as we change nothing outside our own section."""
    texts = {change.path: change.new for change in changes}
    return [
        f'{fact.destination} still says "{fact.replaces}", which {fact.id} replaces. Remove it.'
        for fact in facts
        if one_line(fact.replaces) in statements_in(texts.get(fact.destination, ""))
    ]


def _vet(project: Project, fact: ProposedFact, change: ProposedChange) -> None:
    if kind := find_secret(fact.statement):
        raise RefusedError(
            f"{fact.id}: its text holds a secret ({kind}); nothing was written",
            hint="Say where the secret is kept instead.",
        )
    if "\0" in change.path or os.path.isabs(change.path) or ".." in change.path.split("/"):
        hint = "Give the destination as a path from the repository's root."
        raise HandoverError(f"{fact.id}: {change.path!r} is outside the repository", hint=hint)
    file = project.inside(change.path)
    if change.target == "map" and not file.parent.is_dir():
        hint = "Redirect the fact with `handover review`, or edit its `destination`."
        raise HandoverError(f"{fact.id}: the folder of {change.path} does not exist", hint=hint)


def _real_path(project: Project, path: str) -> str:
    """`CLAUDE.md` is often a link to `AGENTS.md`, and both names must give one change."""
    return project.inside(path).resolve().relative_to(project.root).as_posix()


def _read(project: Project, path: str) -> str | None:
    file = project.inside(path)
    # A sparse checkout may hide a tracked file, which must not be started afresh.
    data = file.read_bytes() if file.exists() else project.repo.file_at("", path)
    if data and b"\0" in data:
        raise HandoverError(f"{path}:1: not UTF-8 text", hint="Save it as UTF-8.")
    return None if data is None else decode(data)
