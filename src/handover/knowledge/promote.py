"""Planning the changes that promote facts into maps and ADRs. Nothing is written here."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from textwrap import shorten

from handover import adr
from handover.errors import HandoverError, RefusedError
from handover.files import FileChange, decode
from handover.git.changes import list_files
from handover.git.history import added_elsewhere
from handover.git.repo import literal
from handover.knowledge.marks import as_markdown, statements_in, with_fact
from handover.knowledge.proposal import Fact
from handover.paths import name_of, parent
from handover.project import Project
from handover.render import one_line, render
from handover.secrets import find_secret

_REASON = re.compile(r"(?i),? because |[;:] |\. | [-\u2014] |, so |, since ")
_DECIDED = re.compile(r"(?i)^(?:(?:I|we)(?: have|['\u2019]ve)? )?(?:decided|chose) to (\w)")


def plan_promotions(project: Project, facts: Sequence[Fact]) -> dict[str, FileChange]:
    """Return the change to each file, by its path. It is empty if the facts are in place."""
    planned: dict[str, str] = {}
    for fact in facts:
        _check(project, fact)
        if fact.is_adr:
            planned |= new_adr(project, fact, planned)
        else:
            path = _real_path(project, fact.destination)
            text = planned.get(path) or _read(project, path) or ""
            planned[path] = with_fact(text, path, fact.statement, fact.replaces)
    return {path: project.change(path, _read(project, path), new) for path, new in planned.items()}


def outdated_lines(facts: Sequence[Fact], changes: Mapping[str, FileChange]) -> list[str]:
    """Return a note for each replaced line that stays because it is outside our section."""
    texts = {path: change.new or "" for path, change in changes.items()}
    return [
        f'{fact.destination} still says "{fact.replaces}", which {fact.id} replaces. Remove it.'
        for fact in facts
        if one_line(fact.replaces) in statements_in(texts.get(fact.destination, ""))
    ]


def find_adr_folder(project: Project) -> str:
    """Return the folder that adr-tools' `.adr-dir` names, else the one with the most records."""
    setting = project.root / ".adr-dir"
    if setting.is_file() and (named := decode(setting.read_bytes()).strip("\ufeff \r\n/")):
        return f"{named.removeprefix('./')}/"
    pathspecs = [f":(glob,icase)**/{name}/*" for name in adr.FOLDER_NAMES]
    records: Counter[str] = Counter()
    for file in list_files(project.repo, pathspecs, untracked=True):
        name = name_of(file.path)
        if name.lower().endswith((".md", ".rst", ".adoc", ".gitkeep")):
            records[f"{parent(file.path)}/"] += 1 if adr.number_of(name) else 0
    return max(sorted(records), key=records.__getitem__, default=adr.DEFAULT_FOLDER)


def new_adr(project: Project, fact: Fact, planned: Mapping[str, str]) -> dict[str, str]:
    """Return the next record's path and text, or those of one that states the decision.

    `planned` holds the files that are about to be written.
    """
    folder = fact.destination
    listed = list_files(project.repo, literal([folder]), untracked=True)
    paths = [*(file.path for file in listed), *(p for p in planned if p.startswith(folder))]
    for path in paths:
        record = planned.get(path) or _read_adr(project, path)
        if _states(record, fact.text):
            return {path: record}
    # Two branches that each take the next number would merge without complaint.
    number = adr.next_number(map(name_of, [*paths, *added_elsewhere(project.repo, folder)]))
    title = _title(fact.text)
    slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].strip("-") or "decision"
    text = render(
        "adr.md.j2",
        project.root,
        number=number.value,
        title=as_markdown(title),
        date=date.today().isoformat(),
        decision=as_markdown(fact.text),
        why=as_markdown(fact.why),
    )
    path = f"{folder}{number.prefix}{number.digits}-{slug}.md"
    return {path: f"{text.rstrip()}\n\n{adr.MARK}\n"}


def _read_adr(project: Project, path: str) -> str:
    file = project.root / path
    return decode(file.read_bytes()) if path.endswith(".md") and os.path.isfile(file) else ""


def _states(record: str, decision: str) -> bool:
    return adr.has_mark(record) and any(one_line(decision) in s for s in statements_in(record))


def _title(decision: str) -> str:
    claim = next((part for part in _REASON.split(decision) if len(part.split()) > 2), decision)
    claim = _DECIDED.sub(lambda lead: lead[1].upper(), claim)
    return shorten(claim, 80, placeholder="\u2026").rstrip(".")


def _check(project: Project, fact: Fact) -> None:
    """Refuse a secret, and a destination that cannot be written."""
    path = fact.destination
    if kind := find_secret(fact.statement):
        raise RefusedError(
            f"{fact.id}: its text holds a secret ({kind}); nothing was written",
            hint="Say where the secret is kept instead.",
        )
    if "\0" in path or os.path.isabs(path) or ".." in path.split("/"):
        hint = "Give the destination as a path from the repository's root."
        raise HandoverError(f"{fact.id}: {path!r} is outside the repository", hint=hint)
    file = project.inside(path)
    if not fact.is_adr and not file.parent.is_dir():
        hint = "Redirect the fact with `handover review`, or edit its `destination`."
        raise HandoverError(f"{fact.id}: the folder of {path} does not exist", hint=hint)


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
