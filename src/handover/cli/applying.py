"""Printing what `apply` did."""

from handover.cli.output import describe, show, tell
from handover.knowledge.apply import Applied
from handover.knowledge.store import shown_path
from handover.render import count


def show_applied(applied: Applied, dry_run: bool = False) -> None:
    """The diff for a dry run, and otherwise a line for each file."""
    written = applied.written
    if applied.verdicts.stored and applied.verdicts.accepted:
        tell(f"From {shown_path(applied.verdicts.stored.file)}:")
    if not applied.diff:
        rejected = f"Rejected {len(applied.verdicts.rejected)}. " * bool(applied.verdicts.rejected)
        show(f"{rejected}Nothing to write: whatever was accepted is in place.")
    elif dry_run:
        show(applied.diff)
    else:
        if written:
            show(f"Wrote {written.entry.id} to {written.path} ({written.reason}).")
        for change in applied.files:
            show(f"{'Created' if change.old is None else 'Updated'} {change.path}.")
    for note in applied.notes:
        tell(note)
    if written is None or dry_run:
        return
    if deferred := applied.verdicts.deferred:
        tell(f"{count(len(deferred), 'map or ADR change')} proposed, for `handover review`.")
    if not written.staged:
        tell(f"Git did not let us stage it. Before you commit, run: git add {written.path}")
    for finding in written.findings:
        tell(describe(finding))
