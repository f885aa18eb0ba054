"""A durable fact: something whose loss would change what the next session should do."""

from dataclasses import dataclass
from typing import Literal

FactKind = Literal["decision", "rule", "warning", "open", "map", "validation"]
SaidBy = Literal["user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Fact:
    kind: FactKind
    text: str
    """Reads well alone, and includes the reason if one was given."""
    quote: str
    """Verbatim from the conversation."""
    said_by: SaidBy
    place: str


@dataclass(frozen=True, slots=True)
class Discard:
    """A statement that looked durable and was dropped, and why."""

    text: str
    reason: str
    place: str


@dataclass(frozen=True, slots=True)
class Extraction:
    facts: tuple[Fact, ...]
    """Most important first."""
    discarded: tuple[Discard, ...] = ()
