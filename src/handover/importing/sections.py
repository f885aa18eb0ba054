"""Makes an entry from the labelled sections of free-form text. The rest becomes its notes."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from handover.adr import says_withdrawn
from handover.importing.dates import has_date, starts_with_date
from handover.importing.labels import Kind, Label, inline_label, is_one_decision, kind_of
from handover.importing.source import BULLET, Line, as_text, clip, plain
from handover.ledger.validate import is_placeholder
from handover.model import PRIORITY_WORDS, Entry, Item, Priority, fields_with

# Under any other label, `- **Tests**: add more` is an item and not the start of a field.
_MAY_HOLD_LABELS: tuple[Kind | None, ...] = (None, "task", "time", "agent", "status")
_PAST = re.compile(r"(?i)\b(?:iteration|update|session|previous|earlier|old|history|archived?)\b")
_NOTHING = re.compile(
    r"(?i)[\W_]*+(?:none|nothing|n/a|nil|tbd|nema|ninguno|keine|không(?: có)?|нет|无|無|なし|없음"
    r"|no (?:\w+ ){0,2}(?:items?|issues|blockers|questions))"
    r"(?: (?:yet|known|currently|identified|pending|open|so far|for now|right now|at \w+ ?\w*))?"
    r"[*_]*+(?:\s*[.!,;(\u2013\u2014]|\s+-|\W*$)|\W*$"
)
_LONGEST_TASK = 100
_LONGEST_AGENT = 40
_DATE_FIELD_WITHIN = 8
_AS_ITEMS = fields_with("knowledge", "caution", "evidence")
_STANDING: tuple[Kind, ...] = ("backlog", "decisions", "rules", "warnings")
_HANDED_OVER = re.compile(r"(?:^|— )([^\W\d][\w.]*(?: [A-Z]\w*)?) ?(?:→|->) ?(?:\(|[A-Z])")
_BY = re.compile(r"(?i)\b(?:agent|by): ?([^|,()\u2014]{1,40}?) *(?:[|,()\u2014]| -+ |$)")
_AGENT_FIRST = re.compile(r"(?i)^\W{0,9}agent: ?(?:[^|]{1,40}\| ?(?:task: ?)?|\S+$)")
_LABEL_IN_TEXT = re.compile(r"(?:^| )[*_(]{0,2}([^\W\d_]{2,20})[*_]{0,2}(?::|\uff1a)[*_]{0,2} ?")
_RECORD_NUMBER = re.compile(
    r"^\W*(?:(?:[A-Z]{1,6}-?|(?i:decision) #?)[0-9]{1,4}\b|[0-9]{1,4}(?= ?[^\w ] ))"
    r"[\]).:\s\u2013\u2014·-]*"
)
_UNTICKED = re.compile(r"(\s*)(?:[-*+•]\s+|[0-9]{1,3}[.)]\s+)?(?=\[ \] +\S)")
_STATUS = re.compile(r"(?i)\W*+status\W*:")
_CHECKBOX = re.compile(r"\[([ xX~-]?)\](?!\() *")
_FINISHED = re.compile(r"(?i)~~|[✅✔☑✓]|\W*done\W*[:\]\u2014]")
_ENDS_FINISHED = ("✅", "(done)")
_PRIORITY_WORD = "|".join(PRIORITY_WORDS)
_PRIORITY = re.compile(rf"(?i)\W{{0,6}}({_PRIORITY_WORD})(?:[ -]priority\b|[*_]*(?:[:\])]|$))")
_PRIORITY_TAG = re.compile(rf"(?i)^\[(?:{_PRIORITY_WORD})(?: priority)?\] *")
_PATH = re.compile(r"`([^`\s]{1,200})`|(?<!\S)([\w.-]+/[\w./-]*\w)")


Decided = Literal["in the heading", "in the sections"]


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

    @property
    def label(self) -> str:
        """The heading or label that it starts with. A file's title is none."""
        if self.lines and self.lines[0].level:
            return plain(self.lines[0].text) if self.lines[0].level > 1 else ""
        label = inline_label(self.lines[0]) if self.lines else None
        return label.name if label else ""


class Converted(NamedTuple):
    entry: Entry
    unplaced: list[str]
    """The labels of the sections that fit no field."""


