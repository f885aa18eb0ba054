"""Making an entry of one free-form entry's sections. What fits no field becomes its notes."""

import re
from collections.abc import Iterable

from handover.ledger.importing.labels import Kind, says_withdrawn
from handover.ledger.importing.lines import Line, as_text, clip, plain
from handover.ledger.importing.sections import (
    Section,
    is_verbatim,
    points,
    says_nothing,
    split_sections,
)
from handover.ledger.quality import is_placeholder
from handover.model import Entry, Item, Priority

_LONGEST_TASK = 100
_LONGEST_AGENT = 40

_AS_ITEMS: tuple[Kind, ...] = ("decisions", "why", "rules", "warnings", "validation", "unverified")
_STANDING: tuple[Kind, ...] = ("backlog", "decisions", "rules", "warnings")
_HANDED_OVER = re.compile(r"(?:^|— )([^\W\d][\w.]*(?: [A-Z]\w*)?) ?(?:→|->) ?(?:\(|[A-Z])")
_BY = re.compile(r"(?i)\b(?:agent|by): ?([^|,()\u2014]{1,40}?) *(?:[|,()\u2014]| -+ |$)")
_AGENT_FIRST = re.compile(r"(?i)^\W{0,9}agent: ?(?:[^|]{1,40}\| ?(?:task: ?)?|\S+$)")
_REASON = re.compile(r"(?i) [*_(]{0,2}(?:why|reason|rationale)[*_]{0,2}:[*_]{0,2} ")
_STATUS = re.compile(r"(?i)\W*+status\W*:")
_CHECKBOX = re.compile(r"\[([ xX~-]?)\](?!\() *")
_FINISHED = re.compile(r"(?i)~~|[✅✔☑✓]|\W*done\W*[:\]\u2014]")
_ENDS_FINISHED = ("✅", "(done)")
_PRIORITY = re.compile(
    r"(?i)\W{0,6}(?:(?P<high>high|urgent|critical|p0|p1)|low|optional|nice to have|p3)"
    r"(?:[ -]priority\b|[*_]*(?:[:\])]|$))"
)
_PRIORITY_TAG = re.compile(r"(?i)^\[(?:high|normal|medium|low)(?: priority)?\] *")
_PATH = re.compile(r"`([^`\s]{1,200})`|(?<!\S)([\w.-]+/[\w./-]*\w)")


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
    placed = {id(section) for section in [*done, *todos, *empty, *_of(sections, *_AS_ITEMS)]}
    left = [_unplaced(section) if id(section) in placed else section.lines for section in sections]
    if len(title) > _LONGEST_TASK and title not in completed:
        left.insert(0, [Line(0, title)])
    return Entry(
        completed="\n".join(completed) or title or goal,
        task=task,
        agent=_agent(title, sections),
        scope=_paths(_of(sections, "files", "task")),
        decisions=tuple(decisions),
        rules=_items(sections, "rules"),
        backlog=tuple(_to_do(text, s.group) for s in todos for text in _to_do_texts(s)),
        warnings=_items(sections, "warnings"),
        validation=_items(sections, "validation"),
        unverified=_items(sections, "unverified"),
        notes=as_text([line for lines in left for line in lines]),
    )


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
        priority = "high" if marked["high"] else "low"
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
