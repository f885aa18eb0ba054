"""Reads one file as a log of entries, or as a snapshot of one state."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.importing.dates import DateOrder, Dates, Stamp, has_date, lacks_year
from handover.importing.labels import inline_label, kind_of
from handover.importing.sections import convert, date_field, split_sections
from handover.importing.source import (
    BULLET,
    Found,
    Line,
    Reading,
    as_text,
    end_of_section,
    plain,
    read_lines,
)
from handover.ledger.blocks import outline
from handover.ledger.heading import MalformedError
from handover.ledger.parse import parse_entry

_DATE_FIELD_WITHIN = 8
_SHORT_LINE = 30
_SAYS_NEWEST_FIRST = re.compile(
    r"(?i)(?:newest|latest|most recent)[\w -]{0,20}(?:first|top)|reverse[ -]chron"
)
_BOLD_LINE = re.compile(r"(?:> ?)?\*\*")
_OPENING_LABEL = re.compile(r"(?i)\W*(?:date|session|entry|timestamp)")
_ENTRY_WORD = re.compile(r"(?i)\W*(?:session|entry|day|sprint|iteration) ?#?([0-9]{1,4})(?![0-9-])")
_DATE_WITHIN = 40


class Part(NamedTuple):
    """The text of one entry."""

    head: Line
    title: str
    """The heading without its date."""
    stamp: Stamp | None
    body: list[Line]


class Log(NamedTuple):
    parts: list[Part]
    """Oldest first, each with a stamp. Empty if the file is no log."""
    outside: list[Line]
    """What belongs to no entry: the introduction, a standing to-do list."""
    undated: list[int]
    """The lines of entries that had to borrow the date of the entry before."""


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


def split_log(lines: list[Line], dates: Dates) -> Log:
    """Split a file at its dated headings, or else at dated bold lines, bullets or rows."""
    starts = _dated_headings(lines, dates)
    starts |= _dated_bold_lines(lines, dates, starts)
    if not starts:
        _refuse_yearless(lines, dates.name)
        starts = _dated_items(lines, dates)
    if not starts or _is_snapshot_with_a_date(lines, starts):
        return Log([], lines, [])
    heads: dict[int, Stamp | None] = {**dict.fromkeys(_undated_entries(lines, starts)), **starts}
    parts, outside = _cut(lines, heads)
    if _is_newest_first(parts, outside):
        parts.reverse()
    undated = [part.head.number for part in parts if not part.stamp]
    return Log(_in_order(parts), outside, sorted(undated))


def _dated_headings(lines: list[Line], dates: Dates) -> dict[int, Stamp]:
    headings = [at for at, line in enumerate(lines) if line.level]
    title = headings[0] if headings and end_of_section(lines, headings[0]) == len(lines) else None
    found: dict[int, Stamp] = {}
    inside_until = 0
    for at in headings:
        line = lines[at]
        stamp = dates.find(line.text, line.number)
        if (
            at == title
            and (line.level == 1 or not stamp)
            and not (stamp and _names_a_session(stamp))
        ):
            continue
        # Inside an entry, only a heading that starts with its date starts another.
        if (at < inside_until or kind_of(line.text) == "backlog") and not (stamp and stamp.leads):
            continue
        if stamp := stamp or date_field(lines[at + 1 : at + 1 + _DATE_FIELD_WITHIN], dates):
            found[at] = stamp
            inside_until = max(inside_until, end_of_section(lines, at))
    return found


def _names_a_session(stamp: Stamp) -> bool:
    return stamp.leads or "session" in stamp.before.lower()


def _dated_bold_lines(
    lines: list[Line], dates: Dates, headings: dict[int, Stamp]
) -> dict[int, Stamp]:
    """Entries that open with `**2026-03-01: Title**` or `**Timestamp:** 2026-03-01`."""
    covered = {at for start in headings for at in range(start, end_of_section(lines, start))}
    found = {}
    for at, line in enumerate(lines):
        if at in covered or line.code or line.level or not _may_open_entry(line):
            continue
        stamp = dates.find(line.text, line.number)
        if stamp and (stamp.leads or line.text.startswith(("*", ">")) or inline_label(line)):
            found[at] = stamp
    return found if len(found) > 1 else {}


def _may_open_entry(line: Line) -> bool:
    text = line.text
    if not text[:1].strip(" \t|") or BULLET.match(text):
        return False
    if (label := inline_label(line)) and label.kind == "time":
        return has_date(label.value) and bool(_OPENING_LABEL.match(text))
    if _BOLD_LINE.match(text):
        return has_date(text.split("**")[1])
    return len(text) < _SHORT_LINE and has_date(text)


def _dated_items(lines: list[Line], dates: Dates) -> dict[int, Stamp]:
    """Bullets or table rows that start with a date, if they are most of the file's."""
    items = [(at, line) for at, line in enumerate(lines) if not line.level and _is_item(line)]
    dated = [(at, line) for at, line in items if has_date(line.text[:_SHORT_LINE])]
    # A table's first two rows are its header.
    if len(dated) < 2 or len(dated) * 2 < len(items) - 2:
        return {}
    stamps = ((at, dates.find(line.text, line.number)) for at, line in dated)
    return {at: stamp for at, stamp in stamps if stamp and stamp.leads}


