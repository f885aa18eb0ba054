"""Reading one entry from its text, as the tool writes it or as people type it.

`parse_entry` reads the heading, has `_Reader` divide the body into fields and their items, and
then reads each item.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from handover.errors import HandoverError
from handover.ledger.escape import LABELS, NOTHING, remove_entities, unescape
from handover.ledger.heading import COMMENT, MalformedError, read_comment, read_heading
from handover.ledger.ids import derived_id
from handover.model import KINDS, PRIORITIES, PRIORITY_WORDS, Entry, Field, Item, Priority
from handover.text.markdown import opening_fence

_OTHER_LABELS = {
    "scope": ("Scope",),
    "completed": ("Completed", "Done"),
    "why": ("Why", "Rationale", "Reason"),
    "notes": ("Note", "Notes"),
}
_LABELS = _OTHER_LABELS | {field: (kind.label, *kind.synonyms) for field, kind in KINDS.items()}

_LABEL = re.compile(
    r"(?P<bullet>[-*+]\s+)?+[^\w*#\[`~<]{0,8}+"
    r"(?:(?:\*\*|__)(?P<bold>[^*_:]{1,60}+)(?::(?:\*\*|__)|(?:\*\*|__)\s*+(?::|$))"
    r"|#+\s(?P<title>.{1,60})$"
    r"|(?P<plain>[A-Za-z][A-Za-z &()-]{2,50}+):(?!\S))"
    r"\s*+(?P<value>.*)"
)
_MARKER = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)])(?:\s+|$)")
_BREAK = re.compile(r"(?:[-*_][ \t]*){3,}$|<!--")
_CHECKBOX = re.compile(r"\[([ xX]?)\](?!\()\s*")
_PRIORITY = re.compile(r"(?i)(?:\*\*)?\[(\w+)([ -]priority)?\](?!\()(?:\*\*)?:?\s*")
_DETAIL = re.compile(f"(?i)({LABELS})")
_PLACE = r"(?:`[^`]+`|[^\s,`]*[/.#][^\s,`]*+)"
_ABOUT = rf"(?i)\*\*about(?::\*\*|\*\*:)\s*+({_PLACE}(?:\s*+,\s*+{_PLACE})*+)\.?\s*+\Z"


class Parsed(NamedTuple):
    """An entry, and its text in three parts with LF line endings."""

    entry: Entry
    fields: str
    """From the heading to the end of the last field."""
    remarks: str
    footer: str
    """From a rule or a comment on. This belongs to the file, and not to the entry."""


class _RawItem(NamedTuple):
    offset: int
    """Lines from the start of the body."""
    lines: list[str]


def parse_entry(text: str, *, draft: bool = False) -> Parsed:
    """Read an entry, or raise MalformedError. A `draft` may leave its required fields out."""
    text = text.replace("\r\n", "\n")
    heading, _, body = text.partition("\n")
    time, zoned, agent, task = read_heading(heading)
    values: dict[str, Any] = {"time": time, "zoned": zoned, "agent": agent, "task": task}
    first_line = 1
    if comment := COMMENT.match(body):
        values |= read_comment(comment, time)
        first_line += comment[0].count("\n")
        body = body[comment.end() :]
    lines = body.split("\n")
    fields, unknown, length = _read_body(lines)
    try:
        values |= _read_fields(fields)
    except MalformedError as error:
        error.offset += first_line
        raise
    for name in () if draft else ("scope", "completed"):
        if not values.get(name):
            label = name.capitalize()
            raise MalformedError(f"the entry has no {label}", f"Add a line: - **{label}**: …")
    if not comment:
        values["id"] = derived_id(
            f"{time:%Y-%m-%d %H:%M}", agent, task, values.get("completed", "")
        )
    values["unknown"] = "\n".join(unknown)
    after = "\n".join(lines[length:])
    footer = after.strip() and re.search(r"(?m)^\n*(?:(?:[-*_] *){3,}$|<!--)", after)
    remarks = after[: footer.start()] if footer else after
    entry = Entry(remarks=remarks.strip(), **values)
    return Parsed(entry, text.removesuffix(after), remarks, after.removeprefix(remarks))


def _read_fields(fields: dict[str, list[_RawItem]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, raw_items in fields.items():
        texts = [(raw.offset, "\n".join(raw.lines).strip()) for raw in raw_items]
        texts = [(offset, text) for offset, text in texts if text and not NOTHING.fullmatch(text)]
        if name in KINDS:
            items = [_read_item(name, text, offset) for offset, text in texts]
            values[name] = tuple([item for item in items if item.text])
        elif name == "scope":
            values[name] = tuple([path for _, text in texts for path in _read_paths(text)])
        else:
            values[name] = "\n".join([unescape(text) for _, text in texts])
    return values


def _read_item(field: Field, text: str, offset: int) -> Item:
    done, struck = False, False
    priority: Priority = "normal"
    if field == "backlog":
        if box := _CHECKBOX.match(text):
            done, text = box[1] in ("x", "X"), text[box.end() :]
        priority, text = _read_priority(text, offset)
    if text.startswith("~~") and "~~" in text[2:]:
        inside, _, after = text[2:].rpartition("~~")
        # People note after a struck to-do how it ended; after anything else, what holds instead.
        if field == "backlog" or not after.strip(" ."):
            struck, text = True, inside + after
    about: tuple[str, ...] = ()
    if placed := KINDS[field].placed:
        text, about = _split_places(text)
    text, details = _split_details(text)
    if placed and details and not about:
        text, about = _split_places(text)
    why = " ".join(filter(None, map(unescape, details.get("why", ()))))
    commit = details["at"][-1].strip("`") if "at" in details else ""
    return Item(unescape(text), why, priority, done, struck, commit, about)


def _split_details(text: str) -> tuple[str, dict[str, list[str]]]:
    """Return an item's own text, and what follows each label such as `**Why:**` by its word."""
    details: dict[str, list[str]] = {}
    if "**" not in text:
        return text, details
    text, *labelled = _DETAIL.split(text)
    for label, value in zip(labelled[::2], labelled[1::2], strict=True):
        details.setdefault(label.strip("*:").lower(), []).append(value.strip())
    return _without_last_marker(text), details


