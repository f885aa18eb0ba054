"""Reads a folder of architecture decision records, or one record, as entries."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handover import adr
from handover.errors import HandoverError
from handover.importing.dates import DateOrder, Dates
from handover.importing.labels import kind_of
from handover.importing.sections import Section, points
from handover.importing.source import (
    Found,
    Line,
    Reading,
    as_text,
    clip,
    end_of_section,
    plain,
    read_lines,
    read_text,
)
from handover.model import Entry, Item

_LONGEST_ITEM = 500
_NUMBERED_TITLE = re.compile(r"(?i)(?:adr[- ]?[0-9]+[.:]?|[0-9]+[.:]) *(?:[-\u2013\u2014] )?")
_SUPERSEDES = re.compile(r"(?i)(?:^|[.,;(] ?)[\W_]{0,6}(?:super[sc]edes|replaces)\b(.{0,500})")
_LINK = re.compile(r"\[[^\[\]]*\]\(([^()]*)\)")
_REFERENCE = re.compile(r"(?i)([\w.-]{1,200})\.md\b|(?:\badr[- #]{0,2}|\b(?=0))([0-9]{1,5})\b")


class _Record(NamedTuple):
    file: Path
    text: str
    lines: list[Line]
    title: str
    status: str

    @property
    def names(self) -> set[str]:
        """What other records may call it."""
        number = adr.number_of(self.file.name)
        return {self.file.stem, str(number.value)} if number else {self.file.stem}


def is_adr(file: Path, text: str) -> bool:
    """Whether a single file is a numbered record, and not a log."""
    number = adr.number_of(file.name)
    # A name such as `01-notes.md` is too common to mean a record.
    return bool(number and (number.prefix or len(number.digits) > 2) and _record(file, text))


def read_adrs(source: Path, order: DateOrder | None) -> Reading:
    """An entry for each record in a folder, or for one file. Withdrawn decisions come in struck."""
    files = sorted(source.rglob("*.md")) if source.is_dir() else [source]
    files = [file for file in files if not adr.NOT_A_RECORD.match(file.stem)]
    read = {file: _record(file, read_text(file)) for file in files}
    records = [record for record in read.values() if record]
    if not records:
        raise HandoverError(
            f"{source}: no Markdown file here has a status or a Decision section",
            hint="Give a folder of ADRs, or one log or snapshot file.",
        )
    notices = [f"{file}: skipped, as it is no ADR" for file, record in read.items() if not record]
    replaced = {name for record in records for name in _replaced_by(record)}
    written = [adr.field(record.text, "date") for record in records]
    dates = Dates(str(source), (date.value for date in written if date), order)
    found = []
    for record in records:
        withdrawn = adr.is_withdrawn(record.text) or not replaced.isdisjoint(record.names)
        if adr.has_mark(record.text):
            notices.append(f"{record.file}: skipped, as `handover apply` wrote it from an entry")
        else:
            found.append(_found(record, withdrawn, _time(record, dates)))
    return Reading("adr", found, notices)


def _record(file: Path, text: str) -> _Record | None:
    # Front matter is read as plain lines, since all we want of it is `status: …` and `date: …`.
    front = re.match(r"(?s)---\n(.*?\n)---\n", text)
    if front:
        text = "\n" + re.sub(r"(?m)^#.*", "", front[1]) + "\n" + text[front.end() :]
    lines = read_lines(text)
    status = adr.field(text, "status")
    if not status and not _decision(lines):
        return None
    titles = [line.text for line in lines if line.level == 1]
    if written := adr.field(text, "title"):
        titles.append(written.value)
    title = _NUMBERED_TITLE.sub("", plain(titles[0]), count=1) if titles else ""
    return _Record(file, text, lines, title or file.stem, status.value if status else "")


def _paragraphs(lines: list[Line], heading: int) -> list[str]:
    body = lines[heading + 1 : end_of_section(lines, heading)]
    return [point.text for point in points(Section(None, body, body))]


def _decision(lines: list[Line]) -> list[str]:
    headings = (at for at, x in enumerate(lines) if x.level > 1 and kind_of(x.text) == "decisions")
    return next((_paragraphs(lines, at) for at in headings), [])


def _why(lines: list[Line]) -> list[str]:
    sections = [(at, line.text) for at, line in enumerate(lines) if line.level > 1]
    reasons = [at for at, title in sections if kind_of(title) == "why"]
    reasons += [at for at, title in sections if "context" in title.lower()]
    return _paragraphs(lines, reasons[0]) if reasons else []


def _replaced_by(record: _Record) -> set[str]:
    """The records that this one puts an end to, whether or not they say so themselves."""
    if adr.says_unsettled(record.status) or "rejected" in record.status.lower():
        return set()
    texts = (
        line.text for line in record.lines if not line.code and not adr.says_in_part(line.text)
    )
    rests = (found[1] for text in texts if (found := _SUPERSEDES.search(text)))
    targets = (_LINK.sub(r"\1", rest).partition(". ")[0] for rest in rests)
    names = {
        stem or str(int(number))
        for target in targets
        for stem, number in _REFERENCE.findall(target)
    }
    return names - record.names


def _time(record: _Record, dates: Dates) -> datetime | None:
    dates.name = str(record.file)
    date = adr.field(record.text, "date") or adr.Field(1, f"{record.status} {record.file.stem}")
    stamp = dates.find(date.value, date.line)
    return stamp.time if stamp else None


def _found(record: _Record, withdrawn: bool, time: datetime | None) -> Found:
    decided = _shortened(_decision(record.lines))
    text = f"{record.title}: {decided}" if decided else record.title
    item = Item(text, _shortened(_why(record.lines)), struck=withdrawn)
    if withdrawn:
        entry = Entry(
            f"Recorded a decision that no longer stands: {record.title}", decisions=(item,)
        )
    elif adr.says_unsettled(record.status):
        entry = Entry(f"Proposed a decision: {record.title}", proposed=(item,))
    else:
        entry = Entry(f"Recorded the decision: {record.title}", decisions=(item,))
    entry = entry._replace(task=record.title, notes=as_text(record.lines))
    return Found(
        entry, record.file, 1, time, (record.file.name, entry.completed, text), latest=True
    )


def _shortened(paragraphs: list[str]) -> str:
    """Whole paragraphs as far as they fit an item. The notes keep the full record."""
    text = ""
    for paragraph in paragraphs:
        if len(text) + len(paragraph) > _LONGEST_ITEM and text.endswith("."):
            break
        text = f"{text} {paragraph}".strip()
        if len(text) > _LONGEST_ITEM:
            break
    return clip(text, _LONGEST_ITEM)
