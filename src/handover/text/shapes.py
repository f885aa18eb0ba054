"""Reading local state back from JSON. A clone may have brought it, so its shape is checked."""

import json
from collections.abc import Mapping
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

Shape = TypeVar("Shape")

_LARGEST_NUMBER = 10**11
"""Sizes, counts and times in seconds are all below this."""


def from_json(shape: type[Shape], data: bytes | str | None) -> Shape | None:
    """Return the value that some JSON holds, or None if it is not of the annotated shape.

    A `NamedTuple` is read from an array or an object. Numbers must not be negative.
    """
    try:
        value: Shape = _convert(shape, json.loads(data or ""))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return value


def _convert(shape: Any, value: Any) -> Any:
    if shape is Any:
        return value
    origin, parts = get_origin(shape), get_args(shape)
    if origin in (UnionType, Union):
        present, _ = parts
        return None if value is None else _convert(present, value)
    if origin is Literal:
        _require(value in parts)
    elif origin in (dict, Mapping):
        _require(isinstance(value, dict))
        return {_convert(parts[0], key): _convert(parts[1], value[key]) for key in value}
    elif origin is tuple:
        _require(isinstance(value, list))
        return tuple(_convert(part, each) for part, each in zip(parts, value, strict=True))
    elif origin:
        _require(isinstance(value, list))
        return [_convert(parts[0], each) for each in value]
    elif hasattr(shape, "_fields"):
        return _record(shape, value)
    elif shape is str:
        # Encoding fails for a surrogate that no file name could have given.
        _require(isinstance(value, str) and b"\0" not in value.encode("utf-8", "surrogateescape"))
    elif shape in (int, float):
        _require(type(value) in (int, shape) and 0 <= value < _LARGEST_NUMBER)
    else:
        _require(type(value) is shape)
    return value


def _record(shape: Any, value: Any) -> Any:
    if not isinstance(value, dict):
        _require(isinstance(value, list))
        value = dict(zip(shape._fields, value, strict=True))
    fields = shape.__annotations__
    return shape(**{name: _convert(fields[name], each) for name, each in value.items()})


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("the wrong shape")
