"""The targets and paths that shell commands name. Commands are read, never run."""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby

from handover.maps.references.invocations import invocations
from handover.maps.references.model import PathReference, Place, Reference
from handover.maps.references.paths import has_extension, path_in

MAX_LENGTH = 2000

_WRAPPERS = {"sudo", "time", "env", "exec", "command", "corepack"}
# Their arguments need not exist, or are not files.
_NOT_READERS = {
    *("mkdir", "touch", "rm", "mv", "ln", "tee", "echo", "printf", "export", "sed", "jq"),
    *("git", "gh", "curl", "wget", "ssh", "scp", "import", "from"),
}
_OUTPUT_FLAG = re.compile(r"-o|--out[\w-]*|--exclude|--ignore|>+|&>")


def read_commands(lines: list[str], first_line: int) -> Iterator[Reference]:
    """The references of a shell block or a code span, following `cd`."""
    place = Place()
    for number, line in _command_lines(lines, first_line):
        commands = _split(line)
        if not commands and place.certain:
            # A blank line or a comment often starts another example.
            place = place._replace(certain=False)
        before = place
        for words in commands:
            if words[0] in ("cd", "pushd"):
                start = place.steps if place.certain else ()
                yield from _arguments(words, number, place)
                place = Place((*start, words[1] if words[1:] else "~"), certain=True)
                continue
            yield from invocations(words, number, place)
            yield from _arguments(words, number, place)
        if place != before and len(commands) > 1:
            place = before if line.startswith("(") else place._replace(certain=False)


def _command_lines(lines: list[str], first_line: int) -> Iterator[tuple[int, str]]:
    """Whole commands, without prompts, the output that follows a prompt, or here-documents."""
    prompted = any(line.lstrip().startswith("$ ") for line in lines)
    numbered = enumerate(map(str.strip, lines), first_line)
    for number, line in numbered:
        parts = [line]
        while parts[-1].endswith("\\"):
            parts[-1:] = [parts[-1][:-1], next(numbered, (0, ""))[1]]
        command = " ".join(parts)
        if len(command) > MAX_LENGTH or (prompted and line and not line.startswith("$ ")):
            continue
        yield number, command.removeprefix("$ ")
        if end := re.search(r"""<<-? ?['"]?([A-Z]\w+)""", command):
            next((text for _, text in numbered if text == end[1]), None)


def _split(line: str) -> list[list[str]]:
    """The simple commands of a line, each from its program on."""
    # Otherwise `<name>` would be read as two redirections.
    lexer = shlex.shlex(re.sub(r"<[\w .,:/|-]+>", "…", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    groups = groupby(words, key=lambda word: bool(word) and not word.strip("&|;()"))
    commands = (_from_program(list(group)) for separator, group in groups if not separator)
    return [command for command in commands if command and command[1:2] != ["="]]


def _from_program(words: list[str]) -> list[str]:
    while words and (words[0] in _WRAPPERS or re.match(r"\w+=", words[0])):
        words = words[1:]
    return words


def _arguments(words: list[str], line: int, place: Place) -> Iterator[PathReference]:
    if words[0] in _NOT_READERS:
        return
    read = words[:-1] if words[0] == "cp" else words
    for previous, word in zip(["", *read], read, strict=False):
        flag, _, value = word.rpartition("=")
        path = path_in(value)
        if not path or _OUTPUT_FLAG.fullmatch(flag or previous):
            continue
        if "/" in path or has_extension(path) or previous == "cd":
            yield PathReference("argument", path, line, path, place=place)
