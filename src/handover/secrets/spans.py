"""The place of a secret in a text."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str
