"""The labelled sections of one free-form entry, and the items in a section."""

import re
from typing import NamedTuple

from handover.ledger.importing.dates import Dates, Stamp, has_date
from handover.ledger.importing.labels import Kind, Label, inline_label, kind_of
from handover.ledger.importing.lines import BULLET, Line, plain

# Under any other label, `- **Tests**: add more` is an item and not the start of a field.
_MAY_HOLD_LABELS: tuple[Kind | None, ...] = (None, "task", "time", "agent")
_PAST = re.compile(r"(?i)\b(?:iteration|update|session|previous|earlier|old|history|archived?)\b")
_NOTHING = re.compile(
    r"(?i)[\W_]*+(?:none|nothing|n/a|nil|tbd|nema|ninguno|keine|không(?: có)?|нет|无|無|なし|없음"
    r"|no (?:\w+ ){0,2}(?:items?|issues|blockers|questions))"
    r"(?: (?:yet|known|currently|identified|pending|open|so far|for now|right now|at \w+ ?\w*))?"
    r"[*_]*+(?:\s*[.!,;(\u2013\u2014]|\s+-|\W*$)|\W*$"
)


class Section(NamedTuple):
    kind: Kind | None
    lines: list[Line]
    """All of it, label included."""
    body: list[Line]
    past: bool = False
    """It is part of an earlier update that the file still carries."""

    @property
    def group(self) -> str:
        """Its heading, if that names no field: `High priority` under `Next steps`."""
        heading = self.body[0].text if self.body and self.body[0].level else ""
        return re.sub(r"^[0-9.)]+ ", "", plain(heading))


class Point(NamedTuple):
    """A list item or a paragraph, on one line."""

    text: str
    listed: bool


def split_sections(lines: list[Line]) -> list[Section]:
    """Each line goes to exactly one section. The first holds what precedes all labels."""
    sections = [Section(None, [], [])]
    headings: list[tuple[Line, Kind | None]] = []
    inline: Label | None = None
    for line in lines:
        around = headings[-1][1] if headings else None
        if line.level:
            headings = [(above, kind) for above, kind in headings if above.level < line.level]
            sections.append(_under_heading(line, headings))
            inline = None
            continue
        label = inline_label(line)
        if inline and _ends(inline, line, label):
            sections.append(Section(around, [], [], sections[-1].past))
            inline = None
        if label and label.kind and _opens(label, inline.kind if inline else around):
            value = [line._replace(text=label.value)] if label.value else []
            sections.append(Section(label.kind, [line], value, sections[-1].past))
            inline = label
        else:
            sections[-1].lines.append(line)
            sections[-1].body.append(line)
    return sections


def _under_heading(line: Line, headings: list[tuple[Line, Kind | None]]) -> Section:
    """Start a heading's section. One that names no field belongs to the field around it."""
    own = kind_of(line.text)
    around = headings[-1][1] if headings else None
    if around == "backlog" and own != "completed":
        own = None
    past = any(_PAST.search(above.text) for above, _ in headings if above.level > 1)
    kind = own or (None if around in _MAY_HOLD_LABELS else around)
    headings.append((line, kind))
    if not own:
        return Section(kind, [line], [line], past)
    value = plain(line.text.partition(": ")[2])
    return Section(kind, [line], [Line(line.number, value)] if value else [], past)


def _opens(label: Label, around: Kind | None) -> bool:
    if label.bullet:
        return around in _MAY_HOLD_LABELS
    return around in (*_MAY_HOLD_LABELS, "completed") or not label.value


def _ends(field: Label, line: Line, label: Label | None) -> bool:
    if field.bullet:
        return not line.blank and not line.text[0].isspace()
    if label and (not label.bullet or field.kind in _MAY_HOLD_LABELS):
        return True
    return bool(field.value) and line.blank


def date_field(lines: list[Line], dates: Dates) -> Stamp | None:
    """The date that `**Date:** 2026-03-01` or a `Date` heading gives, before other headings."""
    under_heading = False
    for line in lines:
        if line.level:
            if under_heading or kind_of(line.text) != "time" or has_date(line.text):
                break
            under_heading = True
        label = inline_label(line)
        value = line.text if under_heading else ""
        if label and label.kind == "time":
            value = label.value
        if stamp := dates.find(value, line.number):
            return stamp
    return None


def points(section: Section) -> list[Point]:
    """A section's items, each with its nested items. `None` and the like are no items."""
    found: list[tuple[list[str], bool]] = []
    indent, continues = None, False
    for line in section.body:
        marker = BULLET.match(line.text)
        words = line.text[marker.end() :] if marker else line.text.strip().removeprefix("> ")
        depth = len(line.text) - len(line.text.lstrip())
        if line.level or line.blank or is_verbatim(line):
            continues = False
            continue
        if indent is not None and depth > indent + bool(marker):
            pieces = found[-1][0]
            if marker and not pieces[-1].rstrip("*").endswith((":", ".", ";", ",")):
                pieces[-1] += ";" if len(pieces) > 1 else ":"
            pieces.append(words)
        elif continues and not marker:
            found[-1][0].append(words)
        else:
            found.append(([words], bool(marker)))
            indent = depth if marker else None
        continues = True
    joined = (Point(" ".join(pieces), listed) for pieces, listed in found)
    return [point for point in joined if not says_nothing(point.text)]


def says_nothing(text: str) -> bool:
    """Whether this is what people write in a field that they mean to leave empty."""
    return bool(_NOTHING.match(text))


def is_verbatim(line: Line) -> bool:
    """Code and tables do not survive as items."""
    return line.code or line.text.lstrip().startswith("|")
