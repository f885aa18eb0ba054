"""Reading one entry from its text."""

import re
from typing import Any, NamedTuple

from handover.ledger.escape import LABELS, NOTHING, remove_entities, unescape
from handover.ledger.fields import RawItem, read_body
from handover.ledger.heading import COMMENT, MalformedError, read_comment, read_heading
from handover.ledger.ids import derived_id
from handover.model import LIST_FIELDS, Entry, Item, Priority

PRIORITY_WORDS: dict[str, Priority] = {
    "high": "high",
    "urgent": "high",
    "critical": "high",
    "normal": "normal",
    "medium": "normal",
    "low": "low",
}

_CHECKBOX = re.compile(r"\[([ xX]?)\](?!\()\s*")
_PRIORITY = re.compile(r"(?i)(?:\*\*)?\[(\w+)([ -]priority)?\](?!\()(?:\*\*)?:?\s*")
_LABEL = re.compile(f"(?i)({LABELS})")


class Parsed(NamedTuple):
    """An entry, and its text in three parts with LF line endings."""

    entry: Entry
    fields: str
    """From the heading to the end of the last field."""
    remarks: str
    footer: str
    """From a rule or a comment on. This belongs to the file, and not to the entry."""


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
    fields, unknown, length = read_body(lines)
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


def _read_fields(fields: dict[str, list[RawItem]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, raw_items in fields.items():
        texts = [(raw.offset, "\n".join(raw.lines).strip()) for raw in raw_items]
        texts = [(offset, text) for offset, text in texts if text and not NOTHING.fullmatch(text)]
        if name in LIST_FIELDS:
            items = [_read_item(name, text, offset) for offset, text in texts]
            values[name] = tuple([item for item in items if item.text])
        elif name == "scope":
            values[name] = tuple([path for _, text in texts for path in _read_paths(text)])
        else:
            values[name] = "\n".join([unescape(text) for _, text in texts])
    return values


def _read_item(field: str, text: str, offset: int) -> Item:
    done, struck, why, commit = False, False, "", ""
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
    if "**" in text:
        text, *labelled = _LABEL.split(text)
        for label, value in zip(labelled[::2], labelled[1::2], strict=True):
            if "why" in label.lower():
                why = f"{why} {unescape(value.strip())}" if why else unescape(value.strip())
            else:
                commit = value.strip().strip("`")
        # A reason that is typed as a nested item leaves that item's marker behind.
        text = re.sub(r"\n *[-*+]$", "", text.rstrip())
    return Item(unescape(text), why, priority, done, struck, commit)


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
