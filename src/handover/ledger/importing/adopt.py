"""Storing what a source holds as entries, once however often it is imported."""

from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.ledger import layout
from handover.ledger.importing.adr import is_adr, read_adrs
from handover.ledger.importing.dates import DateOrder
from handover.ledger.importing.finish import finished, name_of, notices_about, path_in
from handover.ledger.importing.found import Reading, Shape, read_text
from handover.ledger.importing.logs import read_log
from handover.ledger.state import State
from handover.ledger.store import editing, module_exists
from handover.model import Entry, Item
from handover.project import Project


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
        module = project.module_of(path_in(project, source))
    shape, found, notices = _read(source, order, module)
    entries = finished(project, found, module)
    adopted = []
    with editing(project, dry_run=dry_run) as edit:
        state = State(*edit.snapshot.everything)
        for each, entry in zip(found, entries, strict=True):
            place = f"{name_of(project, each.file)}:{each.line}"
            if record := state.by_id.get(entry.id):
                # In a ledger that imports itself, what is already an entry is not worth a word.
                if not each.entry.id or record.path != path_in(project, each.file):
                    adopted.append(Adopted(record.entry, place, record.path, new=False))
                continue
            if each.latest:
                entry = _replacing_earlier_import(entry, state, shape)
            adopted.append(Adopted(entry, place, edit.put(entry), new=True))
        if not dry_run:
            edit.save()
    return Imported(shape, adopted, [*notices, *notices_about(found)])


def _read(source: Path, order: DateOrder | None, module: str) -> Reading:
    if source.is_dir() or is_adr(source, text := read_text(source)):
        return read_adrs(source, order)
    header = layout.new_ledger_text(layout.ledger_of(module))
    if text.strip() == header.strip():
        return Reading("log", [], [])
    return read_log(source, text.replace(header, "\n" * header.count("\n"), 1), order)


def _replacing_earlier_import(entry: Entry, state: State, shape: Shape) -> Entry:
    """A changed snapshot or ADR replaces its old self; a log's newest to-dos replace the older."""
    earlier = [record for record in state.records if record.entry.session == entry.session]
    if shape == "log":
        return entry._replace(closes=tuple(Item(todo.ref) for todo in state.backlog(earlier)))
    ended = {link.text for record in earlier for link in record.entry.supersedes}
    standing = (record.entry.id for record in earlier if record.entry.id not in ended)
    return entry._replace(supersedes=tuple(map(Item, standing)))
