"""Makes an entry from the labelled sections of free-form text. The rest becomes its notes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from handover.adr import says_withdrawn
from handover.importing.dates import Dates, Stamp, has_date
from handover.importing.labels import Kind, Label, inline_label, kind_of
from handover.importing.source import BULLET, Line, as_text, clip, plain
from handover.ledger.validate import is_placeholder
from handover.model import PRIORITY_WORDS, Entry, Item, Priority, fields_with

# Under any other label, `- **Tests**: add more` is an item and not the start of a field.
_MAY_HOLD_LABELS: tuple[Kind | None, ...] = (None, "task", "time", "agent")
_PAST = re.compile(r"(?i)\b(?:iteration|update|session|previous|earlier|old|history|archived?)\b")
_NOTHING = re.compile(
    r"(?i)[\W_]*+(?:none|nothing|n/a|nil|tbd|nema|ninguno|keine|không(?: có)?|нет|无|無|なし|없음"
    r"|no (?:\w+ ){0,2}(?:items?|issues|blockers|questions))"
    r"(?: (?:yet|known|currently|identified|pending|open|so far|for now|right now|at \w+ ?\w*))?"
    r"[*_]*+(?:\s*[.!,;(\u2013\u2014]|\s+-|\W*$)|\W*$"
)
_LONGEST_TASK = 100
_LONGEST_AGENT = 40
_AS_ITEMS = fields_with("knowledge", "caution", "evidence")
_STANDING: tuple[Kind, ...] = ("backlog", "decisions", "rules", "warnings")
_HANDED_OVER = re.compile(r"(?:^|— )([^\W\d][\w.]*(?: [A-Z]\w*)?) ?(?:→|->) ?(?:\(|[A-Z])")
_BY = re.compile(r"(?i)\b(?:agent|by): ?([^|,()\u2014]{1,40}?) *(?:[|,()\u2014]| -+ |$)")
_AGENT_FIRST = re.compile(r"(?i)^\W{0,9}agent: ?(?:[^|]{1,40}\| ?(?:task: ?)?|\S+$)")
_REASON = re.compile(r"(?i) [*_(]{0,2}(?:why|reason|rationale)[*_]{0,2}:[*_]{0,2} ")
_STATUS = re.compile(r"(?i)\W*+status\W*:")
_CHECKBOX = re.compile(r"\[([ xX~-]?)\](?!\() *")
_FINISHED = re.compile(r"(?i)~~|[✅✔☑✓]|\W*done\W*[:\]\u2014]")
_ENDS_FINISHED = ("✅", "(done)")
_PRIORITY_WORD = "|".join(PRIORITY_WORDS)
_PRIORITY = re.compile(rf"(?i)\W{{0,6}}({_PRIORITY_WORD})(?:[ -]priority\b|[*_]*(?:[:\])]|$))")
_PRIORITY_TAG = re.compile(rf"(?i)^\[(?:{_PRIORITY_WORD})(?: priority)?\] *")
_PATH = re.compile(r"`([^`\s]{1,200})`|(?<!\S)([\w.-]+/[\w./-]*\w)")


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


def convert(title: str, body: list[Line], *, newest: bool, outside: Iterable[Line] = ()) -> Entry:
    """The fields of an entry. Only the `newest` has a backlog; older to-do lists are history."""
    sections = split_sections(body)
    done = _what_was_done(sections)
    sections += map(_if_standing, split_sections(list(outside)))
    todos = _to_do_sections(sections) if newest else []
    completed = _texts(done)
    goal = next(iter(_texts(_of(sections, "task"))), "")
    named = _AGENT_FIRST.sub("", title)
    task = clip(plain(named or goal or next(iter(completed), "")), _LONGEST_TASK)
    decisions = [_decision(text) for text in _texts(_of(sections, "decisions"))]
    if reasons := " ".join(_texts(_of(sections, "why"))):
        decisions.append(Item(goal or title or task or "The work of this entry", why=reasons))
    # Some teams keep all their ADRs in one file, which reads as a log.
    if any(_STATUS.match(line.text) and says_withdrawn(line.text[:40]) for line in body):
        decisions = [decision._replace(struck=True) for decision in decisions]
    empty = [s for s in _of(sections, "backlog") if not _to_do_texts(s)]
    placed = {id(section) for section in [*done, *todos, *empty, *_of(sections, "why", *_AS_ITEMS)]}
    left = [_unplaced(section) if id(section) in placed else section.lines for section in sections]
    if len(title) > _LONGEST_TASK and title not in completed:
        left.insert(0, [Line(0, title)])
    entry = Entry(
        completed="\n".join(completed) or title or goal,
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
    return entry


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


def _of(sections: list[Section], *kinds: Kind | None) -> list[Section]:
    return [section for section in sections if section.kind in kinds]


def _if_standing(section: Section) -> Section:
    """Outside the entries, only a heading's list counts: an introduction may explain the fields."""
    stands = section.kind in _STANDING and section.lines and section.lines[0].level
    return section if stands else section._replace(kind=None)


def _what_was_done(sections: list[Section]) -> list[Section]:
    """The sections that say so; else the opening text, the goal, or the first text of any kind."""
    labelled = _of(sections, "completed")
    unlabelled = [section for section in _of(sections, None) if points(section)]
    choices = ([s for s in labelled if not s.past], labelled, sections[:1], _of(sections, "task"))
    telling = (c for c in (*choices, unlabelled[:1]) if not is_placeholder(" ".join(_texts(c))))
    return next(telling, [])


def _to_do_sections(sections: list[Section]) -> list[Section]:
    """Current lists beat those of earlier updates, and prose counts only where there is no list."""
    found = _of(sections, "backlog")
    found = [section for section in found if not section.past] or found
    listed = [s for s in found if s.group or any(point.listed for point in points(s))]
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


def _decision(text: str) -> Item:
    decision, *why = _REASON.split(text.replace("~~", ""), maxsplit=1)
    return Item(decision, "".join(why), struck=text.startswith("~~"))


def _unplaced(section: Section) -> list[Line]:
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
