"""Storing what a source holds as entries, once however often it is imported."""

import os
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import history
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.ids import derived_id
from handover.ledger.importing.adr import is_adr, read_adrs
from handover.ledger.importing.dates import DateOrder
from handover.ledger.importing.found import Found, Reading, Shape, read_text
from handover.ledger.importing.logs import read_log
from handover.ledger.quality import first_secret, is_placeholder
from handover.ledger.state import State
from handover.ledger.store import editing, module_exists
from handover.model import LIST_FIELDS, Entry, Item
from handover.project import Project
from handover.secrets import redact
from handover.secrets.scrub import scrub_all

UNKNOWN_AGENT = "imported"
_MOST_PATHS = 20


class Adopted(NamedTuple):
    """One entry of the source, and where it is now."""

    entry: Entry
    source: str
    path: str
    new: bool


class Imported(NamedTuple):
    """What `import` did."""

    shape: Shape
    entries: list[Adopted]
    """Oldest first."""
    notices: list[str]

    def summary(self) -> dict[str, object]:
        """The outcome as plain data, for `--json`."""
        entries = [
            {
                "id": entry.id,
                "time": entry.time.isoformat(timespec="seconds"),
                "agent": entry.agent,
                "task": entry.task,
                "source": source,
                "path": path,
                "new": new,
                "open": [todo.text for todo in entry.backlog if not (todo.done or todo.struck)],
            }
            for entry, source, path, new in self.entries
        ]
        added = sum(adopted.new for adopted in self.entries)
        return {"shape": self.shape, "added": added, "entries": entries, "notices": self.notices}


def import_entries(
    project: Project,
    source: Path,
    *,
    module: str | None = None,
    order: DateOrder | None = None,
    dry_run: bool = False,
) -> Imported:
    """Import a log, a snapshot or ADRs. `module` picks the ledger; "" is the global one."""
    if module and (layout.is_managed(f"{module}/") or not module_exists(project, module)):
        message = f"{module} is not a folder with files in it"
        raise HandoverError(message, hint="Give a module's folder, or use --global.")
    if module is None:
        module = project.module_of(_inside(project, source))
    shape, found, notices = _read(source, order, module)
    entries = _scrubbed(_completed(project, found, module, notices))
    adopted = []
    with editing(project, dry_run=dry_run) as edit:
        state = State(*edit.snapshot.everything)
        for each, entry in zip(found, entries, strict=True):
            place = f"{_name(project, each.file)}:{each.line}"
            if record := state.by_id.get(entry.id):
                # In a ledger that imports itself, what is already an entry is not worth a word.
                if not each.entry.id or record.path != _inside(project, each.file):
                    adopted.append(Adopted(record.entry, place, record.path, new=False))
                continue
            if shape != "log" or each is found[-1] or entry.backlog:
                entry = _replacing_earlier_import(entry, state, shape)
            adopted.append(Adopted(entry, place, edit.put(entry), new=True))
        if not dry_run:
            edit.save()
    return Imported(shape, adopted, notices)


def _read(source: Path, order: DateOrder | None, module: str) -> Reading:
    if source.is_dir() or is_adr(source, text := read_text(source)):
        return read_adrs(source, order)
    header = layout.new_ledger_text(layout.ledger_of(module))
    if text.strip() == header.strip():
        return Reading("log", [], [])
    return read_log(source, text.replace(header, "\n" * header.count("\n"), 1), order)


def _completed(
    project: Project, found: list[Found], module: str, notices: list[str]
) -> list[Entry]:
    """The entries with all that an entry must have."""
    ledger = layout.ledger_of(module)
    seen: Counter[tuple[str, ...]] = Counter()
    entries = []
    for entry, file, line, time, identity in found:
        name = _name(project, file)
        if secret := first_secret(entry):
            notices.append(
                f"{file}:{line}: redacted a secret ({secret[1]}) that the file still has"
            )
        if entry.id:
            entries.append(entry._replace(ledger=ledger))
            continue
        if not time:
            notices.append(f"{file}: it gives no date, so it takes that of its last change")
        seen[identity] += 1
        said = entry.completed
        entries.append(
            entry._replace(
                id=derived_id(ledger, str(seen[identity]), *map(redact, identity)),
                time=_aware(time or _last_change(project, file)),
                zoned=not time or time.tzinfo is not None,
                agent=entry.agent or UNKNOWN_AGENT,
                task=entry.task or file.stem,
                scope=_existing(project, entry.scope, module) or (f"{module}/" if module else ".",),
                completed=f"Imported from {name}. {said}".strip() if is_placeholder(said) else said,
                notes=f"Imported from `{name}`, line {line}.\n\n{entry.notes}".strip(),
                session=f"import:{name}",
                ledger=ledger,
            )
        )
    return entries


def _replacing_earlier_import(entry: Entry, state: State, shape: Shape) -> Entry:
    """A changed snapshot or ADR replaces its old self; a log's newest to-dos replace the older."""
    if not entry.session.startswith("import:"):
        return entry
    earlier = [record for record in state.records if record.entry.session == entry.session]
    if shape == "log":
        return entry._replace(closes=tuple(Item(todo.ref) for todo in state.backlog(earlier)))
    ended = {link.text for record in earlier for link in record.entry.supersedes}
    standing = (record.entry.id for record in earlier if record.entry.id not in ended)
    return entry._replace(supersedes=tuple(map(Item, standing)))


def _scrubbed(entries: list[Entry]) -> list[Entry]:
    clean = scrub_all(text for entry in entries for _, text in entry.texts())
    return [_with_texts(entry, clean.__getitem__) for entry in entries]


def _with_texts(entry: Entry, change: Callable[[str], str]) -> Entry:
    for field in LIST_FIELDS:
        items = (i._replace(text=change(i.text), why=change(i.why)) for i in entry.items(field))
        entry = entry.with_items(field, tuple(items))
    return entry._replace(
        agent=change(entry.agent),
        task=change(entry.task),
        completed=change(entry.completed),
        notes=change(entry.notes),
        unknown=change(entry.unknown),
    )


def _inside(project: Project, file: Path) -> str:
    """The file's path in the repository, or "" if it is elsewhere."""
    full = file.resolve()
    return full.relative_to(project.root).as_posix() if full.is_relative_to(project.root) else ""


def _name(project: Project, file: Path) -> str:
    return _inside(project, file) or file.name


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.astimezone()


def _last_change(project: Project, file: Path) -> datetime:
    """By git if it can tell, because a checkout gives every file a new time."""
    path = _inside(project, file)
    if path and project.repo.head:
        for commit in history.commits(project.repo, "-1", "HEAD", "--", *literal([path])):
            return commit.time
    return datetime.fromtimestamp(int(file.stat().st_mtime))


def _existing(project: Project, paths: tuple[str, ...], module: str) -> tuple[str, ...]:
    """Those of the paths that name something in the repository, from its root or the module."""
    candidates = (Path(start, path) for path in paths for start in dict.fromkeys([module, ""]))
    inside = (_inside(project, project.root / path) for path in candidates)
    present = (path for path in inside if path and os.path.exists(project.root / path))
    scope = dict.fromkeys(project.relative(path, project.root) for path in present)
    return tuple(scope) if len(scope) <= _MOST_PATHS else ()
