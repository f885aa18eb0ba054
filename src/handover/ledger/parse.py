"""Reading one entry from its text, as the tool writes it or as people type it.

`parse_entry` reads the heading, has `_Reader` divide the body into fields and their items, and
then reads each item.

A body that is typed almost right is read twice. The literal reading is what the first release
made of it, and fixes the entry's id and refs for good. The forgiving one gives its content.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from handover.errors import HandoverError
from handover.ledger.blocks import looks_like_heading
from handover.ledger.escape import LABELS, NOTHING, remove_entities, unescape
from handover.ledger.heading import COMMENT, EXAMPLE, MalformedError, read_comment, read_heading
from handover.ledger.ids import derived_id
from handover.model import (
    KINDS,
    PRIORITIES,
    PRIORITY_WORDS,
    REF_LETTERS,
    Entry,
    Field,
    Item,
    Priority,
)
from handover.text.markdown import opening_fence

OBSERVED = "observed"
"""After a validation's commit, this word marks it as no claim. Its fingerprint follows."""

_REQUIRED = ("scope", "completed")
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
_EMOJI = "|".join(kind.emoji[0] for kind in KINDS.values())
# The same groups, for a label with a wrong colon or none, in any script, or with no words.
_NEAR_LABEL = (
    r"(?P<bullet>[-*+]\s+)?+(?:[^\w*#\[`~<]{0,8}+"
    r"(?:(?:\*\*|__)(?P<bold>[^*_:\uff1a]{1,60}+)[:\uff1a]?(?:\*\*|__)\s*+[:\uff1a\u2013\u2014-]?"
    r"|(?P<title>(?!))"
    r"|(?P<plain>[^\W\d_]+(?: [^\W\d_]+){0,3})\s?(?:[:\uff1a](?!//)|\s[\u2013\u2014-](?=\s)))"
    rf"|(?={_EMOJI}))\s*+(?P<value>.*)"
)
_MARKER = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)])(?:\s+|$)")
_BREAK = re.compile(r"(?:[-*_][ \t]*){3,}$|<!--")
_CHECKBOX = re.compile(r"\[([ xX]?)\](?!\()\s*")
_PRIORITY = re.compile(r"(?i)(?:\*\*)?\[(\w+)([ -]priority)?\](?!\()(?:\*\*)?:?\s*")
_DETAIL = re.compile(f"(?i)({LABELS})")
_PLACE = r"(?:`[^`]+`|[^\s,`]*[/.#][^\s,`]*+)"
_ABOUT = rf"(?i)\*\*about(?::\*\*|\*\*:)\s*+({_PLACE}(?:\s*+,\s*+{_PLACE})*+)\.?\s*+\Z"


class Doubt(NamedTuple):
    """A line that was not read as its writer probably meant it."""

    offset: int
    """Lines from the heading."""
    message: str
    hint: str
    hides_entry: bool = False


class Parsed(NamedTuple):
    """An entry, and its text in three parts with LF line endings."""

    entry: Entry
    fields: str
    """From the heading to the end of the last field."""
    remarks: str
    footer: str
    """From a rule, a comment or a mistyped heading on. This belongs to the file."""
    doubts: list[Doubt]


class _RawItem(NamedTuple):
    offset: int
    """Lines from the start of the body."""
    lines: list[str]


