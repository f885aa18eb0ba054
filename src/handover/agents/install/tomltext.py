"""Adding a table to a user's TOML file and removing it, leaving every other byte as it is."""

import tomllib
from typing import Any

import tomlkit

from handover.agents.protocol import Payload
from handover.errors import HandoverError
from handover.files import newline_of

_BOM = "\ufeff"


def load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(_BOM))
    except tomllib.TOMLDecodeError as error:
        raise HandoverError(
            f": not valid TOML: {error}", hint="Fix the file and run this again."
        ) from error


def with_table(text: str, outer: str, name: str, table: Payload) -> str:
    """The text with `[outer.name]` at its end, unless it has that table."""
    present = load(text).get(outer)
    if isinstance(present, dict) and name in present:
        return text
    text += (newline_of(text) if text else "") + _spelled(outer, name, table, text)
    try:
        load(text)
    except HandoverError as error:
        raise HandoverError(
            f": `{outer}` is written inline, so no table can be added to it",
            hint=f"Write each of its tables as `[{outer}.NAME]` and run this again.",
        ) from error
    return text


def without_table(text: str, outer: str, name: str) -> str:
    spelled = _spelled(outer, name, load(text)[outer][name], text)
    before, found, after = text.partition(spelled)
    if found:
        return before.removesuffix(newline_of(text)) + after
    # Someone has edited it.
    document: Any = tomlkit.parse(text.removeprefix(_BOM))
    del document[outer][name]
    return tomlkit.dumps(document)


def _spelled(outer: str, name: str, table: Payload, text: str) -> str:
    return tomlkit.dumps({outer: {name: table}}).replace("\n", newline_of(text))
