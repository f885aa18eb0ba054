"""Finds the lines at which the entries of a free-form log start.

No form of heading is built in. Every line has a shape: its markup, and its words up to the first
date or number. Lines of one shape are a series, and the log's headings are the series that
divides the file into entries: `=== Session 4 ===`, `## US-012` and `[2026-03-01]` alike.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from handover.importing.dates import has_date, mask_date, starts_with_date
from handover.importing.labels import entry_number, inline_label, is_one_decision, kind_of
from handover.importing.sections import date_line
from handover.importing.source import BULLET, RULE, Line, dedented, end_of_section

_DATE, _NUMBER = "@", "9"
_TOKEN = re.compile(r"@|\d+|[^\W\d_]+|[:\uff1a]")
_MARKUP = re.compile(r"[ -/:-?\[-`{-~【]*")
_TICKET = re.compile(r"\W*[A-Z]{1,10}-[0-9]")
_ENTRY_FIELDS = {"completed", "decisions"}
_TEMPLATE = re.compile(r"(?:\[[^\[\]\d]*+\][^\w\[]*+)++")
"""A heading that is only placeholders: `[Date] - [Topic]`."""
_LONGEST_STEM = 5
_LONGEST_HEADING = 120
_MOST_SERIES = 40
_LEAST_COVERAGE = 0.45
"""The share of a file's text that must lie in the entries."""
_MOST = 0.6
"""The share that counts as most of something."""


class Shape(NamedTuple):
    markup: str
    stem: tuple[str, ...] = ()
    """The first words, up to and with a date, a number or a colon."""

    @property
    def is_numbered(self) -> bool:
        """Whether it is a word and a number, as in `Session 4`."""
        return len(self.stem) > 1 and self.stem[-1] == _NUMBER


class Evidence(IntEnum):
    """What shows that the lines of a series start entries, weakest first."""

    NONE = 0
    SAME_FIELDS = 1
    NAMED = 2
    DATED = 3


class _Series(NamedTuple):
    starts: list[int]
    evidence: Evidence


def shape_of(line: Line) -> Shape:
    """Return what a line has in common with the lines that look like it."""
    text = line.text[:_LONGEST_HEADING]
    markup = "#" * line.level or _markup(text)
    if is_item(line):
        markup, text = text[0] if text[0] == "|" else "-", BULLET.sub("", text, count=1)
    if starts_with_date(text):
        return Shape(markup, (_DATE,))
    stem: list[str] = []
    for token in _TOKEN.findall(mask_date(text.replace(_DATE, " "), _DATE).lower()):
        if token == _DATE or token.isdigit():
            return Shape(markup, (*stem, _DATE if token == _DATE else _NUMBER))
        if len(stem) == _LONGEST_STEM or ":" in stem:
            break
        stem.append(":" if token == "\uff1a" else token)
    return Shape(markup, tuple(stem))


def is_item(line: Line) -> bool:
    """Whether a line starts a list item or a table row, flush left."""
    return not (line.code or line.level) and bool(re.match(r"[-*+] |\||\d{1,3}\. ", line.text))


def _markup(text: str) -> str:
    found = _MARKUP.match(text)
    return found[0].replace(" ", "") if found else ""


