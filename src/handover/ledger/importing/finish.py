"""Giving a found entry all that a stored one must have: id, time, scope, and no secrets."""

import os
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from handover.git import history
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.ids import derived_id
from handover.ledger.importing.found import Found
from handover.ledger.quality import first_secret, is_placeholder
from handover.model import Entry
from handover.project import Project
from handover.render import listing
from handover.secrets import redact
from handover.secrets.scrub import scrub_all

_UNKNOWN_AGENT = "imported"
_MOST_PATHS = 20


def finished(project: Project, found: list[Found], module: str) -> list[Entry]:
    """The entries, ready for the module's ledger."""
    ledger = layout.ledger_of(module)
    seen: Counter[tuple[str, ...]] = Counter()
    entries = []
    for each in found:
        entry = each.entry
        if not entry.id:
            seen[each.identity] += 1
            id = derived_id(ledger, str(seen[each.identity]), *map(redact, each.identity))
            entry = _filled(project, each, module)._replace(id=id)
        notes = f"{entry.notes}\n\n{entry.remarks}".strip()
        entries.append(entry._replace(ledger=ledger, notes=notes, remarks=""))
    return _scrubbed(entries)


def notices_about(found: list[Found]) -> Iterator[str]:
    """What `finished` changes or assumes that the user should know of."""
    for entry, file, line, *_ in found:
        if secret := first_secret(entry):
            yield f"{file}:{line}: redacted a secret ({secret[1]}) that the file still has"
    if undated := [str(each.file) for each in found if not each.time]:
        yield f"{listing(undated)}: no date given, so the entry takes that of the last change"


def _filled(project: Project, found: Found, module: str) -> Entry:
    entry, file, line, time, *_ = found
    name, said = name_of(project, file), entry.completed
    origin = path_in(project, file) or derived_id(str(file.resolve()))
    return entry._replace(
        time=_aware(time or _last_change(project, file)),
        zoned=not time or time.tzinfo is not None,
        agent=entry.agent or _UNKNOWN_AGENT,
        task=entry.task or file.stem,
        scope=_existing(project, entry.scope, module) or (f"{module}/" if module else ".",),
        completed=f"Imported from {name}. {said}".strip() if is_placeholder(said) else said,
        notes=f"Imported from `{name}`, line {line}.\n\n{entry.notes}".strip(),
        # A later import of the same file finds by this what it replaces.
        session=f"import:{origin}",
    )


def _scrubbed(entries: list[Entry]) -> list[Entry]:
    clean = scrub_all(text for entry in entries for _, text in entry.texts())
    return [entry.with_texts(clean.__getitem__) for entry in entries]


def path_in(project: Project, file: Path) -> str:
    """The file's path in the repository, or "" if it is elsewhere."""
    full = file.resolve()
    return full.relative_to(project.root).as_posix() if full.is_relative_to(project.root) else ""


def name_of(project: Project, file: Path) -> str:
    """What entries call the file. One from elsewhere does not give its folder away."""
    return path_in(project, file) or file.name


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.astimezone()


def _last_change(project: Project, file: Path) -> datetime:
    """By git if it can tell, because a checkout gives every file a new time."""
    path = path_in(project, file)
    if path and project.repo.head:
        for commit in history.commits(project.repo, "-1", "HEAD", "--", *literal([path])):
            return commit.time
    return datetime.fromtimestamp(int(file.stat().st_mtime))


def _existing(project: Project, paths: tuple[str, ...], module: str) -> tuple[str, ...]:
    """Those of the paths that name something in the repository, from its root or the module."""
    candidates = (Path(start, path) for path in paths for start in dict.fromkeys([module, ""]))
    inside = (path_in(project, project.root / path) for path in candidates)
    present = (path for path in inside if path and os.path.exists(project.root / path))
    scope = dict.fromkeys(project.relative(path, project.root) for path in present)
    return tuple(scope) if len(scope) <= _MOST_PATHS else ()
