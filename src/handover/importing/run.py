"""Runs `import`: reads a source, completes its entries, and stores each of them once."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import history
from handover.git.repo import literal
from handover.importing.adr import is_adr, read_adrs
from handover.importing.dates import DateOrder
from handover.importing.logs import read_log
from handover.importing.source import Found, Line, Reading, Shape, read_text
from handover.importing.waiting import SESSION_PREFIX
from handover.ledger import layout
from handover.ledger.ids import derived_id
from handover.ledger.snapshot import Record
from handover.ledger.state import State
from handover.ledger.store import editing, require_module
from handover.ledger.validate import first_secret, is_placeholder
from handover.model import Entry, Item
from handover.output import with_progress, working
from handover.project import Project
from handover.render import listing
from handover.secrets import blank_out, redact, secret_spans
from handover.secrets.scrub import scrub_all

_UNKNOWN_AGENT = "imported"
_MOST_PATHS = 20


class ImportedEntry(NamedTuple):
    """One entry of the source, and where it is now."""

    entry: Entry
    source: str
    path: str
    new: bool


class Imported(NamedTuple):
    """What `import` did."""

    shape: Shape
    entries: list[ImportedEntry]
    """Oldest first."""
    notices: list[str]
    split: Line | None = None
    """The first of the lines at which a log was split."""
    unplaced: tuple[str, ...] = ()
    """The labels that fit no field, the most frequent first. Their text is in the notes."""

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
        added = sum(imported.new for imported in self.entries)
        split = self.split and {"line": self.split.number, "text": self.split.raw}
        return {
            "shape": self.shape,
            "added": added,
            "entries": entries,
            "notices": self.notices,
            "split": split,
            "unplaced": list(self.unplaced),
        }


@working("Importing")
def import_entries(
    project: Project,
    source: Path,
    *,
    module: str | None = None,
    order: DateOrder | None = None,
    split: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """Import a log, a snapshot or ADRs. `module` picks the ledger; "" is the global one."""
    if module is None:
        module = project.module_of(_path_in(project, source))
    else:
        require_module(project, module)
    reading = _read(source, order, module, _pattern(split))
    shape, found = reading.shape, reading.found
    entries = _completed(project, found, module)
    imported = []
    with editing(project, dry_run=dry_run) as edit:
        state = State(*edit.snapshot.everything)
        earlier = _imported_under_other_ids(state, entries) if shape == "log" else []
        for each, entry in zip(found, entries, strict=True):
            place = f"{_name_of(project, each.file)}:{each.line}"
            if record := state.by_id.get(entry.id) or _take_same(entry, earlier):
                # In a ledger that imports itself, what is already an entry is not listed.
                if not each.entry.id or record.path != _path_in(project, each.file):
                    imported.append(ImportedEntry(record.entry, place, record.path, new=False))
                continue
            if each.latest:
                entry = _replacing_earlier_import(entry, state, shape)
            imported.append(ImportedEntry(entry, place, edit.put(entry), new=True))
        edit.save()
    notices = [*reading.notices, *_notices_about(found)]
    unplaced = tuple(redact(label) for label, _ in Counter(reading.unplaced).most_common())
    first = reading.split and reading.split._replace(text="", raw=redact(reading.split.raw.strip()))
    return Imported(shape, imported, notices, first, unplaced)


def _pattern(typed: str | None) -> re.Pattern[str] | None:
    hint = "Give a regular expression for the first line of an entry, such as '^Session [0-9]'."
    if typed == "":
        raise HandoverError("--split is empty", hint=hint)
    try:
        return None if typed is None else re.compile(typed)
    except re.error as error:
        raise HandoverError(f"--split {typed!r}: {error}", hint=hint) from None


def _imported_under_other_ids(state: State, entries: list[Entry]) -> list[Record]:
    """Return what earlier imports of these files stored, where no entry has the same id."""
    ids, origins = {entry.id for entry in entries}, {entry.session for entry in entries} - {""}
    return [r for r in state.records if r.entry.session in origins and r.entry.id not in ids]


def _take_same(entry: Entry, earlier: list[Record]) -> Record | None:
    """Remove and return the record that is this entry, though it was stored under another id.

    An id comes from the heading and the Completed text, and a release that knew fewer labels may
    have chosen other words of the entry as its Completed.
    """
    words = _words(f"{entry.task} {entry.completed}")
    for record in earlier:
        is_same_time = abs(record.entry.time - entry.time) < timedelta(seconds=1)
        if is_same_time and words <= _words(" ".join(text for _, text in record.entry.texts())):
            earlier.remove(record)
            return record
    return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _read(
    source: Path, order: DateOrder | None, module: str, split: re.Pattern[str] | None
) -> Reading:
    if source.is_dir():
        if split:
            raise HandoverError(f"--split is for one file, and {source} is a folder")
        return read_adrs(source, order)
    text = read_text(source)
    if not split and is_adr(source, text):
        return read_adrs(source, order)
    header = layout.new_ledger_text(layout.ledger_of(module))
    if text.strip() == header.strip():
        return Reading("log", [], [])
    return read_log(source, text.replace(header, "\n" * header.count("\n"), 1), order, split)


def _replacing_earlier_import(entry: Entry, state: State, shape: Shape) -> Entry:
    """Supersede the earlier import of a snapshot or an ADR, or close a log's older to-dos."""
    earlier = [record for record in state.records if record.entry.session == entry.session]
    if shape == "log":
        return entry._replace(closes=tuple(Item(todo.ref) for todo in state.backlog(earlier)))
    ended = {link.text for record in earlier for link in record.entry.supersedes}
    standing = (record.entry.id for record in earlier if record.entry.id not in ended)
    return entry._replace(supersedes=tuple(map(Item, standing)))


