"""Reads one file as a log of entries, or as a snapshot of one state."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.importing.dates import (
    DateOrder,
    Dates,
    Stamp,
    has_date,
    lacks_year,
    mask_date,
    starts_with_date,
)
from handover.importing.labels import (
    entry_number,
    inline_label,
    is_about_decisions,
    is_one_decision,
    kind_of,
)
from handover.importing.sections import Decided, convert, date_line
from handover.importing.source import Found, Line, Reading, as_text, dedented, plain, read_lines
from handover.importing.split import Outline, is_item, shape_of
from handover.ledger.blocks import outline as ledger_outline
from handover.ledger.heading import MalformedError
from handover.ledger.parse import parse_entry
from handover.render import count

_DATE_WITHIN = 40
_DATED_LINES_IN_A_SNAPSHOT, _DATED_LINES_IN_AN_ENTRY = 3, 6
"""How many dated lines in one entry are worth a warning."""
_SAYS_NEWEST_FIRST = re.compile(
    r"(?i)(?:newest|latest|most recent)[\w -]{0,20}(?:first|top)|reverse[ -]chron"
)
_SEPARATORS = " >*+:=·|,-\u2013\u2014\uff1a\ufffd"


class _Part(NamedTuple):
    """The text of one entry."""

    head: Line
    title: str
    """The heading without its date."""
    stamp: Stamp | None
    body: list[Line]


def read_log(
    file: Path, text: str, order: DateOrder | None, split: re.Pattern[str] | None = None
) -> Reading:
    """Return a file's entries. Those that are already in our format are taken as they are."""
    ours, free_form = _lift_entries(file, text)
    lines = _without_second_headings(read_lines(free_form.replace("\u00a0", " ")))
    dates = Dates(str(file), (line.text for line in lines if not line.code), order)
    title = _title_of(lines)
    of_decisions = is_about_decisions(f"{file.stem} {title.text if title else ''}")
    outline = Outline(lines, of_decisions=of_decisions)
    starts = _starts(file, outline, split)
    notices = list(_notices_on_text(file, text, outline.hidden_in_fences(starts)))
    if starts:
        log = _read_parts(file, outline, starts, dates, "in the heading" if of_decisions else None)
        found = _oldest_first([*log.found, *ours])
        return log._replace(found=found, notices=[*log.notices, *notices])
    snapshot = _read_snapshot(file, lines, dates, "in the sections" if of_decisions else None)
    # Above entries in our format, text without any field is the ledger's header.
    entry = snapshot.found[0].entry
    if ours and not (entry.backlog or entry.warnings or entry.decisions):
        return Reading("log", _oldest_first(ours), notices)
    if all(line.blank or line.level for line in lines):
        hint = "Give a Markdown log or snapshot, or a folder of ADRs."
        raise HandoverError(f"{file}: there is no text to import", hint=hint)
    return snapshot._replace(found=[*snapshot.found, *ours], notices=[*snapshot.notices, *notices])


def _lift_entries(file: Path, text: str) -> tuple[list[Found], str]:
    """Entries in our format, and the text with blank lines in their place."""
    found, pieces, position = [], [], 0
    for block in ledger_outline(str(file), text).blocks:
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


def _without_second_headings(lines: list[Line]) -> list[Line]:
    """Make text of a heading that only adds to the one above it, such as `## Date: 2026-03-01`."""
    written = [(at, line) for at, line in enumerate(lines) if not line.blank]
    for (_, above), (at, line) in pairwise(written):
        if not line.level or not above.level or has_date(above.text):
            continue
        is_adjacent = line.level == above.level and line.number == above.number + 1
        # Plain-text logs open with several lines of `#` comments.
        is_comment = is_adjacent and line.level == 1 and not starts_with_date(line.text)
        is_date_field = kind_of(line.text) == "time" and has_date(line.text)
        if is_comment or (is_date_field and (is_adjacent or entry_number(above.text))):
            lines[at] = line._replace(level=0)
    return lines


def _title_of(lines: list[Line]) -> Line | None:
    first = next((line for line in lines if not line.blank), None)
    return first if first and first.level == 1 else None


def _starts(file: Path, outline: Outline, split: re.Pattern[str] | None) -> list[int]:
    if split:
        if starts := outline.starts_matching(split):
            return starts
        hint = "It is a regular expression, and is looked for in each line outside code fences."
        raise HandoverError(f"{file}: no line matches --split {split.pattern!r}", hint=hint)
    yearless = [line for line in outline.lines if line.level and lacks_year(line.text)]
    if len(yearless) > 1 and not outline.dated_headings():
        first = yearless[0]
        raise HandoverError(
            f"{file}:{first.number}: the date in {first.text[:60]!r} has no year",
            hint="Write the headings' dates as YYYY-MM-DD, or use --split to import them undated.",
        )
    return outline.find_starts()