class Point(NamedTuple):
    """A list item or a paragraph, on one line."""

    text: str
    listed: bool


def convert(
    title: str,
    body: list[Line],
    *,
    newest: bool,
    outside: Iterable[Line] = (),
    decided: Decided | None = None,
) -> Converted:
    """Make an entry of free-form text. Only the `newest` has a backlog; older lists are history.

    `outside` is the file's text that belongs to no entry. `decided` is given for a decision log,
    and says what states the decisions if no label does.
    """
    own, boxes = _take_unticked(split_sections(body))
    standing, standing_boxes = _take_unticked(map(_if_standing, split_sections(list(outside))))
    if decided and not _texts(_of(own, "decisions")):
        own = _with_decisions(own, title, decided)
    done = _what_was_done(own)
    sections = [*own, *standing]
    boxes += standing_boxes
    todos = [*_to_do_sections(sections), *(b for b in boxes if not b.past)] if newest else []
    completed = _texts(done)
    goal = next(iter(_texts(_of(sections, "task"))), "")
    named = _AGENT_FIRST.sub("", title)
    decisions, reasons = _decisions(sections)
    if decided and decisions and not named:
        named = decisions[0].text
    task = clip(plain(named or goal or next(iter(completed), "")), _LONGEST_TASK)
    # Some teams keep all their ADRs in one file, which reads as a log.
    if any(_STATUS.match(line.text) and says_withdrawn(line.text[:40]) for line in body):
        decisions = [decision._replace(struck=True) for decision in decisions]
    empty = [s for s in _of(sections, "backlog") if not _to_do_texts(s)]
    placed = set(map(id, [*done, *todos, *empty, *reasons, *_of(sections, *_AS_ITEMS)]))
    left = [_not_in_items(s) if id(s) in placed else s.lines for s in [*sections, *boxes]]
    if len(title) > _LONGEST_TASK and title not in completed:
        left.insert(0, [Line(0, title)])
    entry = Entry(
        completed="\n".join(completed) or title or goal or named,
        task=task,
        agent=_agent(title, sections),
        scope=_paths(_of(sections, "files", "task")),
        decisions=tuple(decisions),
        backlog=tuple(_to_do(text, s.group) for s in todos for text in _to_do_texts(s)),
        notes=as_text([line for lines in left for line in lines]),
    )
    for field in _AS_ITEMS:
        if field != "decisions":
            entry = entry.with_items(field, _items(sections, field))
    unplaced = [
        s.label for s in _of(sections, None, "why", "status") if id(s) not in placed and points(s)
    ]
    return Converted(entry, [label for label in unplaced if label])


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
        elif label and not inline and around is None and _has_begun(sections[-1]):
            # Any label ends the text under a heading such as `Decision: use uv`.
            sections.append(Section(None, [], [], sections[-1].past))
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
    value = plain("".join(re.split(r": |\uff1a", line.text, maxsplit=1)[1:]))
    # The labels under `Decision: use uv` are its context and its reason, not more decisions.
    headings.append(
        (line, None if own == "decisions" and (value or is_one_decision(line.text)) else kind)
    )
    if not own:
        return Section(kind, [line], [line], past)
    return Section(kind, [line], [Line(line.number, value)] if value else [], past)


def _has_begun(section: Section) -> bool:
    """Whether a section is a field that already has some text."""
    return bool(section.kind) and not all(line.blank for line in section.body)


def _opens(label: Label, around: Kind | None) -> bool:
    if around == "decisions" and label.kind in ("decisions", "why"):
        return True
    if label.bullet:
        return around in _MAY_HOLD_LABELS
    return around in (*_MAY_HOLD_LABELS, "completed") or not label.value


def _ends(field: Label, line: Line, label: Label | None) -> bool:
    if field.bullet:
        return not line.blank and not line.text[0].isspace()
    if field.kind == "why" and field.value and BULLET.match(line.text):
        return True
    if label and (not label.bullet or field.kind in _MAY_HOLD_LABELS):
        return True
    return bool(field.value) and line.blank