class Outline:
    """A file's lines, with the means to find its entries. Positions count from 0."""

    def __init__(self, lines: list[Line], *, of_decisions: bool = False) -> None:
        self.lines = lines
        self._of_decisions = of_decisions
        self._shapes = {
            at: shape_of(line)
            for at, line in enumerate(lines)
            if line.text[:1].strip() and not line.code
        }
        self._heading_uses = Counter(line.text for line in lines if line.level)
        self._text_before = [0, *accumulate(len(line.text.strip()) for line in lines)]

    def find_starts(self) -> list[int]:
        """Return where each entry starts; nothing if the file is no log."""
        dated = self.dated_headings()
        candidates = list(self._candidates())
        is_log = len(dated) > 1 and self._coverage(dated) >= _LEAST_COVERAGE
        if is_log and any(has_date(self.lines[at].text) for at in dated):
            starts = dated
        elif is_log:
            # The date fields may belong to other lines, that only sometimes follow a heading.
            starts = _best([_Series(dated, Evidence.DATED), *candidates])
        elif candidates:
            starts = _best(candidates)
        elif len(dated) > 1 or (dated and self._is_lone_entry(dated[0])):
            starts = dated
        else:
            return []
        starts = sorted({*starts, *self._in_other_styles(starts, dated)})
        starts = sorted({*starts, *self._undated_peers(starts)})
        return [at for at in starts if not (dated and self._is_in_standing_field(at, dated))]

    def starts_matching(self, pattern: re.Pattern[str]) -> list[int]:
        """Return the lines that match. A separator such as `---` stands for the line after it."""
        starts, waiting = [], False
        for at, line in enumerate(self.lines):
            waiting = waiting or (not line.code and bool(pattern.search(line.raw)))
            if waiting and not line.blank:
                starts.append(at)
                waiting = False
        return starts

    def dated_headings(self) -> list[int]:
        """Return the headings, of any level, that hold a date or have a date field below them."""
        headings = [at for at, line in enumerate(self.lines) if line.level]
        found, inside_until = [], 0
        for at in headings:
            text = self.lines[at].text
            if at == headings[0] and self._is_title(at):
                continue
            is_nested = at < inside_until or kind_of(text) == "backlog"
            if kind_of(text) == "completed" and not has_date(text):
                continue
            if is_nested and not (starts_with_date(text) or self._is_dated_session(at)):
                continue
            if self._is_dated(at):
                found.append(at)
                inside_until = max(inside_until, end_of_section(self.lines, at))
        return self._without_strays(found)

    def spans(self, starts: Sequence[int], *, generous: bool = False) -> Iterator[tuple[int, int]]:
        """Yield each entry's start and end. A `generous` one keeps all up to the next entry."""
        around = [line.level for line in self.lines[: starts[0]] if line.level]
        for start, stop in pairwise([*starts, len(self.lines)]):
            level = self.lines[start].level or (around[-1] if around else 0)
            yield start, self._end(start, stop, level, generous)

    def hidden_in_fences(self, starts: Sequence[int]) -> list[Line]:
        """Return the lines of code that would otherwise have started an entry."""
        shapes = {self._shapes.get(at) for at in starts if not is_item(self.lines[at])}
        markups = {shape.markup for shape in shapes if shape} or {"##", "###"}
        hidden = []
        for line in (line for line in self.lines if line.code and line.text[:1].strip()):
            heading = line.uncovered()
            shape = shape_of(heading)
            if has_date(heading.text):
                if shape in shapes or (heading.level and shape.markup in markups):
                    hidden.append(line)
            elif shape.is_numbered and shape in shapes:
                hidden.append(line)
        return hidden

    def _without_strays(self, starts: list[int]) -> list[int]:
        """Where most lines have one shape, drop the odd sections before and after those."""
        shapes = Counter(self._shapes[at] for at in starts)
        usual = [at for at in starts if shapes[self._shapes[at]] >= max(2, _MOST * len(starts))]
        if not usual:
            return starts
        return [
            at
            for at in starts
            if usual[0] <= at <= usual[-1]
            or has_date(self.lines[at].text)
            or _names_an_entry(self.lines[at])
        ]

    def _end(self, start: int, stop: int, level: int, generous: bool) -> int:
        following = range(start + 1, stop)
        if is_item(self.lines[start]):
            return next((at for at in following if self.lines[at].text[:1].strip()), stop)
        is_last = stop == len(self.lines)
        for at in following:
            line = self.lines[at]
            if not 0 < line.level <= level:
                continue
            # Some logs write an entry's fields as headings of the entry's own level.
            if self._text_in(start + 1, at) == 0 and kind_of(line.text):
                level = line.level - 1
            elif self._heading_uses[line.text] > 1:
                continue
            elif is_last or not (kind_of(line.text) or (generous and line.level == level)):
                return at
        return stop

    def _candidates(self) -> Iterator[_Series]:
        """Yield each series that could be the log's headings."""
        for members in self._series():
            starts = self._without_strays(self._without_repeats(members))
            divides = len(starts) > 1 and self._divides_the_file(starts)
            if divides and (evidence := self._evidence(starts)):
                yield _Series(starts, evidence)

    def _series(self) -> list[list[int]]:
        """Group the lines by all that they can have in common, the largest groups first."""
        groups: defaultdict[object, list[int]] = defaultdict(list)
        for at, shape in self._shapes.items():
            line = self.lines[at]
            if is_item(line):
                is_row = shape.markup == "|"
                if shape.stem == (_DATE,) or (is_row and has_date(line.text)):
                    groups[shape.markup].append(at)
                continue
            if line.level:
                groups[shape].append(at)
                if not self._is_title(at):
                    groups[shape.markup].append(at)
            elif has_date(line.text[:_LONGEST_HEADING]):
                groups[shape].append(at)
                if self._opens_paragraph(at) and _is_caption(line):
                    groups[shape.markup, _DATE].append(at)
            elif self._opens_paragraph(at) and (shape.is_numbered or self._is_dated(at)):
                groups[shape].append(at)
            if self._follows_rule(at):
                groups[RULE].append(at)
        return sorted(groups.values(), key=len, reverse=True)[:_MOST_SERIES]

    def _without_repeats(self, members: list[int]) -> list[int]:
        """Leave out a line such as `Session 6 summary`, if a dated line starts session 6."""
        numbers = {at: entry_number(self.lines[at].text) for at in members}
        dated = {at for at in members if self.lines[at].level or self._is_dated(at)}
        taken = {numbers[at] for at in dated} - {None}
        return [at for at in members if at in dated or numbers[at] not in taken]

    def _divides_the_file(self, starts: list[int]) -> bool:
        """False for a cluster of lines, such as a list of updates above a snapshot."""
        spans = list(self.spans(starts))
        sizes = [self._text_in(start, end) for start, end in spans]
        if sum(self._has_content(start, end) for start, end in spans) < 2:
            return False
        is_spread = sizes[-1] <= 6 * sum(sizes[:-1])
        return is_spread and self._coverage(starts) >= _LEAST_COVERAGE

    def _evidence(self, starts: list[int]) -> Evidence:
        heads = [self.lines[at] for at in starts]
        enough = _MOST * len(starts)
        if sum(map(self._is_dated, starts)) >= enough:
            return Evidence.DATED
        if sum(map(_names_an_entry, heads)) >= enough:
            return Evidence.NAMED
        peers = sum(line.level == heads[0].level for line in self.lines)
        is_rare = heads[0].level and len(starts) < _MOST * peers
        # One state has a Summary and Next steps. Entries have names of their own, or all the same.
        are_fields = sum(bool(kind_of(head.text)) for head in heads) >= enough
        if len({head.text for head in heads}) == 1:
            return Evidence.SAME_FIELDS if kind_of(heads[0].text) == "task" else Evidence.NONE
        if is_rare or are_fields:
            return Evidence.NONE
        bodies = [dedented(self.lines[start + 1 : end]) for start, end in self.spans(starts)]
        if sum(map(self._reads_as_entry, bodies)) >= enough:
            return Evidence.SAME_FIELDS
        return Evidence.NONE

    def _reads_as_entry(self, body: list[Line]) -> bool:
        """Whether text says what was done or decided. In a decision log any prose does."""
        if self._of_decisions:
            has_prose = (line.text[:1].strip() and not is_item(line) for line in body)
            return any(has_prose) or not _kinds_in(body).isdisjoint({"decisions", "why"})
        return bool(_kinds_in(body) & _ENTRY_FIELDS)

    def _undated_peers(self, starts: list[int]) -> Iterator[int]:
        """Yield the headings beside the entries' own that are numbered alike, or have fields."""
        level = min(filter(None, (self.lines[at].level for at in starts)), default=0)
        numbered = {self._shapes[at] for at in starts if self._shapes[at].is_numbered}
        taken = set(starts)
        named = {self.lines[at].level for at in starts if _names_an_entry(self.lines[at])}
        for at, line in enumerate(self.lines):
            if not line.level or line.level not in {level, *named}:
                continue
            if self._is_title(at) or self._holds(at, starts) or _TEMPLATE.fullmatch(line.text):
                continue
            # Directly below an entry's first line, `Decision` is a field of that entry.
            if is_one_decision(line.text) and self._text_line_above(at) in taken:
                continue
            is_unique = not kind_of(line.text) and self._heading_uses[line.text] == 1
            if self._shapes.get(at) in numbered or _names_an_entry(line):
                yield at
            elif line.level == level and at > starts[0] and is_unique:
                kinds = _kinds_in(self.lines[at + 1 : end_of_section(self.lines, at)])
                if kinds & _ENTRY_FIELDS or (len(kinds) > 1 and at < starts[-1]):
                    yield at

    def _in_other_styles(self, starts: list[int], dated: list[int]) -> Iterator[int]:
        """Yield the entries that were written, before or after these, in another style."""
        spans = list(self.spans(starts))
        inside = {at for start, end in spans for at in range(start, end)}
        yield from (at for at in dated if at not in inside and not self._holds(at, starts))
        for members in self._series():
            heads = [self.lines[at] for at in members]
            if all(head.level and entry_number(head.text) for head in heads) and len(heads) > 1:
                yield from (
                    at for at in members if at not in inside and not self._holds(at, starts)
                )
            if any(head.level or is_item(head) for head in heads) or not has_date(heads[0].text):
                continue
            others = [at for at in members if not self._dates_line_above(at)]
            outside = [at for at in others if at not in inside]
            if len(outside) > 1 and not self._are_adjacent(outside):
                yield from outside
            elif len(others) > 2 and others[0] > starts[-1] and not inline_label(heads[0]):
                yield from others

    def _is_in_standing_field(self, at: int, dated: list[int]) -> bool:
        """Whether a heading is under one such as `Next up`, beside the dated entries."""
        above = (n for n in range(at - 1, -1, -1) if 0 < self.lines[n].level < self.lines[at].level)
        parent = next(above, None)
        if parent is None or self._holds(parent, dated):
            return False
        return kind_of(self.lines[parent].text) in ("backlog", "warnings")

    def _is_lone_entry(self, at: int) -> bool:
        """False for the one dated section of a snapshot."""
        line = self.lines[at]
        peers = sum(other.level == line.level for other in self.lines) - 1
        return peers < 2 or _is_dated_like_an_entry(line.text)

    def _is_title(self, at: int) -> bool:
        """Whether a heading is the file's own: the first, with all else below it."""
        line = self.lines[at]
        if any(self.lines[before].level for before in range(at - 1, -1, -1)):
            return False
        if end_of_section(self.lines, at) < len(self.lines):
            return False
        return not _is_dated_like_an_entry(line.text) and (
            line.level == 1 or not has_date(line.text)
        )

    def _is_dated(self, at: int) -> bool:
        return has_date(self.lines[at].text) or date_line(self.lines, at) is not None

    def _is_dated_session(self, at: int) -> bool:
        text = self.lines[at].text
        return has_date(text) and self._shapes[at].is_numbered and entry_number(text) is not None

    def _dates_line_above(self, at: int) -> bool:
        above = self._text_line_above(at)
        return above is not None and bool(self.lines[above].level) and not self._follows_rule(at)

    def _holds(self, heading: int, starts: list[int]) -> bool:
        end = end_of_section(self.lines, heading)
        return bisect_right(starts, heading) < bisect_left(starts, end)

    def _are_adjacent(self, positions: list[int]) -> bool:
        return positions[-1] - positions[0] < len(positions)

    def _has_content(self, start: int, end: int) -> bool:
        """False for a date with nothing after it, such as a footer's `Last updated`."""
        return self._text_in(start + 1, end) > 0 or not inline_label(self.lines[start])

    def _opens_paragraph(self, at: int) -> bool:
        return at == 0 or self.lines[at - 1].blank or bool(self.lines[at - 1].level)

    def _follows_rule(self, at: int) -> bool:
        above = self._text_line_above(at)
        between = self.lines[0 if above is None else above + 1 : at]
        return any(RULE.match(line.raw) for line in between)

    def _text_line_above(self, at: int) -> int | None:
        return next((n for n in range(at - 1, -1, -1) if not self.lines[n].blank), None)

    def _coverage(self, starts: list[int]) -> float:
        covered = sum(self._text_in(start, end) for start, end in self.spans(starts))
        return covered / self._text_before[-1]

    def _text_in(self, start: int, end: int) -> int:
        """Count the characters in these lines."""
        return self._text_before[end] - self._text_before[start]