def _read_parts(
    file: Path, outline: Outline, starts: list[int], dates: Dates, decided: Decided | None
) -> Reading:
    parts, outside = _cut(outline, starts, dates)
    first = parts[0].head
    notices = []
    undated = [part.head.number for part in parts if not part.stamp]
    if 0 < len(undated) < len(parts):
        notices.append(
            f"{file}:{undated[0]}: an entry without a date takes that of the entry before it "
            f"({len(undated)} in all)"
        )
    fullest = max((_dated_lines(part.body) for part in parts), key=len)
    if len(fullest) >= _DATED_LINES_IN_AN_ENTRY:
        notices.append(_many_dates_notice(file, fullest))
    if _is_newest_first(parts, outside):
        parts.reverse()
    found, unplaced = [], []
    for position, (part, time) in enumerate(_in_time_order(parts), 1):
        newest = position == len(parts)
        standing = outside if newest else []
        made = convert(part.title, part.body, newest=newest, outside=standing, decided=decided)
        # Like a typed entry's: ticking off its to-dos does not make it another entry.
        identity = (part.head.text, made.entry.completed)
        found.append(Found(made.entry, file, part.head.number, time, identity, latest=newest))
        unplaced += made.unplaced
    return Reading("log", found, notices, first, tuple(unplaced))


def _cut(outline: Outline, starts: list[int], dates: Dates) -> tuple[list[_Part], list[Line]]:
    """Return the entries in the file's order, and the lines that belong to none."""
    parts, outside, position = [], [], 0
    headers = _table_headers(outline.lines)
    for start, end in outline.spans(starts, generous=True):
        parts.append(_part(outline.lines[start:end], dates, headers.get(start)))
        outside += outline.lines[position:start]
        position = end
    written = [part for part in parts if part.title or _is_filled_in(part)]
    return written or parts[:1], outside + outline.lines[position:]


def _is_filled_in(part: _Part) -> bool:
    """False for a bare date, and for the empty headings of a template."""
    lines = [line for line in part.body if part.stamp or not line.level]
    return any(re.search(r"\w", line.text) for line in lines)


def _part(lines: list[Line], dates: Dates, table_header: Line | None) -> _Part:
    head, *body = lines
    title = head.text
    if stamp := dates.find(head.text, head.number):
        title = _without_date(stamp)
    elif below := date_line(lines, 0):
        stamp = dates.find(below.text, below.number)
        if stamp and below in body:
            body[body.index(below)] = below._replace(text=_without_date(stamp))
    else:
        stamp = _date_in_fields(body, dates)
    title = _without_brackets(title)
    if is_item(head):
        cells = _cells_as_fields(table_header, head) if table_header else []
        body = [*(cells or [head._replace(text=title)]), *dedented(body)]
        title = "" if cells else title
    elif head.level and is_one_decision(title):
        body = [head._replace(text=title), *body]
        title = "".join(re.split(r"[:\uff1a]", title, maxsplit=1)[1:])
    elif not head.level and stamp and stamp.leads and title.endswith((".", "。")):
        body = [head._replace(text=title), *body]
    return _Part(head, plain(title), stamp, dedented(body))


def _without_date(stamp: Stamp) -> str:
    """Join the words on either side of a date, without a label such as `Date:`."""
    is_label = kind_of(stamp.before) == "time" and entry_number(stamp.before) is None
    before = "" if stamp.leads or is_label else stamp.before.rstrip("([*_ ")
    sides = [side.strip(_SEPARATORS) for side in (before, stamp.after.lstrip(")]*_ "))]
    return " — ".join(filter(None, sides))


def _without_brackets(title: str) -> str:
    """Remove brackets around a whole title, and one whose partner went with the date."""
    for opening, closing in ("()", "[]"):
        if title.startswith(opening) and title.find(closing) in (-1, len(title) - 1):
            return title[1:].removesuffix(closing)
    return title


def _date_in_fields(body: list[Line], dates: Dates) -> Stamp | None:
    """An undated entry may have a date field far down, or `Status: Accepted (2026-03-01)`."""
    for line in body:
        label = inline_label(line)
        is_field = label and label.kind in ("time", "status")
        if is_field and (stamp := dates.find(line.text, line.number)):
            return stamp
    return None


def _table_headers(lines: list[Line]) -> dict[int, Line]:
    """By the position of each row of a table, the table's first row."""
    headers: dict[int, Line] = {}
    for at, (above, line) in enumerate(pairwise(lines), 1):
        if above.text.startswith("|") and line.text.startswith("|"):
            headers[at] = headers.get(at - 1, above)
    return headers