def _split_places(text: str) -> tuple[str, tuple[str, ...]]:
    """Take the places off the end of an item. Prose after `**About:**` stays in its text."""
    found = re.search(_ABOUT, text) if "**about" in text.lower() else None
    if not found or not found.start():
        return text, ()
    places = (place.strip("`") for place in re.findall(_PLACE, found[1]))
    about = tuple(remove_entities(re.sub(r"\n\s*", " ", place)) for place in places)
    return _without_last_marker(text[: found.start()]), about


def _without_last_marker(text: str) -> str:
    """A detail that is typed as a nested item leaves that item's marker behind."""
    return re.sub(r"\n *[-*+]$", "", text.rstrip())


def _read_priority(text: str, offset: int) -> tuple[Priority, str]:
    if found := _PRIORITY.match(text):
        if priority := PRIORITY_WORDS.get(found[1].lower()):
            return priority, text[found.end() :]
        if found[2]:
            raise MalformedError(
                f"unknown priority {found[1]!r}", "Use high, normal or low.", offset
            )
    return "normal", text


def _read_paths(text: str) -> list[str]:
    if spans := re.findall(r"`([^`]+)`", text):
        others = (part.strip() for part in "".join(text.split("`")[::2]).split(","))
        bare = [part for part in others if " " not in part and any(map(str.isalnum, part))]
        paths = [*map(remove_entities, spans), *bare]
    else:
        paths = [part.strip() for part in re.split(r"[,;\n]", text)]
    return [path.replace("\\", "/").removeprefix("./") or "." for path in paths if path]


def read_todo(typed: str) -> Item:
    """Read a to-do from a flag or a draft: `[high] Alert when retries run out`.

    Any other word in brackets is a tag and stays, unless it looks like a misspelt priority.
    """
    from difflib import get_close_matches

    found = re.match(r"(?i)\s*\[(\w+)([ -]priority)?\](?!\():? *", typed)
    if not found:
        return Item(typed)
    word = found[1].lower()
    if word in PRIORITY_WORDS:
        return Item(typed[found.end() :], priority=PRIORITY_WORDS[word])
    close = get_close_matches(word, PRIORITIES, cutoff=0.75)
    if found[2] or any(priority[0] == word[0] for priority in close):
        raise HandoverError(f"unknown priority {found[1]!r}", hint="Use high, normal or low.")
    return Item(typed)


class _Body(NamedTuple):
    fields: dict[str, list[_RawItem]]
    unknown: list[str]
    """The lines of unknown fields, and loose text between fields."""
    length: int
    """How many lines belong to the entry. Loose text after its last field does not."""


def _read_body(lines: list[str]) -> _Body:
    reader = _Reader()
    for offset, line in enumerate(lines):
        reader.read(offset, line)
    return _Body(reader.fields, reader.unknown, reader.length)


@cache
def _field_name(label: str) -> str | None:
    return _FIELD_NAMES.get(_label_words(label))


def _label_words(label: str) -> str:
    """Return a label without its case, punctuation, `and`, or a note in brackets."""
    words = re.findall(r"[a-z]+", label.partition("(")[0].lower())
    return " ".join(word for word in words if word != "and")


_FIELD_NAMES = {_label_words(label): name for name, labels in _LABELS.items() for label in labels}


class _Reader:
    """Takes a body line by line. A line is a label, starts an item, continues one, or is loose."""

    def __init__(self) -> None:
        self.fields: dict[str, list[_RawItem]] = {}
        self.unknown: list[str] = []
        self.length = 0
        self._items: list[_RawItem] | None = None  # of the known field that is open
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
        self._items.append(_RawItem(offset, self._item))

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
            # Looser than `Fences`, since the refs of typed entries depend on where a block ends.
            if text.startswith(self._fence):
                self._fence = ""
            return True
        self._fence = opening_fence(text)
        return bool(self._fence)