def _refuse_yearless(lines: list[Line], name: str) -> None:
    yearless = [line for line in lines if line.level and lacks_year(line.text)]
    if len(yearless) > 1:
        message = f"{name}:{yearless[0].number}: the date in {yearless[0].text[:60]!r} has no year"
        raise HandoverError(message, hint="Write the headings' dates as YYYY-MM-DD.")


def _is_snapshot_with_a_date(lines: list[Line], starts: dict[int, Stamp]) -> bool:
    (at, stamp), *others = starts.items()
    peers = sum(line.level == lines[at].level for line in lines) - 1
    return not others and peers > 1 and not (_names_a_session(stamp) and has_date(lines[at].text))


def _undated_entries(lines: list[Line], starts: dict[int, Stamp]) -> list[int]:
    """Headings beside the dated ones that are entries too: numbered like them, or with fields."""
    levels = {lines[at].level for at in starts} - {0}
    first, last = min(starts), max(starts)
    found = []
    for at, line in enumerate(lines):
        if at in starts or not levels or line.level != min(levels):
            continue
        kinds = {
            section.kind for section in split_sections(lines[at + 1 : end_of_section(lines, at)])
        }
        between = first < at < last
        has_fields = "completed" in kinds or (between and len(kinds) > 1)
        named_alike = _ENTRY_WORD.match(line.text) or lacks_year(line.text)
        if named_alike or (has_fields and at > first and not kind_of(line.text)):
            found.append(at)
    return found


def _cut(lines: list[Line], heads: dict[int, Stamp | None]) -> tuple[list[Part], list[Line]]:
    positions = sorted(heads)
    parts: list[Part] = []
    outside = lines[: positions[0]]
    fields_beside = False
    for start, stop in pairwise([*positions, len(lines)]):
        end = min(stop, _end_of_entry(lines, start))
        # Some logs write an entry's fields as headings of its own level.
        while end < stop and (stop < len(lines) or fields_beside) and _is_field(lines[end]):
            end, fields_beside = min(stop, end_of_section(lines, end)), True
        part = _part(lines[start], heads[start], lines[start + 1 : end])
        if part.title or not all(line.blank for line in part.body) or len(heads) == 1:
            parts.append(part)
        outside += lines[end:stop]
    return parts, outside


def _is_item(line: Line) -> bool:
    return not line.code and bool(re.match(r"[-*+] |\||[0-9]{1,3}\. ", line.text))


def _is_field(line: Line) -> bool:
    return bool(line.level and kind_of(line.text))


def _end_of_entry(lines: list[Line], start: int) -> int:
    if lines[start].level:
        return end_of_section(lines, start)
    if _is_item(lines[start]):
        flush = (at for at in range(start + 1, len(lines)) if lines[at].text[:1].strip())
        return next(flush, len(lines))
    return len(lines)


def _part(head: Line, stamp: Stamp | None, body: list[Line]) -> Part:
    title = head.text
    if stamp and has_date(title):
        before = "" if stamp.leads or kind_of(stamp.before) == "time" else stamp.before
        if _ENTRY_WORD.match(stamp.before):
            before = stamp.before
        sides = (before.rstrip("([*_ "), stamp.after.lstrip(")]*_ "))
        title = " — ".join(
            filter(None, (side.strip(" >*+:·|,-\u2013\u2014\ufffd") for side in sides))
        )
        if title.startswith("(") and title.find(")") == len(title) - 1:
            title = title[1:-1]
    if not head.level and _is_item(head):  # A bullet's text is its entry.
        indent = min((len(x.text) - len(x.text.lstrip()) for x in body if not x.blank), default=0)
        body = [head._replace(text=title), *(x._replace(text=x.text[indent:]) for x in body)]
    return Part(head, plain(title), stamp, body)


def _is_newest_first(parts: list[Part], outside: list[Line]) -> bool:
    times = [part.stamp.time.timestamp() for part in parts if part.stamp]
    numbers = [int(found[1]) for part in parts if (found := _ENTRY_WORD.match(part.title))]
    if balance := _descents(times) or _descents(numbers):
        return balance > 0
    return any(_SAYS_NEWEST_FIRST.search(line.text) for line in outside)


def _descents(values: Sequence[float]) -> int:
    """How many more steps go down than up."""
    return sum((a > b) - (a < b) for a, b in pairwise(values))


def _in_order(parts: list[Part]) -> list[Part]:
    """Give each entry a moment of its own, so that the position in the file settles a tie."""
    ordered: list[tuple[Stamp, Part]] = []
    previous = next((part.stamp for part in parts if part.stamp), None)
    for part in parts:
        stamp = part.stamp or previous
        if not stamp or not previous:
            continue
        same_day = stamp.time.date() == previous.time.date()
        same_clock = abs(stamp.time.timestamp() - previous.time.timestamp()) < 1
        if ordered and (same_clock or (same_day and not stamp.has_clock)):
            stamp = stamp._replace(time=previous.time + timedelta(milliseconds=1))
        ordered.append((previous := stamp, part._replace(stamp=stamp)))
    return [part for _, part in sorted(ordered, key=lambda pair: pair[0].time.timestamp())]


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
