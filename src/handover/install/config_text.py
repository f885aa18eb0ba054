"""Reading a user's config files, and changing JSON or TOML with every other byte left as it is.

Loading and dumping would reflow the file and drop its comments, which some agents allow in JSON
too. The caller adds the file's path to an error.
"""

import json
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from handover.agents.base import Payload
from handover.errors import HandoverError
from handover.files import decode, newline_of

Place = Sequence[str | int]
"""The keys and positions that lead to a value."""

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()
_BOM = "\ufeff"


class _Member(NamedTuple):
    """A key and its value, or an element of a list, with their positions in the text."""

    key: str | int
    start: int
    value: int
    end: int


class FoundSetting(NamedTuple):
    file: Path
    value: object


def setting_in(files: Sequence[Path], key: str) -> FoundSetting | None:
    """Find the first file that sets a dotted key. A file that cannot be read sets nothing."""
    loaders = {".toml": load_toml, ".yml": YAML(typ="safe").load, ".yaml": YAML(typ="safe").load}
    for file in filter(Path.is_file, files):
        with suppress(OSError, HandoverError, YAMLError, KeyError, TypeError):
            value = loaders.get(file.suffix, load_json)(decode(file.read_bytes()))
            for name in key.split("."):
                value = value[name]
            return FoundSetting(file, value)
    return None


def load_json(text: str) -> Any:
    try:
        return json.loads(_without_comments(text))
    except json.JSONDecodeError as error:
        raise HandoverError(
            f"not valid JSON: {error.msg}",
            line=error.lineno,
            hint="Fix the file and run this again. Comments may stay; a trailing comma may not.",
        ) from error


def value_at(text: str, place: Place) -> Any:
    value = load_json(text)
    for key in place:
        value = value[key]
    return value


def append(text: str, place: Place, value: object, key: str | None = None) -> str:
    """Add a last element to the list at `place`, or with `key` a last member to the object."""
    bare = _without_comments(text)
    opening = _locate(bare, place)
    members, closing = _members(bare, opening)
    label = "" if key is None else f"{json.dumps(key)}: "
    # After any comment that follows the last member.
    at = len(text[:closing].rstrip())
    if members and "\n" not in text[opening : members[0].start]:
        added = f" {label}{json.dumps(value)}"
    else:
        step, outer = _indent_step(bare), _indent_at(text, opening)
        indent = _indent_at(text, members[-1].start) if members else outer + step
        added = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", f"\n{indent}")
        if at == closing and not members:
            added += f"\n{outer}"
    text = text[:at] + added.replace("\n", newline_of(text)) + text[at:]
    if not members:
        return text
    comma = members[-1].end
    return f"{text[:comma]},{text[comma:]}"


def replace(text: str, place: Place, value: str) -> str:
    """Put a string in place of the value at `place`."""
    bare = _without_comments(text)
    member = _member(_members(bare, _locate(bare, place[:-1]))[0], place[-1])
    return text[: member.value] + json.dumps(value) + text[member.end :]


def remove(text: str, place: Place) -> str:
    """Take out the value at `place`, with its key, its comma and the space before it."""
    bare = _without_comments(text)
    opening = _locate(bare, place[:-1])
    members, closing = _members(bare, opening)
    member = _member(members, place[-1])
    before, after = text[: member.start], text[member.end :]
    if member != members[-1]:
        comma = bare.index(",", member.end)
        after = text[member.end : comma] + text[comma + 1 :]
    elif member != members[0]:
        comma = bare.rindex(",", 0, member.start)
        before = text[:comma] + text[comma + 1 : member.start]
    elif not (text[opening + 1 : member.start] + text[member.end : closing]).strip():
        # It was the only member, and no comment stands beside it.
        return text[: opening + 1] + text[closing:]
    # The line break before the value may be what ends a comment.
    ends_its_line = after.lstrip(" \t").startswith(("\r", "\n"))
    return (before.rstrip() if ends_its_line else before.rstrip(" \t")) + after


def _without_comments(text: str) -> str:
    """Replace comments and the byte order mark with spaces, which keeps all positions."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else re.sub(r"[^\n]", " ", match[0])

    return _STRING_OR_COMMENT.sub(blank, re.sub(r"\A\ufeff", " ", text))


def _skip_gap(bare: str, position: int) -> int:
    gap = _GAP.match(bare, position)
    return gap.end() if gap else position


def _locate(bare: str, place: Place) -> int:
    """Return the position where the value at `place` starts."""
    position = _skip_gap(bare, 0)
    for key in place:
        position = _member(_members(bare, position)[0], key).value
    return position


def _member(members: list[_Member], key: str | int) -> _Member:
    # Of two equal keys, parsers keep the last.
    return next(member for member in reversed(members) if member.key == key)


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    """Return what the object or list that opens here holds, and where it closes."""
    members: list[_Member] = []
    start = _skip_gap(bare, opening + 1)
    while bare[start] not in "}]":
        if bare[opening] == "{":
            key, end = _DECODER.raw_decode(bare, start)
        else:
            key, end = len(members), start
        value = _skip_gap(bare, end)
        _, end = _DECODER.raw_decode(bare, value)
        members.append(_Member(key, start, value, end))
        start = _skip_gap(bare, end)
    return members, start


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(bare: str) -> str:
    first = re.search(r'\n([ \t]+)"', bare)
    return first[1] if first else "  "


def load_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(_BOM))
    except tomllib.TOMLDecodeError as error:
        raise HandoverError(
            f"not valid TOML: {error}", hint="Fix the file and run this again."
        ) from error


def with_table(text: str, outer: str, name: str, table: Payload) -> str:
    """Add `[outer.name]` at the end, unless the text has that table."""
    present = load_toml(text).get(outer)
    if isinstance(present, dict) and name in present:
        return text
    text += (newline_of(text) if text else "") + _table_text(outer, name, table, text)
    try:
        load_toml(text)
    except HandoverError as error:
        raise HandoverError(
            f"`{outer}` is written inline, so no table can be added to it",
            hint=f"Write each of its tables as `[{outer}.NAME]` and run this again.",
        ) from error
    return text


def without_table(text: str, outer: str, name: str) -> str:
    table_text = _table_text(outer, name, load_toml(text)[outer][name], text)
    before, found, after = text.partition(table_text)
    if found:
        return before.removesuffix(newline_of(text)) + after
    # Someone has edited the table, so it cannot be cut out as text.
    document: Any = tomlkit.parse(text.removeprefix(_BOM))
    del document[outer][name]
    return tomlkit.dumps(document)


def _table_text(outer: str, name: str, table: Payload, text: str) -> str:
    return tomlkit.dumps({outer: {name: table}}).replace("\n", newline_of(text))