def parse_entry(text: str, *, draft: bool = False, literal: bool = False) -> Parsed:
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
    reader = _read_body(lines, forgiving=not literal, amended=values.get("rev", 1) > 1)
    literal_reader = _read_body(lines, forgiving=False) if reader.forgave else reader
    try:
        fields = as_typed = _read_fields(literal_reader.fields)
    except MalformedError as error:
        error.offset += first_line
        raise
    if reader.forgave:
        if forgiven := _forgiven_fields(reader, as_typed):
            fields = forgiven
        else:
            literal_reader.doubts = [*reader.doubts, *reader.forgave]
            reader = literal_reader
    for name in () if draft else _REQUIRED:
        if not as_typed.get(name):
            label = name.capitalize()
            # The released version would refuse the entry, so these two labels are not forgiven.
            if fields.get(name):
                hint = f"Write it with a plain colon and a space: - **{label}**: …"
                raise MalformedError(f"the entry's {label} label is mistyped", hint)
            raise MalformedError(f"the entry has no {label}", f"Add a line: - **{label}**: …")
    if not comment:
        minute = f"{time:%Y-%m-%d %H:%M}"
        values["id"] = derived_id(minute, agent, task, as_typed.get("completed", ""))
    after = "\n".join(lines[reader.length :])
    loose = "\n".join(lines[reader.length : reader.end]).rstrip("\n") if reader.end else after
    rule = loose.strip() and re.search(r"(?m)^\n*(?:(?:[-*_] *){3,}$|<!--)", loose)
    remarks = loose[: rule.start()] if rule else loose
    entry = Entry(remarks=remarks.strip(), unknown="\n".join(reader.unknown), **values, **fields)
    doubts = {d.offset: d._replace(offset=d.offset + first_line) for d in reader.doubts[::-1]}
    footer = after.removeprefix(remarks)
    return Parsed(entry, text.removesuffix(after), remarks, footer, sorted(doubts.values()))


def _forgiven_fields(reader: "_Reader", literal: dict[str, Any]) -> dict[str, Any] | None:
    """Return the forgiving reading, if it is complete and gives no ref to another item."""
    try:
        fields = _read_fields(reader.fields)
    except MalformedError:
        return None
    is_complete = all(fields.get(name) for name in _REQUIRED if literal.get(name))
    keeps_refs = all(
        before.text.startswith(now.text)
        for field in REF_LETTERS
        for now, before in zip(fields.get(field, ()), literal.get(field, ()), strict=False)
    )
    return fields if is_complete and keeps_refs else None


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
    item = Item(unescape(text), why, priority, done, struck, commit, about)
    if field == "validation" and OBSERVED in (words := commit.split())[:2]:
        at = words.index(OBSERVED)
        fingerprint = tuple(words[at + 1 :])
        return item._replace(commit="".join(words[:at]), observed=True, fingerprint=fingerprint)
    return item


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


def _read_body(lines: list[str], *, forgiving: bool, amended: bool = False) -> "_Reader":
    reader = _Reader(forgiving=forgiving)
    for offset, line in enumerate(lines):
        if forgiving and reader.meets_heading(offset, line):
            return _read_up_to(lines, offset, "this looks like an entry's heading, but is not one")
        reader.read(offset, line)
    # Only amending repeats both of these fields.
    repeats = [reader.repeats[name] for name in _REQUIRED if name in reader.repeats]
    if forgiving and len(repeats) == len(_REQUIRED) and not amended:
        return _read_up_to(lines, min(repeats), "a second entry starts here without a heading")
    reader.finish()
    return reader


def _read_up_to(lines: list[str], end: int, message: str) -> "_Reader":
    """Read the lines before another entry starts, which would otherwise join this one."""
    reader = _read_body(lines[:end], forgiving=True, amended=True)
    before = "\n".join(lines[:end])
    commented_out = before.rfind("<!--") > before.rfind("-->")
    doubt = Doubt(end, message, f"Start an entry with: {EXAMPLE}", hides_entry=not commented_out)
    reader.end = end
    reader.doubts.append(doubt)
    reader.forgave.append(doubt)
    return reader


@cache
def _field_name(label: str) -> str | None:
    return _FIELD_NAMES.get(_label_words(label))


def _label_words(label: str) -> str:
    """Return a label without its case, punctuation, `and`, or a note in brackets."""
    words = re.findall(r"[a-z]+", label.partition("(")[0].lower())
    return " ".join(word for word in words if word != "and")