def date_line(lines: list[Line], heading: int) -> Line | None:
    """Find the date just below a heading: in `**Date:** 2026-03-01`, or under a `Date` heading."""
    # The heading `Decision` is followed by the decision, which may start with its date.
    takes_any_date = is_one_decision(lines[heading].text)
    for line in lines[heading + 1 : heading + 1 + _DATE_FIELD_WITHIN]:
        if line.level:
            if kind_of(line.text) != "time" or has_date(line.text):
                return None
            takes_any_date = True
        elif (label := inline_label(line)) and label.kind == "time" and has_date(label.value):
            return line._replace(text=label.value)
        elif takes_any_date and not line.code and starts_with_date(line.text):
            return line
        elif line.blank and not lines[heading].level and line.number > lines[heading].number + 1:
            return None
    return None


def points(section: Section) -> list[Point]:
    """A section's items, each with its nested items. `None` and the like are no items."""
    found: list[tuple[list[str], bool]] = []
    indent, continues = None, False
    for line in section.body:
        marker = BULLET.match(line.text)
        words = line.text[marker.end() :] if marker else line.text.strip().removeprefix("> ")
        depth = line.indent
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


def _of(sections: list[Section], *kinds: Kind | None) -> list[Section]:
    return [section for section in sections if section.kind in kinds]


def _if_standing(section: Section) -> Section:
    """Outside the entries, only a heading's list counts: an introduction may explain the fields."""
    stands = section.kind in _STANDING and section.lines and section.lines[0].level
    return section if stands else section._replace(kind=None)


def _what_was_done(sections: list[Section]) -> list[Section]:
    """The sections that say so; else the opening text, the goal, or the first text of any kind."""
    labelled = _of(sections, "completed")
    unlabelled = [section for section in _of(sections, None, "status") if points(section)]
    choices = ([s for s in labelled if not s.past], labelled, sections[:1], _of(sections, "task"))
    telling = (c for c in (*choices, unlabelled[:1]) if not is_placeholder(" ".join(_texts(c))))
    return next(telling, [])


def _to_do_sections(sections: list[Section]) -> list[Section]:
    """Current lists beat those of earlier updates, and prose counts only where there is no list."""
    found = _of(sections, "backlog")
    found = [section for section in found if not section.past] or found
    listed = [s for s in found if s.group or _has_list(s)]
    return listed or found


def _to_do_texts(section: Section) -> list[str]:
    """The items of a list, else the rows of a table, else all of the prose as one."""
    if listed := [point.text for point in points(section) if point.listed]:
        return listed
    rows = [line.text.split("|") for line in section.body if is_verbatim(line) and not line.code]
    cells = ([cell.strip() for cell in row if cell.strip(" 0123456789")] for row in rows[2:])
    texts = [" — ".join(row) for row in cells] or [" ".join(_texts([section]))]
    return [text for text in texts if text]


def _to_do(written: str, group: str) -> Item:
    box = _CHECKBOX.match(written)
    text = written[box.end() :] if box else written
    ticked = bool(box and box[1] in ("x", "X"))
    done = ticked or bool(_FINISHED.match(text)) or text.lower().endswith(_ENDS_FINISHED)
    priority: Priority = "normal"
    if marked := _PRIORITY.match(text) or _PRIORITY.match(group):
        priority = PRIORITY_WORDS[marked[1].lower()]
    text = _PRIORITY_TAG.sub("", text).replace("~~", "").strip()
    return Item(text or written, priority=priority, done=done)


def _texts(sections: list[Section]) -> list[str]:
    """The sections' items. A heading that names no field leads its first item."""
    texts = []
    for section in sections:
        first, *rest = [point.text for point in points(section)] or [""]
        group = "" if says_nothing(section.group) else section.group
        texts += [": ".join(filter(None, [group, first])), *rest]
    return [text for text in texts if text]


def _items(sections: list[Section], kind: Kind) -> tuple[Item, ...]:
    texts = _texts(_of(sections, kind))
    return tuple(Item(text.replace("~~", ""), struck=text.startswith("~~")) for text in texts)