def _best(candidates: list[_Series]) -> list[int]:
    """Choose among series. Several lines repeat in every entry, and its heading is the first."""
    strongest = max(series.evidence for series in candidates)
    rivals = [series.starts for series in candidates if series.evidence == strongest]
    # Undated series nest, as the tasks of a session do, and then the outer one is the log's.
    model = max(rivals, key=len) if strongest == Evidence.DATED else min(rivals)
    alike = [s.starts for s in candidates if _MOST <= len(s.starts) / len(model) <= 1 / _MOST]
    return min(alike, key=lambda starts: (starts[0], -len(starts)))


def _names_an_entry(line: Line) -> bool:
    """`Session 4`, `US-012`, or `Decision`."""
    if shape_of(line).is_numbered:
        return entry_number(line.text) is not None or bool(_TICKET.match(line.text))
    return bool(line.level) and is_one_decision(line.text)


def _is_dated_like_an_entry(text: str) -> bool:
    return has_date(text) and (starts_with_date(text) or "session" in text.lower())


def _is_caption(line: Line) -> bool:
    """Whether a line is set like a title: all in bold or brackets, or short and no sentence."""
    text = line.text.removeprefix("> ")
    if (label := inline_label(line)) and label.value:
        return False
    if text.startswith("**"):
        return has_date(text.split("**")[1])
    return len(text) < _LONGEST_HEADING and not text.endswith((".", "。"))


def _kinds_in(lines: list[Line]) -> set[str]:
    labels = filter(None, map(inline_label, lines))
    kinds = [*(label.kind for label in labels), *(kind_of(x.text) for x in lines if x.level)]
    return set(filter(None, kinds))