_FIELD_NAMES = {_label_words(label): name for name, labels in _LABELS.items() for label in labels}


def _near_label(text: str) -> re.Match[str] | None:
    """Match a label that is typed almost right. Bold words or a clause alone are not one."""
    found = re.match(_NEAR_LABEL, text)
    if not found or _field_name(found["bold"] or found["plain"] or ""):
        return found
    label = text[: found.start("value")]
    has_emoji = re.search(_EMOJI, text[: found.start("value") + 1])
    is_foreign = not label.isascii() and re.search("[:\uff1a]", label)
    return found if has_emoji or is_foreign else None


def _is_metadata(line: str, label: str, value: str) -> bool:
    """Whether an unknown field is like `Ticket: X-1`, and no item under a mistyped label."""
    # Few entries have an unknown field, so the hooks seldom load this.
    from difflib import get_close_matches

    if not line.isascii() or not 0 < len(value.split()) < 3 or value.endswith((".", "!")):
        return False
    return not get_close_matches(_label_words(label), _FIELD_NAMES, cutoff=0.8)


class _Reader:
    """Takes a body line by line. A line is a label, starts an item, continues one, or is loose."""

    def __init__(self, *, forgiving: bool) -> None:
        self.fields: dict[str, list[_RawItem]] = {}
        self.unknown: list[str] = []
        """The lines of unknown fields, and loose text between fields."""
        self.length = 0
        """How many lines belong to the entry. Loose text after its last field does not."""
        self.end = 0
        """Where another entry seems to start, if one does."""
        self.repeats: dict[str, int] = {}
        """Where each field was opened for the second time."""
        self.doubts: list[Doubt] = []
        self.forgave: list[Doubt] = []
        """The lines that a literal reading takes differently."""
        self._forgiving = forgiving
        self._fence_offset = 0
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

    def meets_heading(self, offset: int, line: str) -> bool:
        """Whether the next line was meant to start another entry."""
        # Our own text is indented and its `#` escaped, and a label's value may say anything.
        if not line or (line.startswith("  ") and not re.match(r" +#+\s", line)):
            return False
        label = _LABEL.match(line.lstrip())
        if label and _field_name(label["bold"] or label["title"] or label["plain"]):
            return False
        if not looks_like_heading(line):
            return False
        if self._fence and line.startswith("#"):
            hint = "If this is no example, close the fence that opens above it."
            self.doubts.append(Doubt(offset, "a code fence hides this entry", hint))
        return not self._fence

    def finish(self) -> None:
        if self._fence:
            message = "unclosed code fence: the fields after it are read as code"
            self.doubts.append(Doubt(self._fence_offset, message, "Close it."))

    def _read_label(self, offset: int, line: str, text: str, indent: int) -> bool:
        if self._label_indent is not None and indent > self._label_indent + 1:
            return False
        exact = _LABEL.match(text)
        if not (found := exact or (self._forgiving and _near_label(text))):
            return False
        bullet, bold, title, plain, value = found.groups()
        name = _field_name(bold or title or plain or "")
        style = bool(bullet), bool(plain)
        # Without a colon, `- **Note** the limit` may as well be an item of a list.
        has_colon = bool(exact or re.search("[:\uff1a]", text[: found.start("value")]))
        if not self._is_label(bool(name) and has_colon, style):
            return False
        if not exact:
            message = f"{text[:40]!r} is read as part of the field above it"
            self.forgave.append(Doubt(offset, message, "Write a label as `- **Warning**: …`."))
        if name is None and not _is_metadata(text, bold or title or plain or "", value):
            message = f"{text[:40]!r} is no field that this release knows; it is kept as a note"
            labels = ", ".join(kind.label.partition(" (")[0] for kind in KINDS.values())
            self.doubts.append(Doubt(offset, message, f"The labels of items are {labels}."))
        elif name in self.fields:
            self.repeats.setdefault(name, offset)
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
        if not self._fence:
            self._fence_offset = offset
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
