"""Architecture decision records: where a repository keeps them, and the next one."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from datetime import date
from textwrap import shorten

from handover.files import decode
from handover.git.elsewhere import added_elsewhere
from handover.git.index import list_files
from handover.git.repo import literal
from handover.knowledge.marks import ADR_MARK, ProposedChange, as_markdown, statements_in
from handover.project import Project
from handover.render import one_line, render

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
    if any(_states(planned.get(path) or _read(project, path), change.text) for path in paths):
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


def _read(project: Project, path: str) -> str:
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