def _cells_as_fields(header: Line, row: Line) -> list[Line]:
    """Turn a table's row into `**Column:** cell` lines, if the columns are named like fields."""
    columns, cells = (line.text[1:].split("|") for line in (header, row))
    if {kind_of(column) for column in columns} <= {None, "time"}:
        return []
    return [
        Line(row.number, f"**{plain(column)}:** {cell.strip()}")
        for column, cell in zip(columns, cells, strict=False)
        if cell.strip() and kind_of(column) != "time"
    ]


def _is_newest_first(parts: list[_Part], outside: list[Line]) -> bool:
    times = [part.stamp.time.timestamp() for part in parts if part.stamp]
    # Without dates any number will do, as in `US-012`.
    numbers = [_number(part) if times else _any_number(part) for part in parts]
    if balance := _descents(times) or _descents([n for n in numbers if n is not None]):
        return balance > 0
    return any(_SAYS_NEWEST_FIRST.search(line.text) for line in outside)


def _number(part: _Part) -> int | None:
    return entry_number(mask_date(part.head.text, "@"))


def _any_number(part: _Part) -> int | None:
    found = re.search("[0-9]{1,6}", part.title[:20])
    return int(found[0]) if found else _number(part)


def _descents(values: Sequence[float]) -> int:
    """How many more steps go down than up."""
    steps = list(pairwise(values))
    return sum(a > b for a, b in steps) - sum(a < b for a, b in steps)


def _in_time_order(parts: list[_Part]) -> list[tuple[_Part, datetime | None]]:
    """Sort by time, then by session number, then by position; and give each its own moment."""
    # `API session 2` and `Session 2` count different things.
    counted = Counter(shape_of(part.head).stem for part in parts if _number(part) is not None)
    if max(counted.values(), default=0) >= 0.9 * len(parts):
        parts = _in_numbered_order(parts)
    previous = next((part.stamp.time for part in parts if part.stamp), None)
    if not previous:
        return [(part, None) for part in parts]
    timed: list[tuple[_Part, datetime]] = []
    latest_of_day: dict[object, datetime] = {}
    for part in parts:
        time = part.stamp.time if part.stamp else previous
        # An entry without a time of day comes after the one above it of the same day.
        if not (part.stamp and part.stamp.has_clock):
            time = latest_of_day.get(time.date(), time)
        previous = latest_of_day[time.date()] = time
        timed.append((part, time))
    timed.sort(key=lambda pair: pair[1].timestamp())
    for at in range(1, len(timed)):
        (_, before), (part, time) = timed[at - 1], timed[at]
        if time.timestamp() <= before.timestamp():
            timed[at] = part, before + timedelta(milliseconds=1)
    return list(timed)


def _in_numbered_order(parts: list[_Part]) -> list[_Part]:
    """Sort a log that grew at both ends. An entry without a number stays behind its neighbour."""
    numbers, number = {}, 0
    for part in parts:
        own = _number(part)
        number = numbers[part.head.number] = number if own is None else own
    return sorted(parts, key=lambda part: numbers[part.head.number])


def _read_snapshot(file: Path, lines: list[Line], dates: Dates, decided: Decided | None) -> Reading:
    written = [line for line in lines if not line.blank]
    title = _title_of(lines)
    body = lines[title.number :] if title else lines
    name = re.sub(r"(?<=[A-Za-z])[-_]", " ", file.stem)
    stamp = _date_of_snapshot(written, dates) or dates.find(name, 1)
    made = convert(plain(title.text) if title else "", body, newest=True, decided=decided)
    time = stamp.time if stamp else None
    found = Found(made.entry, file, 1, time, (as_text(written),), latest=True)
    dated = _dated_lines(body)
    notices = [_many_dates_notice(file, dated)] if len(dated) >= _DATED_LINES_IN_A_SNAPSHOT else []
    return Reading("snapshot", [found], notices, None, tuple(made.unplaced))


def _date_of_snapshot(lines: list[Line], dates: Dates) -> Stamp | None:
    for line in lines:
        label = inline_label(line)
        text = label.value if label and label.kind == "time" else ""
        if stamp := dates.find(line.text if line.level else text, line.number):
            return stamp
    return None


def _dated_lines(lines: list[Line]) -> list[Line]:
    """The lines that hold a date and might have started an entry."""
    return [x for x in lines if not x.code and x.text[:1].strip() and has_date(x.text[:80])]


def _many_dates_notice(file: Path, dated: list[Line]) -> str:
    return (
        f"warning: {file}:{dated[0].number}: {len(dated)} dated lines became one entry. "
        "If each starts an entry, give --split a pattern that matches them"
    )


def _notices_on_text(file: Path, text: str, hidden: list[Line]) -> Iterator[str]:
    if hidden:
        yield (
            f"warning: {file}:{hidden[0].number}: a code fence holds "
            f"{count(len(hidden), 'line')} that would start an entry. "
            "Unless that is an example, close the fence above it"
        )
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        yield f"{file}:{line}: some characters are not UTF-8, and come in as \ufffd"
