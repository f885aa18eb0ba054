"""What a change did to the entries, and whether the entries that it brings are sound."""

from functools import cached_property

from handover.findings import Finding
from handover.ledger import quality
from handover.ledger.copies import one_copy_each, preserves
from handover.ledger.ids import refs_in
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.validate import check_files
from handover.model import LINK_FIELDS


class Delta:
    """Only entries whose text differs between the two snapshots are parsed and compared."""

    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        self.before, self.after = before, after
        self.project = after.project
        arrived, self._unreadable = after.not_in(before)
        touched = [record.entry for record in (*arrived, *before.not_in(after).records)]
        self.old, _ = _best_copies(before.copies_of(touched))
        """By id, the touched entries as they were."""
        self.new, self._conflicts = _best_copies(after.copies_of(touched))
        """By id, the touched entries as they are now."""
        self._copied: dict[str, list[Finding]] = {}
        self._follow_redactions()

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
        """As they were, the entries that are gone or say something else."""
        return [
            record
            for id, record in self.old.items()
            if id not in self.new or not preserves(self.new[id].entry, record.entry)
        ]

    def findings(self) -> list[Finding]:
        """What is wrong with the files and entries that changed."""
        findings = [*self._unreadable, *self._conflicts]
        findings += check_files(self.after, self.after.differing(self.before))
        for record in self.written:
            findings += quality.check_entry(record)
            findings += [*self._check_originality(record), *self._check_links(record)]
        return findings

    def is_sound(self, record: Record) -> bool:
        """Whether an entry is good enough to stand for work."""
        if not self.project.config.enforces("entry-substance"):
            return True
        return not (
            quality.is_placeholder(record.entry.completed) or self._check_originality(record)
        )

    def _check_originality(self, record: Record) -> list[Finding]:
        if (id := record.entry.id) not in self._copied:
            newcomers = self.new.keys() - self.old.keys()
            self._copied[id] = list(quality.check_originality(record, self.after, newcomers))
        return self._copied[id]

    def _check_links(self, record: Record) -> list[Finding]:
        links = (link for field in LINK_FIELDS for link in record.entry.items(field))
        ids = {ref.partition(".")[0] for link in links for ref in refs_in(link)}
        known = {r.entry.id: r for r in self.after.mentioning(*(f"id={id}" for id in ids))}
        if not ids <= known.keys():
            # A typed entry does not spell out its id.
            known = {r.entry.id: r for r in self.after.everything.records}
        return list(quality.check_links(record, known))

    def _follow_redactions(self) -> None:
        """A typed entry's id comes from its text, so redacting it by hand gives it another."""
        for id in self.old.keys() - self.new.keys():
            for other_id in self.new.keys() - self.old.keys():
                entry = self.new[other_id].entry._replace(id=id)
                if entry.time == self.old[id].entry.time and preserves(entry, self.old[id].entry):
                    self.new[id] = self.new.pop(other_id)._replace(entry=entry)
                    break


def _best_copies(copies: dict[str, list[Record]]) -> tuple[dict[str, Record], list[Finding]]:
    return one_copy_each(record for group in copies.values() for record in group)
