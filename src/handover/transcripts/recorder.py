"""Collecting what a reader finds into events, without the text that a harness injected.

The lists of injected text are shared by all formats, because exports carry along the tags of
whichever agent ran.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from handover.transcripts.events import Command, Edit, Event, Message, Origin, Todo
from handover.transcripts.fields import Record
from handover.transcripts.tools import Call, TodoList, interpret

BRIEF_HEADING = "# Handover brief"
NOTES_OPENING = "handover: notes from earlier sessions"
"""How the prompt and tool hooks' text begins. A test holds it equal to theirs."""
BLOCK_REASON = "handover: this session's work is not handed over yet."
"""The first line of what our stop hook says, which agents record as the user's words."""

_INJECTED_TAGS = """
    system-reminder system_reminder system_instruction system-instruction system_notification
    command-name command-message local-command-stdout local-command-stderr local-command-caveat
    task-notification teammate-message bash-input bash-stdout bash-stderr ide_opened_file
    ide_selection ide_diagnostics ci-monitor-event user-prompt-submit-hook session-start-hook
    user_instructions environment_context turn_aborted skill recommended_plugins user_action image
    subagent_notification user_shell_command hook_prompt session_context hook_context state_snapshot
    external_links timestamp attached_files image_files user_info open_and_recently_viewed_files
    additional_data cursor_commands manually_attached_skills current_datetime skill-context
    skill_content skill-instruction
"""
_INJECTED = re.compile(rf"<({'|'.join(_INJECTED_TAGS.split())})(?: [^<>\n]{{0,500}})?>")
_REASONING = re.compile(r"<(thinking|think|oai-mem-citation)>")
_WRAPPER = re.compile(r"</?(?:user_query|command-args)>")
_SETTINGS_COMMAND = re.compile(
    r"<command-name>/(?:add-dir|clear|config|effort|export|fast|mcp|model|plugin|rename|resume)<"
)

_HARNESS_OPENINGS = (
    BLOCK_REASON,
    "Stop hook feedback:",
    "[Request interrupted by user",
    "Tool loaded.",
    "Unknown skill:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Base directory for this skill:",
    "## Skill: ",
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "If the available MCP tools do not fully support",
    "Briefly inform the user about the task result",
    "[Oversize transcript blob omitted",
    "@agent Continue:",
    "@agent Try Again",
    "System: Please continue.",
    "</image>",
)
_HARNESS_REPLIES = (
    BLOCK_REASON,
    "No response requested.",
    "API Error:",
    "[Oversize transcript blob omitted",
    "<state_snapshot>",
)
_IMAGE_PLACEHOLDER = re.compile(r"^(?:\[Image(?: #\d+|: source: [^\]\n]*)\] *)+", re.MULTILINE)
_IDE_CONTEXT = ("# Context from my IDE setup", "# Files mentioned by the user")
_TYPED_INTO_TEMPLATE = re.compile(r"^## User Input\s+```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_TEMPLATE_HEAD = 2000
_DIRECTIVE = re.compile(r"^::[a-z-]+\{.*\}$", re.MULTILINE)

Step = Event | Call

_APPROVED_PLAN = "Implement the following plan:"
_AFTER_APPROVED_PLAN = "If you need specific details from before exiting plan mode"


class Recorder:
    """One session while it is being read."""

    def __init__(self) -> None:
        self.session = self.cwd = ""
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
            _, length = self._checkpoints.popitem()
            del self.steps[length:]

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


def typed_by_user(text: str) -> str:
    """What the user typed in a message; empty if the harness wrote all of it."""
    if "<" in text:
        # A notification goes on after its closing tag, with where to find the task's output.
        if text.startswith("<task-notification>") or _SETTINGS_COMMAND.search(text):
            return ""
        text = _WRAPPER.sub("", _without_blocks(text, _INJECTED))
    text = _without_our_context(text).strip()
    if text.startswith(_HARNESS_OPENINGS):
        return ""
    if "[Image" in text:
        text = _IMAGE_PLACEHOLDER.sub("", text)
    if text.startswith(_IDE_CONTEXT):
        text = text.partition("## My request for Codex:")[2]
    # A custom prompt is expanded in place, and only the block under this heading was typed.
    heading = text.find("## User Input", 0, _TEMPLATE_HEAD)
    if heading >= 0 and (typed := _TYPED_INTO_TEMPLATE.match(text, heading)):
        text = typed[1]
    return text.strip()


def said_by_agent(text: str) -> str:
    """What the agent told the user, without its reasoning and its directives to the interface."""
    if "<" in text:
        text = _without_blocks(text, _REASONING)
    if "\n::" in text:
        text = _DIRECTIVE.sub("", text)
    text = _without_our_context(text).strip()
    return "" if text.startswith(_HARNESS_REPLIES) else text


def clean_text(text: str) -> str:
    """Text with Unix line ends, and without the half emoji that JavaScript leaves when it cuts."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    try:
        if not text.isascii():
            text.encode("utf-16")  # The quickest way to find a half.
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
    return text


def _without_our_context(text: str) -> str:
    """Cut off what our hooks added. Agents put it in a message of its own, or at the end of one."""
    for opening in (BRIEF_HEADING, NOTES_OPENING):
        if opening in text:
            text = f"\n{text}".partition(f"\n{opening}")[0]
    return text


def _without_blocks(text: str, opening: re.Pattern[str]) -> str:
    kept = []
    position = 0
    unclosed = set()
    for tag in opening.finditer(text):
        name, start = tag[1], tag.start()
        if start < position or name in unclosed or text[start - 1 : start] == "`":
            continue
        end = text.find(f"</{name}>", start)
        if end >= 0:
            kept.append(text[position:start])
            position = end + len(f"</{name}>")
        elif text[:start].strip():
            unclosed.add(name)  # Someone is talking about the tag.
        else:
            return ""
    return "".join([*kept, text[position:]])


def _with_todo_changes(flat: list[Event | TodoList]) -> Iterator[Event]:
    """Turn lists that are sent whole into changes. An open item that was dropped never counted."""
    lists = [step for step in flat if isinstance(step, TodoList)]
    still_listed: set[str] = set()
    for todos in lists:
        if not todos.partial:
            still_listed.clear()
        still_listed.update(todo.text for todo in todos.items)
    still_listed.update(todo.text for todos in lists for todo in todos.items if todo.done)
    states: dict[str, bool] = {}
    for step in flat:
        if not isinstance(step, TodoList):
            yield step
            continue
        for todo in step.items:
            if todo.text in still_listed and states.get(todo.text) != todo.done:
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
        case Message() if not _are_clean(event.text, event.question):
            return replace(event, text=clean_text(event.text), question=clean_text(event.question))
        case Command() if not _are_clean(event.command, event.output):
            return replace(
                event, command=clean_text(event.command), output=clean_text(event.output)
            )
        case Edit() if not _are_clean(event.path, event.text):
            return replace(event, path=clean_text(event.path), text=clean_text(event.text))
        case Todo():
            return replace(event, text=clean_text(event.text))
    return event


def _are_clean(first: str, second: str) -> bool:
    return clean_text(first) is first and clean_text(second) is second
