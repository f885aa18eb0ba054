"""The rule that entries which have landed on the trunk stay as they are."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from handover.findings import Finding
from handover.gate.delta import Delta
from handover.git import history
from handover.ledger.copies import conflict, extends, preserves
from handover.ledger.layout import PATHSPECS
from handover.ledger.quality import about
from handover.ledger.snapshot import Record, Snapshot
from handover.model import Entry
from handover.project import Project


def check_frozen(
    delta: Delta, lost: list[Record], tip: Snapshot, messages: Iterable[str]
) -> Iterator[Finding]:
    """Findings for frozen entries that the change `lost`, unless it only undid a commit.

    An entry may also come to equal the copy at the trunk's `tip`.
    """
    if not lost:
        return
    at_tip = tip.copies_of(record.entry for record in lost)
    undone = _before_reverted_commits(delta.project, messages)
    for old in lost:
        id = old.entry.id
        new = delta.new.get(id)
        if new is None:
            if id in at_tip and undone.get(id, old) is not None:
                yield _violation(old, "removed")
            continue
        allowed = [*at_tip.get(id, ()), *filter(None, [undone.get(id)])]
        restored = any(preserves(new.entry, copy.entry) for copy in allowed)
        if not restored and not _is_amendment_in_time(delta.project, new.entry, old.entry):
            yield _violation(new, "changed")


def check_arrivals(delta: Delta, landed: dict[str, list[Record]]) -> Iterator[Finding]:
    """Findings for entries that are new on a branch, though a squash has `landed` them already.

    The branch may hold an older copy, or one amended before the squash was known.
    """
    for record in delta.written:
        id, entry = record.entry.id, record.entry
        if id in delta.old or id not in landed:
            continue
        frozen = max(landed[id], key=lambda copy: copy.entry.rev)
        if entry.rev > frozen.entry.rev and not extends(entry, frozen.entry):
            yield _violation(record, "changed")
        elif entry.rev == frozen.entry.rev and not (
            preserves(entry, frozen.entry) or preserves(frozen.entry, entry)
        ):
            yield conflict(frozen, record)


def _violation(record: Record, what: str) -> Finding:
    id = record.entry.id
    return about(
        record,
        "entry-frozen",
        f"entry {id} is frozen, because it is on the trunk, and was {what}",
        f'Restore it. To correct it, write a follow-up: handover amend {id} --completed "…"\n'
        "To move it out of the way, use `handover archive`; to remove a secret, `handover redact`.",
    )


def _before_reverted_commits(project: Project, messages: Iterable[str]) -> dict[str, Record | None]:
    """By id, what the entries written by reverted commits were before; None for added ones."""
    earlier: dict[str, Record | None] = {}
    for name in (name for message in messages for name in history.reverted_commits(message)):
        if commit := project.repo.find_commit(name):
            parent = project.repo.find_commit(f"{commit}^")
            made = Delta(Snapshot.of_commit(project, parent), Snapshot.of_commit(project, commit))
            earlier |= {record.entry.id: made.old.get(record.entry.id) for record in made.written}
    return earlier


def _is_amendment_in_time(project: Project, new: Entry, old: Entry) -> bool:
    """Whether the entry was amended while that was still allowed."""
    if new.rev <= old.rev or not new.updated or not extends(new, old):
        return False
    trunk = project.trunk
    if trunk.remote or not project.on_trunk:
        # A stacked branch may amend an entry before the branch below it is squashed.
        landed = trunk.tips and history.first_landed(project.repo, trunk.tips[0], old.id, PATHSPECS)
        return isinstance(landed, int) and int(new.updated.timestamp()) <= landed
    # With no remote, a session that works on the trunk may go on amending its own entry.
    # Each amendment must come within a session's length of the one before.
    reach = timedelta(hours=project.config.session_hours) * (new.rev - old.rev)
    same_session = not old.session or old.session == new.session
    return same_session and new.updated - old.written <= reach
