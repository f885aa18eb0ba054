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


@dataclass(frozen=True, slots=True)
class Run:
    """The last run of a test, lint or build command."""

    command: str
    result: Literal["passed", "failed", "unknown"]
    summary: str
    """The runner's own verdict, such as `3 failed, 40 passed`, if it printed one."""
    quote: str
    """The check as it was typed, verbatim."""
    place: str
    outdated: bool
    """Code was edited after it."""


@dataclass(frozen=True, slots=True)
class Finished:
    """Evidence that the session finished an open backlog item."""

    todo: str
    quote: str
    place: str
