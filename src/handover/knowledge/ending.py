"""What a session left undone, as far as its events show it without reading the words."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from handover.text.shell import simple_commands
from handover.transcripts.events import Command, Edit, Event, Message, Todo

NEW_COMMIT = re.compile(r"^\[([\w./-]+) ([0-9a-f]{7,12})\]", re.MULTILINE)
"""How `git commit` prints the branch and the id."""
_PROGRAMS = ("git", "jj", "gh", "glab")
_MAY_BE_A_STEP = re.compile(r" (?:commit|push|checkout|switch|pr|mr)\b")
_LONGEST_SCRIPT = 50_000


class GitStep(NamedTuple):
    """A git or pull-request command that did not fail."""

    action: str
    """Such as `push` or `pr create`."""
    names: list[str]
    """The arguments that are no options."""
    arguments: list[str]
    event: Command
    number: int


class Ending(NamedTuple):
    request: Message | None
    """The user's last message, if the agent never finished its answer to it."""
    todos: list[Todo]
    """The items of the agent's own list that it never ticked."""
    uncommitted: list[Edit]
    """The last edit of each file that the agent did not go on to commit."""
    commit: GitStep | None
    """The agent's last commit."""
    steps: list[GitStep]


def ending_of(events: Sequence[Event]) -> Ending:
    """Return how one session ended."""
    todos = {event.text: event for event in events if isinstance(event, Todo)}
    unticked = [todo for todo in todos.values() if not todo.done]
    steps = [s for n, e in enumerate(events) if isinstance(e, Command) for s in _steps(e, n)]
    commit = next((step for step in reversed(steps) if step.action == "commit"), None)
    edits: dict[str, Edit] = {}
    for event in reversed(events[commit.number :] if commit else events):
        if isinstance(event, Edit):
            edits.setdefault(event.path, event)
    return Ending(_unanswered(events), unticked, list(edits.values())[::-1], commit, steps)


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


def _steps(event: Command, number: int) -> Iterator[GitStep]:
    if len(event.command) > _LONGEST_SCRIPT or not _MAY_BE_A_STEP.search(event.command):
        return
    for command in simple_commands(event.command):
        words = list(dropwhile(lambda word: word not in _PROGRAMS, command.words))
        names = [b for a, b in pairwise(words) if b[:1] != "-" and a not in ("-C", "-c", "-R")]
        prefix = "pr " if names[:1] in (["pr"], ["mr"]) else ""
        action, *names = names[bool(prefix) :] or [""]
        # A script that failed further on has still made its commit.
        if action and (
            not event.exit_code or (action == "commit" and NEW_COMMIT.search(event.output))
        ):
            yield GitStep(prefix + action, names, words, event, number)
