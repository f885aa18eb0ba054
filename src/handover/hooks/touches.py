"""Finding the files that a tool call reads or edits.

Agents name their tools and arguments differently, and rename them between versions. So this goes
by what the arguments hold: a path, a patch or a shell command.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from handover.delivery.files import Edit, Touch
from handover.hooks.call import Call, first_text, native_path

_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_PATH_LIST_KEYS = ("include", "paths")
_FOLDER_KEYS = ("workdir", "dir_path", "working_directory", "cwd")
_OLD_KEYS = ("old_string", "oldString", "old_str")
_NEW_KEYS = ("new_string", "newString", "new_str")
_CONTENT_KEYS = ("content", "contents", "file_text", "insert_line")
_WRITING_TOOLS = ("write", "edit", "delete", "notebookedit")
_SHELLS = ("sh", "bash", "zsh", "pwsh", "powershell")
_WHOLE_FILE = Edit("", "")

_LONGEST_COMMAND = 100_000
_MOST_WORDS = 200
_MOST_MATCHES = 5
"""A pattern that matches more files is a search, and names none of them."""

_Found = Iterator[tuple[str, Sequence[Edit]]]
"""Absolute paths, each with its edits."""


def touches_of(root: Path, call: Call) -> list[Touch]:
    """Return the files in the working tree that the call's tool touches, in its order."""
    inside = os.path.join(root, "")
    edits_by_path: dict[str, list[Edit]] = {}
    for file, edits in _files_of(call, root):
        real = os.path.realpath(file)
        if os.path.normcase(real).startswith(os.path.normcase(inside)) and not os.path.isdir(real):
            path = real[len(inside) :].replace(os.sep, "/")
            edits_by_path.setdefault(path, []).extend(edits)
    return [Touch(path, edits) for path, edits in edits_by_path.items()]


def folder_of(root: Path, call: Call) -> str:
    """Return the folder from which the call's paths start."""
    session_folder = _joined(str(root), first_text(call.payload, "cwd"))
    return _joined(session_folder, first_text(arguments_of(call.payload), *_FOLDER_KEYS))


def _files_of(call: Call, root: Path) -> _Found:
    arguments, folder = arguments_of(call.payload), folder_of(root, call)
    if path := first_text(arguments, *_PATH_KEYS):
        is_writing = first_text(call.payload, "tool_name", "toolName").lower() in _WRITING_TOOLS
        yield _joined(folder, path), _edits_in(arguments) or ([_WHOLE_FILE] if is_writing else [])
    elif patch := _patch_in(arguments):
        yield from _files_in_patch(folder, patch)
    elif command := first_text(arguments, "command", "cmd"):
        tool = first_text(call.payload, "tool_name", "toolName")
        if os.name == "nt" or tool.lower() == "powershell":
            command = command.replace("\\", "/")
        yield from _files_in_script(folder, command)
        # After the command, Claude Code gives the folder that its `cd` has already led to.
        if "tool_response" in call.payload and folder != str(root) and "cd " in command:
            yield from _files_in_script(str(root), command)
    else:
        for key in _PATH_LIST_KEYS:
            listed = arguments.get(key)
            for word in listed[:_MOST_WORDS] if isinstance(listed, list) else ():
                yield from ((file, ()) for file in _files_named(folder, str(word)))


def arguments_of(payload: Mapping[str, Any]) -> Mapping[str, Any]:
    arguments = payload.get("tool_input", payload.get("toolArgs"))
    # Copilot CLI may send them as JSON in a string, or send a patch alone.
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if isinstance(arguments, str):
        return {"input": arguments}
    if not isinstance(arguments, dict):
        return {}
    if isinstance(words := arguments.get("command"), list):
        import shlex

        return arguments | {"command": shlex.join(map(str, words))}
    return arguments


def _joined(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, native_path(path).replace("\0", "")))


def _edits_in(arguments: Mapping[str, Any]) -> list[Edit]:
    if any(key in arguments for key in _CONTENT_KEYS):
        return [_WHOLE_FILE]
    several = arguments.get("edits")
    return [
        Edit(first_text(one, *_OLD_KEYS), first_text(one, *_NEW_KEYS))
        for one in (several if isinstance(several, list) else [arguments])
        if isinstance(one, dict) and any(key in one for key in _OLD_KEYS)
    ]


def _patch_in(arguments: Mapping[str, Any]) -> str:
    text = first_text(arguments, "command", "input", "patch", "patchText")
    return text if text.lstrip().startswith("*** ") else ""


def _files_in_patch(folder: str, patch: str) -> _Found:
    from handover.text.patch import patched_files, side_of

    for path, hunks in patched_files(patch):
        edits = [Edit(side_of(hunk, " -"), side_of(hunk, " +")) for hunk in hunks if hunk]
        yield _joined(folder, path), edits or [_WHOLE_FILE]


def _files_in_script(start: str, script: str, *, is_nested: bool = False) -> _Found:
    """Yield the existing files that a script names, and those that it writes or patches."""
    from handover.text.shell import simple_commands, with_folders

    commands = simple_commands(script[:_LONGEST_COMMAND])[:_MOST_WORDS]
    for command, folder in with_folders(commands, start, _joined):
        program, *words = command.from_program or [""]
        name = os.path.basename(program).lower().removesuffix(".exe")
        if name in ("apply_patch", "applypatch"):
            yield from _files_in_patch(folder, command.input or "".join(words))
        elif name in _SHELLS and len(words) > 1 and words[-2].startswith("-") and not is_nested:
            yield from _files_in_script(folder, words[-1], is_nested=True)
        # Our own commands print the notes themselves.
        elif name != "handover":
            for word in [program, *words, *command.reads][:_MOST_WORDS]:
                yield from ((file, ()) for file in _files_named(folder, word))
        for file in (_joined(folder, path) for path in command.writes):
            yield file, [_WHOLE_FILE] if _is_surely_written(file) else []


def _is_surely_written(file: str) -> bool:
    """Nothing here expands `$OUT` or `~`, and the `>` of `(( n > 3 ))` leads to no file."""
    is_spelt_out = set(file).isdisjoint("$`%") and f"{os.sep}~" not in file
    return os.path.isfile(file) or (is_spelt_out and os.path.splitext(file)[1][1:2].isalpha())


def _files_named(folder: str, word: str) -> list[str]:
    """Return the files in a word such as `a.py`, `--in=a.py`, `HEAD:a.py`, `a.py:9` or `*.py`."""
    for candidate in (word, *word.replace("=", ":").split(":")[:3]):
        if os.path.isfile(file := _joined(folder, candidate)):
            return [file]
    if "*" not in os.path.basename(word) or "*" in os.path.dirname(word):
        return []
    import glob

    matches = [_joined(folder, match) for match in sorted(glob.glob(word, root_dir=folder))]
    return matches if len(matches) <= _MOST_MATCHES else []
