"""What has been written in the ledger since a commit."""

from collections.abc import Iterable
from typing import NamedTuple

from handover.ledger import layout
from handover.ledger.blocks import Block
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.project import Project


class News(NamedTuple):
    records: list[Record]
    """The entries that are new or amended. One that was only folded or moved is neither."""
    ticked: list[str]
    """The refs of older to-dos whose checkbox has been ticked."""


def heading_of(block: Block) -> str:
    """An entry's first line, which stays as it is wherever the entry goes."""
    return block.text.partition("\n")[0].strip("\ufeff\r ")


def news_since(project: Project, state: State, base: str | None, changed: Iterable[str]) -> News:
    """What a commit lacks, given the paths that have changed since."""
    news = News([], [])
    if not (files := set(filter(layout.holds_entries, changed))):
        return news
    before = Snapshot.of_commit(project, base)
    unchanged = {block.text.rstrip() for block in before.blocks(files)}
    records = [
        record
        for record in state.records
        if record.path in files and record.block.text.rstrip() not in unchanged
    ]
    copies = before.copies_of(record.entry for record in records)
    for record in records:
        olds = [old.entry for old in copies.get(record.entry.id, [])]
        if all(old.rev < record.entry.rev for old in olds):
            news.records.append(record)
            continue
        done = {ref for old in olds for ref, todo in old.numbered("backlog") if todo.done}
        todos = record.entry.numbered("backlog")
        news.ticked.extend(ref for ref, todo in todos if todo.done and ref not in done)
    return news
