"""Moving entries out of a long ledger, or out of a module that is about to be deleted."""

from datetime import date

from handover.errors import HandoverError
from handover.ledger import layout
from handover.ledger.fold import Move
from handover.ledger.format import restamp
from handover.ledger.parse import parse_entry
from handover.ledger.snapshot import Record
from handover.ledger.store import editing
from handover.project import Project


def archive(
    project: Project,
    *,
    before: date | None = None,
    module: str | None = None,
    dry_run: bool = False,
) -> list[Move]:
    """Archive the entries that are older than a date, in a module, or both."""
    if before is None and module is None:
        raise HandoverError("nothing to archive", hint="Give --before DATE or --module PATH.")

    def chosen(record: Record) -> bool:
        in_module = module is None or f"{record.module}/".startswith(f"{module}/")
        old = before is None or record.entry.time.date() < before
        return in_module and old and not record.pending and not record.archived

    with editing(project, dry_run=dry_run) as edit:
        records = list(filter(chosen, edit.snapshot.everything.records))
        if module and not records and not (project.root / module).is_dir():
            raise HandoverError(f"{module} is not a folder", hint="Give a module's folder.")
        moves = [Move(r.entry.id, r.path, layout.archive_of(r.ledger)) for r in records]
        for record, move in zip(records, moves, strict=True):
            entry = record.entry._replace(ledger=record.ledger)
            _, fields, remarks, footer = parse_entry(record.block.text)
            edit.append(move.target, restamp(fields + remarks, entry))
            edit.replace(record.block, footer.strip())
        if not dry_run:
            edit.save()
    return moves
