"""What reading a source yields, before anything is known of the repository's ledgers."""

from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from handover.errors import HandoverError
from handover.ledger.damage import conflict_line
from handover.model import Entry

MAX_BYTES = 5 * 1024 * 1024

Shape = Literal["log", "snapshot", "adr"]


class Found(NamedTuple):
    """An entry in a source. It has an id only if it was written in our format."""

    entry: Entry
    file: Path
    line: int
    time: datetime | None
    """As written, so perhaps without a zone; None if the source gives no date."""
    identity: tuple[str, ...] = ()
    """The words that make it the same entry on a later import."""
    latest: bool = False
    """It is the present state of its file: a log's newest entry, a snapshot or an ADR."""


class Reading(NamedTuple):
    shape: Shape
    found: list[Found]
    """Oldest first."""
    notices: list[str]


def read_text(file: Path) -> str:
    """A source's text, with Unix line ends."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as error:
        hint = "Give a Markdown log or snapshot, or a folder of ADRs."
        raise HandoverError(f"{file}: cannot read: {error.strerror}", hint=hint) from None
    if len(text) > MAX_BYTES:
        message = f"{file} is larger than the limit of {MAX_BYTES // 1024**2} MB"
        raise HandoverError(message, hint="Split it, and import the parts oldest first.")
    if "\0" in text:
        raise HandoverError(f"{file}:1: not UTF-8 text", hint="Save it as UTF-8.")
    if line := conflict_line(text):
        raise HandoverError(f"{file}:{line}: unresolved merge conflict", hint="Resolve it first.")
    return text
