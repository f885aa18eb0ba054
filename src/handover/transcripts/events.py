"""The event stream that every reader produces, and all that the compactor knows of a session."""

from dataclasses import dataclass, field
from typing import Literal

Speaker = Literal["user", "assistant"]
Origin = Literal["prose", "answer", "rejection", "commit", "plan"]


@dataclass(frozen=True, slots=True)
class Message:
    """Words of the user or the agent, verbatim, without anything the harness injected."""

    place: str
    """Where to look in the file: `line 412`, or `message 31` in a one-document format."""
    speaker: Speaker
    text: str
    origin: Origin = "prose"
    """`answer` replies to a question tool, `rejection` is the reason for refusing a tool call,
    `commit` is a commit message or pull-request text, `plan` a plan put up for approval."""
    question: str = ""
    """What an `answer` replies to."""


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command that really ran."""

    place: str
    command: str
    exit_code: int | None = None
    """None where the format does not say. A pipe can hide a failure, so read `output` too."""
    output: str = ""
    """The end of the output, where test runners put their verdict."""


@dataclass(frozen=True, slots=True)
class Edit:
    """A file that the agent wrote, changed or deleted."""

    place: str
    path: str
    text: str = ""
    """The start of the new text: evidence of what was done, never a source of facts."""


@dataclass(frozen=True, slots=True)
class Todo:
    """An item of the agent's own to-do list, when it appears and whenever its state changes."""

    place: str
    text: str
    done: bool


Event = Message | Command | Edit | Todo


@dataclass(frozen=True, slots=True)
class Transcript:
    """One session, after rewinds and rollbacks were applied."""

    source: str
    format: str
    events: tuple[Event, ...]
    characters: int
    """Size of the whole input, noise included."""
    damaged: int = 0
    """Lines that could not be read and were skipped."""
    session: str = ""
    cwd: str = ""
    subagent: bool = False
    """The file is a sub-agent's own, so its "user" is the agent that started it."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """The values that were scrubbed from the events. A model that saw them may repeat them."""


@dataclass(frozen=True, slots=True)
class Header:
    """What the first lines of a transcript say about it; empty where the format does not say."""

    format: str
    session: str = ""
    cwd: str = ""
    subagent: bool = False
