"""What a session left undone, as far as its events show it without reading the words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from handover.transcripts.events import Command, Edit, Event, Message, Todo

_COMMITS = re.compile(r"\b(?:git(?: -[Cc] \S+)*|jj) commit\b")


class Ending(NamedTuple):
    request: Message | None
    """The user's last message, if the agent never finished its answer to it."""
    todos: list[Todo]
    """The items of the agent's own list that it never ticked."""
    uncommitted: list[Edit]
    """The last edit of each file that the agent did not go on to commit."""
    commit: Command | None
    """The agent's last commit."""


def ending_of(events: Sequence[Event]) -> Ending:
    """Return how one session ended."""
    todos = {event.text: event for event in events if isinstance(event, Todo)}
    unticked = [todo for todo in todos.values() if not todo.done]
    return Ending(_unanswered(events), unticked, *_uncommitted(events))


def _unanswered(events: Sequence[Event]) -> Message | None:
    worked_since = False
    for event in reversed(events):
        if isinstance(event, Message) and event.speaker == "user":
            return event
        if isinstance(event, Message) and not worked_since:
            return None
        # Words that were followed by more edits only announced them.
        worked_since = worked_since or isinstance(event, Edit)
    return None


def _uncommitted(events: Sequence[Event]) -> tuple[list[Edit], Command | None]:
    edits: dict[str, Edit] = {}
    for event in reversed(events):
        if isinstance(event, Edit):
            edits.setdefault(event.path, event)
        elif isinstance(event, Command) and _COMMITS.search(event.command):
            return list(edits.values())[::-1], event
    return list(edits.values())[::-1], None
