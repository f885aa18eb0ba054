"""What a branch has done since it left the trunk."""

from collections.abc import Iterable

from handover.ledger import layout
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.project import Project


def written_since(
    project: Project, state: State, base: str | None, changed: Iterable[str]
) -> list[Record]:
    """The entries that a commit lacks or has an older rev of, given the paths changed since.

    One that was only folded, archived or moved with its module is not among them.
    """
    if not (files := set(filter(layout.holds_entries, changed))):
        return []
    records = [record for record in state.records if record.path in files]
    before = Snapshot.of_commit(project, base)
    unchanged = {block.text.rstrip() for block in before.blocks(files)}
    records = [record for record in records if record.block.text.rstrip() not in unchanged]
    copies = before.copies_of(record.entry for record in records)
    return [
        record
        for record in records
        if all(old.entry.rev < record.entry.rev for old in copies.get(record.entry.id, []))
    ]
