"""Turning a tool call into events: commands, edits, to-dos, plans and commit messages.

Agents name their tools differently, and mean the same few things.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from handover.text.markdown import Fences
from handover.text.patch import patched_files, side_of
from handover.text.shell import SimpleCommand, simple_commands
from handover.transcripts.events import Command, Edit, Event, Message, Todo
from handover.transcripts.fields import Record, array, first_string, mappings, string

OUTPUT_TAIL = 2000
EDIT_START = 400

_SHELL_TOOLS = {
    *("bash", "powershell", "shell", "shell_command", "exec_command", "run_shell_command"),
    *("run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2", "run_in_terminal"),
    "execute_command",
}
_EDIT_TOOLS = {
    *("edit", "multiedit", "notebookedit", "strreplace", "replace", "search_replace", "edit_file"),
    *("write", "write_file", "create", "delete", "delete_file"),
    *("write_to_file", "replace_in_file", "apply_diff", "insert_content", "search_and_replace"),
}
_PATCH_TOOLS = {"apply_patch", "applypatch", "patch"}
_TODO_TOOLS = {"todowrite", "todo_write", "write_todos", "update_plan"}
_PLAN_TOOLS = {"exitplanmode", "exit_plan_mode", "createplan"}
_MEMORY_TOOLS = {"store_memory", "save_memory"}
_QUESTION_TOOLS = {"ask_user", "request_user_input", "question"}
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolutePath")
_NEW_TEXT_KEYS = (
    "new_string",
    "newString",
    "new_str",
    "newText",
    "content",
    "contents",
    "file_text",
)

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_MAX_COMMAND = 50_000
_PUBLISHES = re.compile(
    r"git (?:-[cC] \S{1,300} |--\S{1,50} ){0,9}commit\b"
    r"|gh (?:pr|issue) (?:create|edit|comment|review)\b"
    r"|gh api \S{0,300}/(?:comments|replies)\b"
    r"|glab mr (?:create|update|note)\b"
)
_TEXT_FLAG = re.compile(r"-[aqsnv]*m|--message|-[tb]|--title|--body|--description")
_GLUED_TEXT = re.compile(r"(?:--message|--title|--body|--description|body)=(.*)", re.DOTALL)
_FILE_FLAGS = ("-F", "--file", "--body-file")
_TRAILER = re.compile(
    r"(?:[\w-]+-by|change-id|entire-\w+|handover-skip|made-with): |\W*generated with ", re.I
)
_BLOCK_START = re.compile(r"\s*(?:[-*+>|] |#|\d+[.)] )")
_UNEXPANDED = re.compile(r"\$[({A-Za-z_]")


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
        if path := first_string(arguments, *_PATH_KEYS):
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
    return [
        Edit(place, path, side_of([line for hunk in hunks for line in hunk], "+")[:EDIT_START])
        for path, hunks in patched_files(patch)
    ]


def _todo_list(place: str, arguments: Record) -> TodoList:
    items = tuple(
        Todo(place, text, item.get("status") in ("completed", "cancelled"))
        for item in mappings(arguments.get("todos") or arguments.get("plan"))
        if (text := first_string(item, "content", "step", "description", "title"))
    )
    return TodoList(items, partial=arguments.get("merge") is True)


def published_texts(script: str) -> list[str]:
    """Return the text of each commit, pull request and review reply that a script makes."""
    if len(script) > _MAX_COMMAND or not _PUBLISHES.search(script):
        return []
    commands = simple_commands(script)
    files = {path: command.input for command in commands for path in command.writes}
    found = []
    for command in commands:
        if _PUBLISHES.search(" ".join(word for word in command.words if " " not in word)):
            found.append(unwrap("\n\n".join(_text_arguments(command, files))))
    return [text for text in found if text]


def unwrap(text: str) -> str:
    """Join hard-wrapped lines, so that sentences are whole, and leave out trailers."""
    blocks: list[list[str]] = []
    fences = Fences()
    continues = False
    for line in text.strip().split("\n"):
        words = line.strip()
        if _TRAILER.match(words):
            continue
        is_prose = not fences.covers(line) and bool(words)
        if continues and is_prose and not _BLOCK_START.match(line):
            blocks[-1].append(words)
        else:
            blocks.append([line.rstrip()])
        continues = is_prose and not words.startswith(("#", "|"))
    return "\n".join(" ".join(block) for block in blocks).strip()


def _text_arguments(command: SimpleCommand, files: dict[str, str]) -> Iterator[str]:
    for flag, value in pairwise(command.words):
        if _TEXT_FLAG.fullmatch(flag):
            yield _as_meant(value)
        elif glued := _GLUED_TEXT.match(value):
            yield _as_meant(glued[1])
        elif flag in _FILE_FLAGS:
            yield files.get(value) or command.input


def _as_meant(argument: str) -> str:
    if _UNEXPANDED.match(argument):
        return ""  # A variable or a substitution, whose value the transcript lacks.
    # Agents write `\n` in plain quotes too, where the shell makes no line break of it.
    return argument if "\n" in argument else argument.replace("\\n", "\n")
