"""Merging two versions of a ledger entry by entry. The merge driver and `fold` share this."""

import re
from pathlib import Path
from typing import NamedTuple

from handover.files import decode, encode, newline_of, write_atomically
from handover.git.changes import merge_lines
from handover.git.repo import Repo
from handover.ledger.copies import better_copy, preserves
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.store import appended
from handover.project import Project, parse_config

_CONFLICT = re.compile(
    r"(?ms)^<{7}(?: [^\n]*)?\r?\n(.*?)^(?:\|{7}(?: [^\n]*)?\r?\n.*?^)?={7}\r?\n(.*?)^>{7}[^\n]*\n?"
)


class UnmergeableError(Exception):
    """Both sides changed the same thing, and neither change outranks the other."""


class _Version(NamedTuple):
    text: str
    records: dict[str, Record]

    def other_lines(self) -> list[str]:
        """Everything that is not a readable entry."""
        rest = self.with_texts(dict.fromkeys(self.records, ""))
        return [line.rstrip() for line in rest.split("\n") if line.strip()]

    def with_texts(self, texts: dict[str, str]) -> str:
        pieces, position = [], 0
        for id, record in self.records.items():
            pieces += [self.text[position : record.block.start], texts.get(id, record.block.text)]
            position = record.block.end
        return "".join(pieces) + self.text[position:]


def merge(project: Project, path: str, base: str, ours: str, theirs: str) -> str:
    """Both sides' entries, each whole and once. `base` is empty when it is not known."""
    old, mine, other = (_read(project, path, text) for text in (base, ours, theirs))
    frame, extra = _frame(old, mine, other)
    ids = dict.fromkeys([*frame.records, *extra.records])
    kept = {id: _pick(*(version.records.get(id) for version in (old, frame, extra))) for id in ids}
    newline = newline_of(frame.text)
    replaced = {
        id: f"{_text(record).replace(chr(10), newline)}{newline}" if record else ""
        for id, record in kept.items()
        if id in frame.records and record is not frame.records[id]
    }
    text = frame.with_texts(replaced)
    added = [_text(record) for id, record in kept.items() if record and id not in frame.records]
    text = appended(text, added) if added else text
    return text.rstrip() + newline if text.strip() else ""


def merge_files(base: Path, ours: Path, theirs: Path, path: str) -> str | None:
    """Git's merge driver: leave the result in `ours`, or conflict markers and give the reason."""
    # The config may itself be in conflict, and says nothing about merging.
    project = Project(Repo(), parse_config(b""))
    old, mine, other = (decode(file.read_bytes()) for file in (base, ours, theirs))
    try:
        write_atomically(ours, encode(merge(project, path, old, mine, other)))
    except UnmergeableError as error:
        return str(error) if merge_lines(project.repo, base, ours, theirs) else None
    return None


def sides_of(conflicted: str) -> tuple[str, str]:
    """Our and their version of a file with conflict markers."""
    return _CONFLICT.sub(r"\1", conflicted), _CONFLICT.sub(r"\2", conflicted)


def _read(project: Project, path: str, text: str) -> _Version:
    records: dict[str, Record] = {}
    for record in Snapshot.of_texts(project, {path: text}).everything.records:
        records.setdefault(record.entry.id, record)
    return _Version(text, records)


def _frame(base: _Version, ours: _Version, theirs: _Version) -> tuple[_Version, _Version]:
    """First the side whose text around the entries is to be kept."""
    old, mine, other = base.other_lines(), ours.other_lines(), theirs.other_lines()
    if other in (mine, old):
        return ours, theirs
    if mine == old:
        return theirs, ours
    raise UnmergeableError("both sides changed text that is not an entry")


def _pick(base: Record | None, one: Record | None, other: Record | None) -> Record | None:
    if one is None or other is None:
        left = one or other
        # The other side moved or reverted it, unless this side has changed it since.
        return None if base and left and preserves(base.entry, left.entry) else left
    if base and _text(other) == _text(base):
        return one
    if base and _text(one) == _text(base):
        return other
    if best := better_copy(one, other):
        return best
    raise UnmergeableError(f"both sides changed entry {one.entry.id}")


def _text(record: Record) -> str:
    return record.block.text.replace("\r\n", "\n").rstrip() + "\n"
