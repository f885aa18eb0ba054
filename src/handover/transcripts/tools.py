"""What a tool call means. Agents name their tools differently, and mean the same few things."""

import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

from handover.transcripts.commits import published_texts
from handover.transcripts.events import Command, Edit, Event, Message, Todo
from handover.transcripts.fields import Record, array, first_string, mappings, string

OUTPUT_TAIL = 2000
EDIT_START = 400

_SHELL_TOOLS = {
    *("bash", "powershell", "shell", "shell_command", "exec_command", "run_shell_command"),
    *("run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2", "run_in_terminal"),
}
_EDIT_TOOLS = {
    *("edit", "multiedit", "notebookedit", "strreplace", "replace", "search_replace", "edit_file"),
    *("write", "write_file", "create", "delete", "delete_file"),
}
_PATCH_TOOLS = {"apply_patch", "applypatch", "patch"}
_TODO_TOOLS = {"todowrite", "todo_write", "write_todos", "update_plan"}
_PLAN_TOOLS = {"exitplanmode", "exit_plan_mode", "createplan"}
_MEMORY_TOOLS = {"store_memory", "save_memory"}
_QUESTION_TOOLS = {"ask_user", "request_user_input", "question"}
_NEW_TEXT_KEYS = ("new_string", "newString", "new_str", "content", "contents", "file_text")

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_ADDED_LINE = re.compile(r"^\+(.*)", re.MULTILINE)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class TodoList(NamedTuple):
    """The agent's whole to-do list at one moment, or with `partial` only the changed items."""

    items: tuple[Todo, ...]
    partial: bool = False


@dataclass(slots=True)
class Call:
    """A tool call. It counts as made until its result says otherwise, as some never get one."""

    name: str = ""
    events: list[Event | TodoList] = field(default_factory=list)
    questions: list[Record] = field(default_factory=list)

    def settle(self, exit_code: int | None, output: str) -> None:
        """Note how a command ended, or a further piece of the output of a slow one."""
        if self.events and isinstance(started := self.events[-1], Command):
            output = started.output + output[-OUTPUT_TAIL:]
            if "\x1b" in output:
                output = _TERMINAL_CODE.sub("", output)
            self.events[-1] = Command(
                started.place, started.command, exit_code, output[-OUTPUT_TAIL:]
            )

    def cancel(self) -> None:
        """Note that the call was refused or failed before it did anything."""
        self.events.clear()


def interpret(place: str, name: str, arguments: Record) -> Call:
    """The events that a call stands for; none for searching, reading and unknown tools."""
    call = Call(tool := name.lower())
    if tool in _SHELL_TOOLS:
        call.events += _shell(place, arguments)
    elif tool in _EDIT_TOOLS:
        if path := first_string(arguments, "file_path", "filePath", "path", "notebook_path"):
            text = first_string(arguments, *_NEW_TEXT_KEYS)
            call.events.append(Edit(place, path, text[:EDIT_START]))
    elif tool in _PATCH_TOOLS:
        call.events += _patch(place, first_string(arguments, "input", "patch", "patchText"))
    elif tool in _TODO_TOOLS:
        call.events.append(_todo_list(place, arguments))
    elif tool in _PLAN_TOOLS:
        plan = first_string(arguments, "plan", "summary")
        call.events.append(Message(place, "assistant", plan.strip(), "plan"))
    elif tool in _MEMORY_TOOLS:
        call.events.append(Message(place, "assistant", first_string(arguments, "fact").strip()))
    elif tool in _QUESTION_TOOLS:
        call.questions = mappings(arguments.get("questions")) or [arguments]
    return call


def _shell(place: str, arguments: Record) -> list[Event]:
    command = first_string(arguments, "command", "cmd") or _script(array(arguments.get("command")))
    if command.startswith("apply_patch"):
        return _patch(place, command)
    if not command:
        return []
    published = [Message(place, "assistant", text, "commit") for text in published_texts(command)]
    return [*published, Command(place, command)]


def _script(argv: list[object]) -> str:
    words = [string(word) for word in argv]
    through_shell = len(words) > 2 and words[-2] in ("-c", "-lc", "-Command")
    return words[-1] if through_shell else shlex.join(words)


def _patch(place: str, patch: str) -> list[Event]:
    _, *pieces = _PATCHED_FILE.split(patch)
    return [
        Edit(place, path.strip(), "\n".join(_ADDED_LINE.findall(hunks))[:EDIT_START])
        for path, hunks in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def _todo_list(place: str, arguments: Record) -> TodoList:
    items = tuple(
        Todo(place, text, item.get("status") in ("completed", "cancelled"))
        for item in mappings(arguments.get("todos") or arguments.get("plan"))
        if (text := first_string(item, "content", "step", "description"))
    )
    return TodoList(items, partial=arguments.get("merge") is True)