def _decisions(sections: list[Section]) -> tuple[list[Item], list[Section]]:
    """Return the decisions, and the sections that gave their reasons.

    A reason belongs to the decisions just above it. One that follows none stays in the notes.
    """
    decisions: list[Item] = []
    used = []
    latest: range = range(0)
    for section in sections:
        texts = _texts([section])
        if section.kind == "decisions" and texts:
            latest = range(len(decisions), len(decisions) + len(texts))
            decisions += map(_decision, texts)
        elif section.kind == "why" and texts and latest:
            # Two lists of one length pair up, and otherwise the reasons are those of all.
            reasons = texts if len(texts) == len(latest) else [_joined(texts)] * len(latest)
            for at, reason in zip(latest, reasons, strict=True):
                why = f"{decisions[at].why} {reason}".strip()
                decisions[at] = decisions[at]._replace(why=why)
            used.append(section)
        elif section.kind in ("completed", "backlog") and texts:
            latest = range(0)
    return decisions, used


def _decision(written: str) -> Item:
    """Split a decision from a reason on the same line: `Use uv. **Why:** it is quick.`"""
    text, struck = written.replace("~~", ""), written.startswith("~~")
    for label in _LABEL_IN_TEXT.finditer(text):
        if label.start() and kind_of(label[1]) == "why":
            return Item(text[: label.start()].rstrip(":;"), text[label.end() :], struck=struck)
    return Item(text, struck=struck)


def _with_decisions(sections: list[Section], title: str, decided: Decided) -> list[Section]:
    """Mark what states the decisions in a decision log that labels none."""
    if decided == "in the sections":
        return [s._replace(kind=s.kind or "decisions") if _has_list(s) else s for s in sections]
    opening, *rest = sections
    statement = _RECORD_NUMBER.sub("", title) or next(iter(_texts(_of(rest, "task"))), "")
    if not statement:
        return [opening._replace(kind="decisions"), *rest]
    stated = Section("decisions", [], [Line(0, statement)])
    if _of(rest, "why") or _texts([opening]) == [title]:
        return [opening, stated, *rest]
    return [stated, opening._replace(kind="why"), *rest]


def _take_unticked(sections: Iterable[Section]) -> tuple[list[Section], list[Section]]:
    """Return the sections without their unticked boxes, and those as to-do sections."""
    kept, boxes = [], []
    for section in sections:
        taken = [] if section.kind == "backlog" else _unticked_lines(section.body)
        numbers = {line.number for line in taken}
        lines = [line for line in section.lines if line.number not in numbers]
        body = [line for line in section.body if line.number not in numbers]
        kept.append(section._replace(lines=lines, body=body))
        if taken:
            boxes.append(Section("backlog", taken, taken, section.past))
    return kept, boxes


def _unticked_lines(lines: list[Line]) -> list[Line]:
    """Each unticked box as an item of a flat list, with the lines that are indented under it."""
    taken, indent = [], None
    for line in lines:
        box = None if line.code or line.level else _UNTICKED.match(line.text)
        if box:
            taken.append(line._replace(text=f"- {line.text[box.end() :]}"))
            indent = len(box[1])
        elif indent is not None and line.indent > indent:
            taken.append(line._replace(text=line.text[indent:]))
        else:
            indent = None
    return taken


def _has_list(section: Section) -> bool:
    return any(point.listed for point in points(section))


def _joined(texts: list[str]) -> str:
    """List items as one text."""
    ended = [text if text.endswith(tuple(".!?:;。")) else f"{text};" for text in texts[:-1]]
    return " ".join([*ended, texts[-1]])


def _not_in_items(section: Section) -> list[Line]:
    """All of a section whose items do not carry the whole of it; of any other, nothing."""
    prose_beside_list = section.kind == "backlog" and len({p.listed for p in points(section)}) > 1
    dismissed = any(says_nothing(line.text) and len(line.text) > 30 for line in section.body)
    lossy = prose_beside_list or dismissed or any(map(is_verbatim, section.body))
    return section.lines if lossy else []


def _agent(title: str, sections: list[Section]) -> str:
    named = _BY.search(title) or _HANDED_OVER.search(title)
    agent = next(iter(_texts(_of(sections, "agent"))), named[1] if named else "")
    return clip(plain(agent), _LONGEST_AGENT)


def _paths(sections: list[Section]) -> tuple[str, ...]:
    """What may be paths; the caller knows which of them exist."""
    lines = (line.text for section in sections for line in section.body)
    return tuple(dict.fromkeys(a or b for text in lines for a, b in _PATH.findall(text)))
