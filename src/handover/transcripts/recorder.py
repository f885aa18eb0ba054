"""Collects what a reader finds, lets it take things back, and yields the final events."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from handover.transcripts.events import Command, Edit, Event, Message, Origin, Todo
from handover.transcripts.fields import Record
from handover.transcripts.speech import said_by_agent, typed_by_user
from handover.transcripts.tools import Call, TodoList, interpret

Step = Event | Call

_APPROVED_PLAN = "Implement the following plan:"
_AFTER_APPROVED_PLAN = "If you need specific details from before exiting plan mode"


class Recorder:
    """One session while it is being read."""

    def __init__(self) -> None:
        self.session = self.cwd = self.branch = ""
        self.subagent = False
        self.steps: list[Step] = []
        self._waiting: dict[str, deque[Call]] = {}
        self._checkpoints: dict[str, int] = {}

    def user(self, place: str, text: str, origin: Origin = "prose", question: str = "") -> None:
        """Record what the user typed in a message, if anything."""
        self.steps += user_messages(place, text, origin, question)

    def assistant(self, place: str, text: str) -> None:
        """Record what the agent said in a message, if anything."""
        prose, _, rest = said_by_agent(text).partition("<proposed_plan>")
        if prose:
            self.steps.append(Message(place, "assistant", prose.strip()))
        if rest:
            plan, _, closing = rest.partition("</proposed_plan>")
            self.steps.append(Message(place, "assistant", plan.strip(), "plan"))
            self.steps.append(Message(place, "assistant", closing.strip()))

    def call(self, place: str, name: str, arguments: Record, call_id: str = "") -> Call:
        """Record a tool call. Give its id if its result comes in a later record."""
        call = interpret(place, name, arguments)
        if call.events:
            self.steps.append(call)
        if call_id:
            self.expect(call_id, call)
        return call

    def expect(self, call_id: str, call: Call) -> None:
        """Note that a result for this call will come under this id."""
        # A queue, because tools that redact transcripts give many calls the same id.
        self._waiting.setdefault(call_id, deque()).append(call)

    def answered(self, call_id: str) -> Call:
        """The call that a result belongs to; an empty one if it was never seen."""
        waiting = self._waiting.get(call_id)
        if not waiting:
            return Call()
        if len(waiting) == 1:
            del self._waiting[call_id]
        return waiting.popleft()

    def checkpoint(self, key: str) -> None:
        """Name the present moment, so that `rewind` can come back to it."""
        self._checkpoints.setdefault(key, len(self.steps))

    def rewind(self, key: str) -> None:
        """Take back everything since a checkpoint, if there is one of that name."""
        while key in self._checkpoints:
            del self.steps[self._checkpoints.popitem()[1] :]

    def events(self) -> tuple[Event, ...]:
        """The session's events in order, without repeats."""
        flat = [
            event
            for step in self.steps
            for event in (step.events if isinstance(step, Call) else (step,))
        ]
        return tuple(map(_encodable, _without_repeats(_with_todo_changes(flat))))


def user_messages(
    place: str, text: str, origin: Origin = "prose", question: str = ""
) -> list[Message]:
    """The message, if any, that a text in the user's name amounts to."""
    text = typed_by_user(text)
    if text.startswith(_APPROVED_PLAN):
        plan = text.removeprefix(_APPROVED_PLAN).partition(_AFTER_APPROVED_PLAN)[0]
        return [Message(place, "assistant", plan.strip(), "plan")]
    return [Message(place, "user", text, origin, question)] if text else []


def _with_todo_changes(flat: list[Event | TodoList]) -> Iterator[Event]:
    """Turn lists that are sent whole into changes. An open item that was dropped never counted."""
    lists = [step for step in flat if isinstance(step, TodoList)]
    standing: set[str] = set()
    for todos in lists:
        if not todos.partial:
            standing.clear()
        standing.update(todo.text for todo in todos.items)
    standing.update(todo.text for todos in lists for todo in todos.items if todo.done)
    states: dict[str, bool] = {}
    for step in flat:
        if not isinstance(step, TodoList):
            yield step
            continue
        for todo in step.items:
            if todo.text in standing and states.get(todo.text) != todo.done:
                states[todo.text] = todo.done
                yield todo


def _without_repeats(events: Iterable[Event]) -> Iterator[Event]:
    """Drop re-sent prompts, answers stored twice, and the message of a commit tried again."""
    previous = None
    published = set()
    for event in events:
        if isinstance(event, Message):
            said = (event.speaker, event.text, event.question)
            if not event.text or said == previous:
                continue
            if event.origin == "commit":
                if event.text in published:
                    continue
                published.add(event.text)
            previous = said
        yield event


def _encodable(event: Event) -> Event:
    match event:
        case Message() if not _is_plain(event.text, event.question):
            return replace(event, text=plain(event.text), question=plain(event.question))
        case Command() if not _is_plain(event.command, event.output):
            return replace(event, command=plain(event.command), output=plain(event.output))
        case Edit() if not _is_plain(event.path, event.text):
            return replace(event, path=plain(event.path), text=plain(event.text))
        case Todo():
            return replace(event, text=plain(event.text))
    return event


def _is_plain(first: str, second: str) -> bool:
    return plain(first) is first and plain(second) is second


def plain(text: str) -> str:
    """Text with Unix line ends, and without the half emoji that JavaScript leaves when it cuts."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    try:
        if not text.isascii():
            text.encode("utf-16")  # The quickest way to find a half.
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
    return text
