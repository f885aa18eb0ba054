"""Dividing an entry's body into fields and their items, as the tool writes them or people do."""

import re
from typing import NamedTuple

_SYNONYMS = {
    "scope": ["scope"],
    "completed": ["completed", "done"],
    "decisions": ["decision rationale", "decisions rationale", "decision", "decisions"],
    "why": ["why", "rationale", "reason"],
    "rules": ["rule", "rules"],
    "backlog": ["unfinished work", "unfinished", "backlog", "todo", "todos", "to do", "next steps"],
    "warnings": ["warning", "warnings"],
    "validation": ["validation", "validated"],
    "unverified": ["not verified", "unverified"],
    "proposed": ["proposed"],
    "closes": ["closes"],
    "supersedes": ["supersedes"],
    "notes": ["note", "notes"],
}
_FIELD_NAMES = {label: name for name, labels in _SYNONYMS.items() for label in labels}

_LABEL = re.compile(
    r"(?P<bullet>[-*+]\s+)?+[^\w*#\[`~<]{0,8}+"
    r"(?:(?:\*\*|__)(?P<bold>[^*_:]{1,60}+)(?::(?:\*\*|__)|(?:\*\*|__)\s*+(?::|$))"
    r"|#+\s(?P<title>.{1,60})$"
    r"|(?P<plain>[A-Za-z][A-Za-z &()-]{2,50}+):(?!\S))"
    r"\s*+(?P<value>.*)"
)
_MARKER = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)])(?:\s+|$)")
_FENCE = re.compile(r"(```+(?!.*`)|~~~+)")
_BREAK = re.compile(r"(?:[-*_][ \t]*){3,}$|<!--")


class RawItem(NamedTuple):
    offset: int
    """Lines from the start of the body."""
    lines: list[str]


class Body(NamedTuple):
    fields: dict[str, list[RawItem]]
    unknown: list[str]
    """The lines of unknown fields, and loose text between fields."""
    length: int
    """How many lines belong to the entry. Loose text after its last field does not."""


def read_body(lines: list[str]) -> Body:
    reader = _Reader()
    for offset, line in enumerate(lines):
        reader.read(offset, line)
    return Body(reader.fields, reader.unknown, reader.length)


_names_seen: dict[str, str | None] = {}


def _field_name(label: str) -> str | None:
    if label not in _names_seen:
        words = re.findall(r"[a-z]+", label.partition("(")[0].lower())
        _names_seen[label] = _FIELD_NAMES.get(" ".join(word for word in words if word != "and"))
    return _names_seen[label]


class _Reader:
    """Takes a body line by line. A line is a label, starts an item, continues one, or is loose."""

    def __init__(self) -> None:
        self.fields: dict[str, list[RawItem]] = {}
        self.unknown: list[str] = []
        self.length = 0
        self._items: list[RawItem] | None = None  # of the known field that is open
        self._in_unknown = False
        self._item: list[str] | None = None  # the lines of the item that is open
        self._label_indent: int | None = None
        self._label_style = True, False  # (has a bullet, is not bold)
        self._flush_bullets = False  # the open list has bullets in the labels' column
        self._list_indent: int | None = None
        self._text_column = 0
        self._fence = ""
        self._held: list[str] = []  # blank and loose lines, until we know what follows

    def read(self, offset: int, line: str) -> None:
        text = line.lstrip()
        if not text:
            self._held.append(line)
            return
        indent = len(line[: len(line) - len(text)].expandtabs(4))
        if self._fence or not self._read_label(offset, line, text, indent):
            self._read_content(offset, line, text, indent)

    def _read_label(self, offset: int, line: str, text: str, indent: int) -> bool:
        if self._label_indent is not None and indent > self._label_indent + 1:
            return False
        if not (found := _LABEL.match(text)):
            return False
        bullet, bold, title, plain, value = found.groups()
        name = _field_name(bold or title or plain)
        style = bool(bullet), bool(plain)
        if not self._is_label(bool(name), style):
            return False
        if name == "why" and self._item is not None:
            self._item.append(f"**Why:** {value}")
            self._held, self.length = [], offset + 1
            return True
        if self._label_indent is None and name:
            self._label_indent, self._label_style = indent, style
        self._open_field(None if name == "why" else name, line)
        self._text_column = indent + len(bullet or "")
        if value and self._items is not None:
            self._open_item(offset, value)
        self.length = offset + 1
        return True

    def _is_label(self, known: bool, style: tuple[bool, bool]) -> bool:
        """Whether `Auth: expired tokens` in the labels' column opens a field, or is an item."""
        (bulleted, plain), usual = style, style == self._label_style
        if known and (usual or not plain):
            return True
        if not bulleted:
            return known or usual or not plain
        if self._items is None:
            return True
        awaits_items = not self._label_style[0] or (self._item is None and not usual)
        return not (self._flush_bullets or awaits_items)

    def _open_field(self, name: str | None, line: str) -> None:
        if self._held and (loose := "\n".join(self._held).strip("\n")).strip():
            self.unknown += ["", *loose.split("\n"), ""]
        self._held, self._item, self._list_indent = [], None, None
        self._in_unknown, self._flush_bullets = name is None, False
        if name is None:
            self._items = None
            self.unknown.append(line)
        else:
            self._items = self.fields.setdefault(name, [])

    def _open_item(self, offset: int, text: str) -> None:
        assert self._items is not None
        self._item = [text]
        self._items.append(RawItem(offset, self._item))

    def _read_content(self, offset: int, line: str, text: str, indent: int) -> None:
        fenced = self._track_fence(text)
        marker = None if fenced or _BREAK.match(text) else _MARKER.match(text)
        if not fenced and not marker and self._ends_field(text, indent):
            self._items, self._in_unknown, self._item = None, False, None
        if self._in_unknown:
            self.unknown += [*self._held, line]
        elif self._items is None:
            self._held.append(line)
            return
        elif marker and (self._list_indent is None or indent <= self._list_indent + 1):
            self._list_indent, self._text_column = indent, indent + marker.end()
            self._flush_bullets = indent == self._label_indent and text[0] in "-*+"
            self._open_item(offset, text[marker.end() :])
        elif self._item is None:
            self._open_item(offset, text)
        else:
            margin = min(len(line) - len(line.lstrip(" ")), self._text_column)
            self._item += [*("" for _ in self._held), line[margin:]]
        self._held, self.length = [], offset + 1

    def _ends_field(self, text: str, indent: int) -> bool:
        if indent > (self._label_indent or 0):
            return False
        has_value = self._item is not None or self._in_unknown
        return bool(_BREAK.match(text) or (self._held and has_value))

    def _track_fence(self, text: str) -> bool:
        """Whether the line is part of a fenced code block."""
        if self._fence:
            if text.startswith(self._fence):
                self._fence = ""
            return True
        if text[0] in "`~" and (opened := _FENCE.match(text)):
            self._fence = opened[1]
        return bool(self._fence)