def _completed(project: Project, found: list[Found], module: str) -> list[Entry]:
    """Give the entries all that a stored one needs: an id, a time, a scope and no secrets."""
    ledger = layout.ledger_of(module)
    seen: Counter[tuple[str, ...]] = Counter()
    changed = {file: _last_change(project, file) for file in _undated_files(found)}
    entries = []
    for position, each in enumerate(with_progress(found, "Importing entries")):
        entry = each.entry
        if not entry.id:
            seen[each.identity] += 1
            # Samples are blanked too, since the ids of earlier imports were derived that way.
            identity = [blank_out(text, secret_spans(text)) for text in each.identity]
            id = derived_id(ledger, str(seen[each.identity]), *identity)
            # The milliseconds keep undated entries in their order.
            time = each.time or changed[each.file] + timedelta(milliseconds=position)
            entry = _filled(project, each, module)._replace(id=id, time=_aware(time))
        notes = f"{entry.notes}\n\n{entry.remarks}".strip()
        entries.append(entry._replace(ledger=ledger, notes=notes, remarks=""))
    return _scrubbed(entries)


def _filled(project: Project, found: Found, module: str) -> Entry:
    entry, file, line, time, *_ = found
    name, said = _name_of(project, file), entry.completed
    origin = _path_in(project, file) or derived_id(str(file.resolve()))
    return entry._replace(
        zoned=not time or time.tzinfo is not None,
        agent=entry.agent or _UNKNOWN_AGENT,
        task=entry.task or file.stem,
        scope=_existing(project, entry.scope, module) or (f"{module}/" if module else ".",),
        completed=f"Imported from {name}. {said}".strip() if is_placeholder(said) else said,
        notes=f"Imported from `{name}`, line {line}.\n\n{entry.notes}".strip(),
        # A later import of the same file finds by this what it replaces.
        session=SESSION_PREFIX + origin,
    )


def _scrubbed(entries: list[Entry]) -> list[Entry]:
    clean = scrub_all((text for entry in entries for _, text in entry.texts()), only_sure=True)
    return [entry.with_texts(clean.__getitem__) for entry in entries]


def _notices_about(found: list[Found]) -> Iterator[str]:
    """Say what was redacted, and which times were assumed."""
    for entry, file, line, *_ in found:
        if secret := first_secret(entry):
            yield f"{file}:{line}: redacted a secret ({secret[1]}) that the file still has"
    if undated := list(map(str, _undated_files(found))):
        yield f"{listing(undated)}: no date given, so that of the file's last change is used"


def _undated_files(found: list[Found]) -> list[Path]:
    return list(dict.fromkeys(each.file for each in found if not each.time))


def _path_in(project: Project, file: Path) -> str:
    """The file's path in the repository, or "" if it is elsewhere."""
    full = file.resolve()
    return full.relative_to(project.root).as_posix() if full.is_relative_to(project.root) else ""


def _name_of(project: Project, file: Path) -> str:
    """What entries call the file. For one outside the repository, its folder is left out."""
    return _path_in(project, file) or file.name


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.astimezone()


def _last_change(project: Project, file: Path) -> datetime:
    """When the file last changed; by git if possible, as a checkout renews file times."""
    path = _path_in(project, file)
    if path and project.repo.head:
        for commit in history.commits(project.repo, "HEAD", pathspecs=literal([path]), most=1):
            return commit.time
    return datetime.fromtimestamp(int(file.stat().st_mtime))


def _existing(project: Project, paths: tuple[str, ...], module: str) -> tuple[str, ...]:
    """Those of the paths that name something in the repository, from its root or the module."""
    candidates = (Path(start, path) for path in paths for start in dict.fromkeys([module, ""]))
    inside = (_path_in(project, project.root / path) for path in candidates)
    present = (path for path in inside if path and os.path.exists(project.root / path))
    scope = dict.fromkeys(project.relative(path, project.root) for path in present)
    return tuple(scope) if len(scope) <= _MOST_PATHS else ()
