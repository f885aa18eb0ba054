"""What a change did to the entries, and whether it left alone those that are frozen.

An entry is frozen once it has landed, that is, once it is on the trunk.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property

from handover.findings import Finding
from handover.git import history
from handover.ledger import validate
from handover.ledger.copies import better_copy, conflict, extends, one_copy_each, preserves
from handover.ledger.layout import PATHSPECS
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.validate import about, check_files
from handover.model import Entry
from handover.project import Project


class Delta:
    """Only entries whose text differs between the two snapshots are parsed and compared."""

    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        self.before, self.after = before, after
        self.project = after.project
        arrived, self._unreadable = after.not_in(before)
        touched = [record.entry for record in (*arrived, *before.not_in(after).records)]
        self.old, _ = _best_copies(before.copies_of(touched))
        """The touched entries as they were, by id."""
        self.new, self._conflicts = _best_copies(after.copies_of(touched))
        """The touched entries as they are now, by id."""
        self._follow_changed_ids()
        self._originals = validate.Originals(after, self.new.keys() - self.old.keys())

    @cached_property
    def written(self) -> list[Record]:
        """The entries that are new or say something new, as opposed to moved or reformatted."""
        return [
            record
            for id, record in self.new.items()
            if id not in self.old or not preserves(record.entry, self.old[id].entry)
        ]

    @cached_property
    def lost(self) -> list[Record]:
        """The old copies of the entries that are gone or say something else."""
        return [
            record
            for id, record in self.old.items()
            if id not in self.new or not preserves(self.new[id].entry, record.entry)
        ]

    def findings(self) -> list[Finding]:
        """What is wrong with the files and entries that changed."""
        findings = [*self._unreadable, *self._conflicts]
        paths = self.after.differing(self.before)
        findings += check_files(self.after, paths)
        if loose := list(validate.check_loose_text(self.after, paths)):
            before = {(f.path, f.message) for f in validate.check_loose_text(self.before, paths)}
            findings += [f for f in loose if (f.path, f.message) not in before]
        for record in self.written:
            findings += [*validate.check_entry(record), *self._originals.check(record)]
        findings += validate.check_links(self.written, self.after)
        return findings

    def conflicts_with(self, landed: dict[str, list[Record]]) -> list[Finding]:
        """Find the new entries that say something which a landed copy of no lower `rev` lacks."""
        return [
            conflict(frozen, record)
            for record, frozen in self.already_landed(landed)
            if record.entry.rev <= frozen.entry.rev and not better_copy(record, frozen)
        ]

    def already_landed(self, landed: dict[str, list[Record]]) -> Iterator[tuple[Record, Record]]:
        """Pair each entry that is new here, though it has landed, with its latest landed copy.

        After a squash, a branch may hold an older copy, or one that it has amended since.
        """
        for record in self.written:
            if record.entry.id in landed and record.entry.id not in self.old:
                yield record, max(landed[record.entry.id], key=lambda copy: copy.entry.rev)

    def has_substance(self, record: Record) -> bool:
        """Whether an entry can cover work: it describes some, and is no placeholder or copy."""
        if validate.only_links(record.entry):
            return False
        if not self.project.config.enforces("entry-substance"):
            return True
        return not (
            validate.is_placeholder(record.entry.completed)
            or self._originals.original_of(record.entry)
        )

    def _follow_changed_ids(self) -> None:
        """A typed entry's id comes from its text, so a redaction or a formatter may change it."""
        newcomers: dict[datetime, list[str]] = {}
        for id in self.new.keys() - self.old.keys():
            newcomers.setdefault(self.new[id].entry.time, []).append(id)
        for id in self.old.keys() - self.new.keys():
            old = self.old[id].entry
            candidates = newcomers.get(old.time, [])
            for other_id in candidates:
                entry = self.new[other_id].entry._replace(id=id)
                if preserves(entry, old):
                    self.new[id] = self.new.pop(other_id)._replace(entry=entry)
                    candidates.remove(other_id)
                    break


def _best_copies(copies: dict[str, list[Record]]) -> tuple[dict[str, Record], list[Finding]]:
    return one_copy_each(record for group in copies.values() for record in group)


def check_frozen(
    delta: Delta, lost: list[Record], tip: Snapshot, reverted: Iterable[str]
) -> Iterator[Finding]:
    """Find the frozen entries among the `lost` ones.

    An entry may go back to what it was before a `reverted` commit, or become the copy at `tip`.
    """
    at_tip = tip.copies_of(record.entry for record in lost)
    undone = _before_reverted_commits(delta.project, reverted)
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
    """Find the new entries that rewrite a landed copy, where an amendment could only add to it."""
    for record, frozen in delta.already_landed(landed):
        if record.entry.rev > frozen.entry.rev and not better_copy(record, frozen):
            yield _violation(record, "changed")


def _violation(record: Record, what: str) -> Finding:
    id = record.entry.id
    return about(
        record,
        "entry-frozen",
        f"entry {id} is frozen, because it is on the trunk, and was {what}",
        f'Restore it. To correct it, write a follow-up: handover amend {id} --completed "…"\n'
        "To move it out of the way, use `handover archive`; to remove a secret, `handover redact`.",
    )


def _before_reverted_commits(project: Project, commits: Iterable[str]) -> dict[str, Record | None]:
    """Return, by id, what the entries were before the reverted commits. None if they added it."""
    earlier: dict[str, Record | None] = {}
    for commit in commits:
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
    reach = project.config.session_length * (new.rev - old.rev)
    same_session = not old.session or old.session == new.session
    return same_session and new.updated - old.written <= reach
