"""Architecture decision records: where a repository keeps them, and the next one.

Planning the changes to maps and ADRs.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from textwrap import shorten
from typing import NamedTuple

from handover.errors import HandoverError, RefusedError
from handover.files import decode
from handover.git.changes import list_files
from handover.git.history import added_elsewhere
from handover.git.repo import literal
from handover.knowledge.marks import ADR_MARK, ProposedChange, as_markdown, statements_in, with_fact
from handover.knowledge.proposal import ProposedFact
from handover.project import Project
from handover.render import one_line, render
from handover.secrets import find_secret

DEFAULT_FOLDER = "docs/adr/"

_FOLDER_NAMES = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")
# A name that starts with a date is not numbered.
_NUMBERED = re.compile(r"(?i)((?:adr[-_]?)?)(?!\d{4}-\d\d-\d\d)(\d{1,5})[-_.]")
_REASON = re.compile(r"(?i),? because |[;:] |\. | [-\u2014] |, so |, since ")
_DECIDED = re.compile(r"(?i)^(?:(?:I|we)(?: have|['\u2019]ve)? )?(?:decided|chose) to (\w)")


def find_folder(project: Project) -> str:
    """The folder that adr-tools' `.adr-dir` names, else the one with the most records."""
    setting = project.root / ".adr-dir"
    if setting.is_file() and (named := decode(setting.read_bytes()).strip("\ufeff \r\n/")):
        return f"{named.removeprefix('./')}/"
    pathspecs = [f":(glob,icase)**/{name}/*" for name in _FOLDER_NAMES]
    records: Counter[str] = Counter()
    for file in list_files(project.repo, pathspecs, untracked=True):
        folder, _, name = file.path.rpartition("/")
        if name.lower().endswith((".md", ".rst", ".adoc", ".gitkeep")):
            records[f"{folder}/"] += bool(_NUMBERED.match(name))
    return max(sorted(records), key=records.__getitem__, default=DEFAULT_FOLDER)


def new_record(
    project: Project, change: ProposedChange, planned: Mapping[str, str]
) -> dict[str, str]:
    """The next record's path and text, or nothing if a record already states the decision.

    `planned` holds the files that are about to be written.
    """
    folder = change.path
    listed = list_files(project.repo, literal([folder]), untracked=True)
    paths = [*(file.path for file in listed), *(p for p in planned if p.startswith(folder))]
    if any(_states(planned.get(path) or _read_adr(project, path), change.text) for path in paths):
        return {}
    # Two branches that each take the next number would merge without complaint.
    prefix, number = _next_number([*paths, *added_elsewhere(project.repo, folder)])
    title = _title(change.text)
    slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].strip("-") or "decision"
    text = render(
        "adr.md.j2",
        project.root,
        number=int(number),
        title=as_markdown(title),
        date=date.today().isoformat(),
        decision=as_markdown(change.text),
        why=as_markdown(change.why),
    )
    return {f"{folder}{prefix}{number}-{slug}.md": f"{text.rstrip()}\n\n{ADR_MARK}\n"}


def _read_adr(project: Project, path: str) -> str:
    file = project.root / path
    return decode(file.read_bytes()) if path.endswith(".md") and os.path.isfile(file) else ""


def _states(record: str, decision: str) -> bool:
    return ADR_MARK in record and any(one_line(decision) in s for s in statements_in(record))


def _next_number(paths: list[str]) -> tuple[str, str]:
    """The prefix and the digits, in the style of the highest record so far."""
    names = filter(None, (_NUMBERED.match(path.rpartition("/")[2]) for path in paths))
    last = max(names, key=lambda name: int(name[2]), default=None)
    return (last[1], str(int(last[2]) + 1).zfill(len(last[2]))) if last else ("", "0001")


def _title(decision: str) -> str:
    claim = next((part for part in _REASON.split(decision) if len(part.split()) > 2), decision)
    claim = _DECIDED.sub(lambda lead: lead[1].upper(), claim)
    return shorten(claim, 80, placeholder="\u2026").rstrip(".")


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
                planned |= new_record(project, change, planned)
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
