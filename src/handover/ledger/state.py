"""What is true now: the replay of all entries."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from handover.errors import HandoverError
from handover.findings import Finding
from handover.ledger.copies import one_copy_each
from handover.ledger.ids import former_id, refs_in, refs_linked_by
from handover.ledger.parse import parse_entry
from handover.ledger.snapshot import Record, Snapshot
from handover.model import LINK_FIELDS, PRIORITIES, REF_LETTERS, Field, Item
from handover.project import Project

Status = Literal["live", "closed", "superseded", "struck"]


class ItemState(NamedTuple):
    """An item, and what has become of it."""

    ref: str
    field: Field
    item: Item
    record: Record
    status: Status
    ended_by: tuple[Record, ...]
    """The entries that closed or superseded it, oldest first."""
    confirmed_by: tuple[Record, ...] = ()
    """The entries that said it is still true, the one written last at the end."""
    about: tuple[str, ...] = ()
    """The places that a confirmation last gave it, else its own. With none, its entry's scope."""


class State:
    """Entries from any number of places, each counted once."""

    def __init__(self, records: Iterable[Record], problems: Iterable[Finding] = ()) -> None:
        self.by_id, conflicts = one_copy_each(_in_written_order(records))
        self.problems = [*problems, *conflicts]
        """Entries that could not be read, and copies that disagree."""
        oldest_first = sorted(self.by_id.values(), key=lambda record: record.entry.time)
        self.records = oldest_first[::-1]
        """Newest first."""
        self._links = {field: _links(oldest_first, field) for field in LINK_FIELDS}

    @classmethod
    def load(cls, project: Project) -> "State":
        """Parse the ledgers, archive and pending entries of the working tree."""
        return cls(*Snapshot.of_worktree(project).everything)

    def items(self, field: Field, records: Iterable[Record] | None = None) -> Iterator[ItemState]:
        """A field's items with their status; by default of all entries, newest first."""
        for record in self.records if records is None else records:
            for ref, item in record.entry.numbered(field):
                yield self._state_of(ref, field, item, record)

    def live(self, field: Field, records: Iterable[Record] | None = None) -> list[ItemState]:
        """Return the items that are not closed, superseded or struck."""
        return [state for state in self.items(field, records) if state.status == "live"]

    def backlog(self, records: Iterable[Record] | None = None) -> list[ItemState]:
        """The open to-dos: by priority, then the newest entry's first, in their written order."""
        todos = self.live("backlog", records)
        return sorted(todos, key=lambda todo: PRIORITIES.index(todo.item.priority))

    def record(self, ref: str) -> Record:
        """The entry that a ref names or is part of. A unique start of its id is enough."""
        id = ref.strip().lower().partition(".")[0]
        if id in self.by_id:
            return self.by_id[id]
        matches = [known for known in self.by_id if len(id) >= 4 and known.startswith(id)]
        if len(matches) == 1:
            return self.by_id[matches[0]]
        if reformatted := next((r for r in self.records if former_id(r.entry) == id), None):
            return reformatted
        raise HandoverError(
            f"{'ambiguous' if matches else 'unknown'} ref {ref!r}",
            hint="`handover log` lists entries and `handover backlog` open items, with their refs.",
        )

    def item(self, ref: str) -> ItemState:
        """The item that a ref such as `k3x9q2mf.t2` names."""
        record = self.record(ref)
        items = {state.ref: state for field in REF_LETTERS for state in self.items(field, [record])}
        wanted = f"{record.entry.id}.{ref.strip().lower().partition('.')[2]}"
        if wanted in items:
            return items[wanted]
        # The first release took mistyped lines for items, and their refs may have been used.
        literal = parse_entry(record.block.text, literal=True).entry._replace(id=record.entry.id)
        for field in REF_LETTERS:
            if item := dict(literal.numbered(field)).get(wanted):
                return self._state_of(wanted, field, item, record)
        raise HandoverError(
            f"unknown ref {ref!r}: the entry at {record.path}:{record.line} has no such item",
            hint=f"Its items are {', '.join(items)}." if items else "It has no items.",
        )

    def linking(self, field: Field, target: str) -> tuple[Record, ...]:
        """Return the entries whose links of one kind name a ref or an id, oldest first."""
        return self._links[field].get(target, ())

    def superseded_twice(self) -> list[str]:
        """Return the ids that more than one link supersedes, in whole or in part."""
        links = self._links["supersedes"]
        named = Counter(target.partition(".")[0] for target in links for _ in links[target])
        return [id for id in named if named[id] > 1]

    def _state_of(self, ref: str, field: Field, item: Item, record: Record) -> ItemState:
        targets = [ref, record.entry.id]
        if former := former_id(record.entry):
            targets += [ref.replace(record.entry.id, former), former]

        def linked_by(kind: Field) -> tuple[Record, ...]:
            return tuple(other for target in targets for other in self.linking(kind, target))

        superseded, closed = linked_by("supersedes"), linked_by("closes")
        status: Status = "live"
        if item.struck:
            status = "struck"
        elif superseded:
            status = "superseded"
        elif closed or item.done:
            status = "closed"
        confirmed = tuple(sorted(linked_by("confirms"), key=lambda other: other.entry.written))
        about = item.about
        for link in (link for other in confirmed for link in other.entry.confirms):
            if link.about and set(targets).intersection(refs_in(link)):
                about = link.about
        return ItemState(ref, field, item, record, status, superseded or closed, confirmed, about)


def _links(records: list[Record], field: Field) -> dict[str, tuple[Record, ...]]:
    links: dict[str, tuple[Record, ...]] = {}
    for record in records:
        for ref in refs_linked_by(record.entry, field):
            links[ref] = (*links.get(ref, ()), record)
    return links


def _in_written_order(records: Iterable[Record]) -> Iterator[Record]:
    """Position breaks ties of time, so a file that is kept newest first is read backwards."""
    for _, group in groupby(records, key=lambda record: record.path):
        file = list(group)
        yield from reversed(file) if file[0].entry.time > file[-1].entry.time else file
