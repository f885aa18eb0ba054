"""Reading one file: a log of dated entries, or a snapshot of one state."""

import re
from contextlib import suppress
from pathlib import Path

from handover.errors import HandoverError
from handover.ledger.blocks import outline
from handover.ledger.heading import MalformedError
from handover.ledger.importing.convert import convert
from handover.ledger.importing.dates import DateOrder, Dates, Stamp, has_date
from handover.ledger.importing.found import Found, Reading
from handover.ledger.importing.lines import Line, as_text, plain, read_lines
from handover.ledger.importing.sections import date_field
from handover.ledger.importing.split import Log, split_log
from handover.ledger.parse import parse_entry

_DATE_WITHIN = 40


def read_log(file: Path, text: str, order: DateOrder | None) -> Reading:
    """The entries of a file. Those already in our format are taken as they are."""
    ours, free_form = _lift_entries(file, text)
    lines = read_lines(free_form.replace("\u00a0", " "))
    dates = Dates(str(file), (line.text for line in lines if not line.code), order)
    log = split_log(lines, dates)
    notices = []
    if log.undated:
        notices.append(
            f"{file}:{log.undated[0]}: an entry without a date takes that of the entry before it "
            f"({len(log.undated)} in all)"
        )
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        notices.append(f"{file}:{line}: some characters are not UTF-8, and come in as \ufffd")
    if log.parts:
        return Reading("log", _oldest_first([*_entries(file, log), *ours]), notices)
    snapshot = _snapshot(file, lines, dates)
    # Above entries in our format, text without any field is the ledger's header.
    entry = snapshot.entry
    if ours and not (entry.backlog or entry.warnings or entry.decisions):
        return Reading("log", _oldest_first(ours), notices)
    if all(line.blank or line.level for line in lines):
        hint = "Give a Markdown log or snapshot, or a folder of ADRs."
        raise HandoverError(f"{file}: there is no text to import", hint=hint)
    return Reading("snapshot", [snapshot, *ours], notices)


def _lift_entries(file: Path, text: str) -> tuple[list[Found], str]:
    """Entries in our format, and the text with blank lines in their place."""
    found, pieces, position = [], [], 0
    for block in outline(str(file), text).blocks:
        with suppress(MalformedError):
            parsed = parse_entry(block.text)
            entry, rest = parsed.entry, parsed.footer
            # Remarks stay with their entry, unless they are where the free-form log goes on.
            if any(has_date(line[:_DATE_WITHIN]) for line in parsed.remarks.split("\n")):
                rest = parsed.remarks + rest
            found.append(Found(entry, file, block.line, entry.time))
            gap = "\n" * (block.text.count("\n") - rest.count("\n"))
            pieces += [text[position : block.start], gap, rest]
            position = block.end
    return found, "".join([*pieces, text[position:]])


def _oldest_first(found: list[Found]) -> list[Found]:
    return sorted(found, key=lambda each: each.time.timestamp() if each.time else 0)


def _entries(file: Path, log: Log) -> list[Found]:
    found = []
    for part in log.parts:
        newest = part is log.parts[-1]
        entry = convert(part.title, part.body, newest=newest, outside=log.outside if newest else ())
        time = part.stamp.time if part.stamp else None
        # Like a typed entry's: ticking off its to-dos does not make it another entry.
        identity = (part.head.text, entry.completed)
        found.append(Found(entry, file, part.head.number, time, identity, latest=newest))
    return found


def _snapshot(file: Path, lines: list[Line], dates: Dates) -> Found:
    written = [line for line in lines if not line.blank]
    title, body = "", lines
    if written and written[0].level == 1:
        title, body = plain(written[0].text), lines[written[0].number :]
    stamp = _date_of_snapshot(written, dates) or dates.find(
        re.sub(r"(?<=[A-Za-z])[-_]", " ", file.stem), 1
    )
    entry = convert(title, body, newest=True)
    return Found(entry, file, 1, stamp.time if stamp else None, (as_text(written),), latest=True)


def _date_of_snapshot(lines: list[Line], dates: Dates) -> Stamp | None:
    stamps = (
        dates.find(line.text, line.number) if line.level else date_field([line], dates)
        for line in lines
    )
    return next(filter(None, stamps), None)
