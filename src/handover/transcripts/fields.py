"""Typed access to JSON whose shape nobody promises: a value of another type reads as empty."""

import json
from typing import Any

Record = dict[str, Any]

_TEXT_BLOCKS = ("text", "input_text", "output_text", None)
_MESSAGE_LISTS = ("messages", "conversation", "history", "contents", "requests")


def mapping(value: object) -> Record:
    """The value if it is an object."""
    return value if isinstance(value, dict) else {}


def array(value: object) -> list[Any]:
    """The value if it is an array."""
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Record]:
    """The objects in an array."""
    return [item for item in array(value) if isinstance(item, dict)]


def string(value: object) -> str:
    """The value if it is a string."""
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    """The value if it is a whole number."""
    return value if isinstance(value, int) else None


def first_string(record: Record, *keys: str) -> str:
    """The first of these fields that holds some text."""
    for key in keys:
        if value := string(record.get(key)):
            return value
    return ""


def messages_in(record: Record) -> object:
    """The list of messages in an object that wraps a whole conversation."""
    return next((record[key] for key in _MESSAGE_LISTS if key in record), None)


def embedded(value: object) -> Record:
    """An object that may itself be stored as JSON in a string, as tool arguments often are."""
    if not isinstance(value, str):
        return mapping(value)
    try:
        return mapping(json.loads(value))
    except (ValueError, RecursionError):
        return {}


def texts(content: object) -> list[str]:
    """The text parts of a message's content: a string, or a list of strings and blocks."""
    found = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and part.get("type") in _TEXT_BLOCKS and not part.get("thought"):
            part = part.get("text")
        if isinstance(part, str):
            found.append(part)
    return found


def joined(content: object) -> str:
    """The text parts of a message's content, as one text."""
    return content if isinstance(content, str) else "\n".join(texts(content))
