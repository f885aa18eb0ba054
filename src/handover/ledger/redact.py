"""Taking a secret out of entries, frozen ones included."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from handover import secrets
from handover.errors import HandoverError
from handover.ledger.copies import preserves
from handover.ledger.format import reformat, restamp
from handover.ledger.heading import MalformedError
from handover.ledger.parse import parse_entry
from handover.ledger.snapshot import Record
from handover.ledger.state import State
from handover.ledger.store import editing
from handover.model import REDACTED, Entry
from handover.project import Project


class Redacted(NamedTuple):
    id: str
    path: str


def redact(
    project: Project, ref: str | None = None, texts: Sequence[str] = (), *, dry_run: bool = False
) -> list[Redacted]:
    """Replace `texts`, or else whatever looks like a secret, in one entry or in all."""
    if not all(text.strip() for text in texts):
        raise HandoverError("the text to redact is empty", hint="Give the secret itself.")

    def clean(text: str) -> str:
        for secret in texts:
            text = text.replace(secret, REDACTED)
        return text if texts or not secrets.find_secret(text) else secrets.redact(text)

    done = []
    with editing(project, dry_run=dry_run) as edit:
        records = edit.snapshot.everything.records
        id = State(records).record(ref).entry.id if ref else None
        for record in (record for record in records if id in (None, record.entry.id)):
            if (entry := record.entry.with_texts(clean)) != record.entry:
                edit.replace(record.block, _redacted_text(record, entry, clean))
                done.append(Redacted(entry.id, record.path))
        if not dry_run:
            edit.save()
    return done


def _redacted_text(record: Record, entry: Entry, clean: Callable[[str], str]) -> str:
    """The entry as it was typed where that works; Markdown's escapes can disguise the secret."""
    in_place = restamp(clean(record.block.text), entry)
    try:
        result = parse_entry(in_place).entry
        if preserves(result, entry) and preserves(entry, result):
            return in_place
    except MalformedError:
        pass
    return reformat(record.block.text, entry)
