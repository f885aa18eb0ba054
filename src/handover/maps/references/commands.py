"""The paths, scripts, targets and recipes that shell commands name. No command is run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handover.maps.references.model import (
    PathReference,
    Reference,
    TargetReference,
    WorkingFolder,
    has_extension,
    path_in,
)
from handover.maps.runners import JUST, MAKE, NPM
from handover.text.shell import SimpleCommand, simple_commands

_FOLDER_FLAGS = {"-C", "--dir", "--prefix", "--cwd", "--directory"}
_PACKAGE_FLAGS = {"--filter", "-F", "--workspace"}
_EVERYWHERE_FLAGS = {"-r", "--recursive", "--workspaces", "-ws", "--parallel"}
_FILE_FLAGS = {"-f", "--file", "--makefile", "--justfile"}
_OTHER_VALUE_FLAGS = {"--reporter", "--loglevel", "--env-file", "--shell", "--dotenv-path"}
# With these, the words that follow are not targets that must exist.
_UNCHECKED_FLAGS = {"--if-present", "--set", "--list", "--help", "--global", "-g"}
_BUILT_IN = {
    *("add", "audit", "bin", "cache", "ci", "config", "create", "dedupe", "deploy", "dlx", "env"),
    *("exec", "fetch", "i", "import", "info", "init", "install", "link", "list", "ls", "outdated"),
    *("pack", "patch", "prune", "publish", "rebuild", "remove", "setup", "store", "up", "update"),
    *("upgrade", "version", "why", "workspaces", "x"),
}
_SCRIPT_NAME = re.compile(r"(?:dev|test|build|lint|format|typecheck|preview)$|.*:")

_LONGEST_COMMAND = 2000
# Their arguments need not exist, or are not files.
_NOT_READERS = {
    *("mkdir", "touch", "rm", "mv", "ln", "tee", "echo", "printf", "export", "sed", "jq"),
    *("git", "gh", "curl", "wget", "ssh", "scp", "import", "from"),
}
_OUTPUT_FLAG = re.compile(r"-o|--out[\w-]*|--exclude|--ignore")


class _ParsedCommand(NamedTuple):
    flags: dict[str, str]
    operands: list[tuple[int, str]]
    """Each with its position in the command."""


def read_commands(lines: list[str], first_line: int) -> Iterator[Reference]:
    """The references of a shell block or a code span, following `cd`."""
    place = WorkingFolder()
    for number, line, commands in _command_lines(lines, first_line):
        if not commands and place.certain:
            # A blank line or a comment often starts another example.
            place = place._replace(certain=False)
        before = place
        for command in commands:
            words = command.from_program
            if words[0] in ("cd", "pushd"):
                start = place.steps if place.certain else ()
                yield from _paths(words, number, place)
                place = WorkingFolder((*start, words[1] if words[1:] else "~"), certain=True)
                continue
            yield from _targets(words, number, place)
            yield from _paths(words + command.reads, number, place)
        if place != before and len(commands) > 1:
            place = before if line.startswith("(") else place._replace(certain=False)


def _command_lines(
    lines: list[str], first_line: int
) -> Iterator[tuple[int, str, list[SimpleCommand]]]:
    """Whole commands, without prompts, the output that follows a prompt, or here-documents."""
    prompted = any(line.lstrip().startswith("$ ") for line in lines)
    numbered = enumerate(map(str.strip, lines), first_line)
    for number, line in numbered:
        parts = [line]
        while parts[-1].endswith("\\"):
            parts[-1:] = [parts[-1][:-1], next(numbered, (0, ""))[1]]
        command = " ".join(parts)
        if len(command) > _LONGEST_COMMAND or (prompted and line and not line.startswith("$ ")):
            continue
        command = command.removeprefix("$ ")
        commands = _split(command)
        yield number, command, commands
        for delimiter in (each.delimiter for each in commands if each.delimiter):
            next((text for _, text in numbered if text == delimiter), None)


def _split(line: str) -> list[SimpleCommand]:
    """The commands of a line that have a program, and are no assignment in another language."""
    # Otherwise `<name>` would be read as two redirections.
    commands = simple_commands(re.sub(r"<[\w .,:/|-]+>", "…", line))
    return [each for each in commands if each.from_program and each.from_program[1:2] != ["="]]


def _paths(words: list[str], line: int, place: WorkingFolder) -> Iterator[PathReference]:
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


def _targets(words: list[str], line: int, place: WorkingFolder) -> Iterator[TargetReference]:
    """The targets of one simple command."""
    program = words[0]
    if program not in ("npm", "pnpm", "yarn", "bun", "make", "just"):
        return
    parsed = _parse(words)
    if not _UNCHECKED_FLAGS.isdisjoint(parsed.flags):
        return
    runner = {"make": MAKE, "just": JUST}.get(program, NPM)
    for flag, value in parsed.flags.items():
        folder, _, file = value.rpartition("/")
        if flag in _FILE_FLAGS and runner is not NPM and file not in runner.files:
            return
        if flag in _FOLDER_FLAGS or (flag in _FILE_FLAGS and runner is not NPM):
            step = value if flag in _FOLDER_FLAGS else folder or "."
            place = WorkingFolder((*(place.steps if place.certain else ()), step), certain=True)
    blank = TargetReference(runner, "", line, "", place)
    found = _script(program, parsed, blank) if runner is NPM else _goals(program, parsed, blank)
    for position, reference in found:
        name = reference.target
        if re.fullmatch(r"[A-Za-z_][\w:.+-]*", name):
            yield reference._replace(text=" ".join(words[: position + 1]))


def _parse(words: list[str]) -> _ParsedCommand:
    program = words[0]
    takes_value = _FOLDER_FLAGS | _PACKAGE_FLAGS | _OTHER_VALUE_FLAGS
    takes_value |= {"npm": {"-w"}, "make": _FILE_FLAGS, "just": _FILE_FLAGS}.get(program, set())
    line = _ParsedCommand({}, [])
    rest = enumerate(words[1:], 1)
    for position, word in rest:
        if word == "--" or word[:1] in "<>":
            break
        flag, equals, value = word.partition("=")
        if word.startswith("-"):
            line.flags[flag] = (
                value if equals or flag not in takes_value else next(rest, (0, ""))[1]
            )
        elif not equals:
            line.operands.append((position, word))
            # Only npm and make read their own flags after the target.
            if program not in ("npm", "make") and not _awaits_script(line):
                break
    return line


def _awaits_script(line: _ParsedCommand) -> bool:
    words = [word for _, word in line.operands]
    return words[-1] in ("run", "run-script") or (words[0] == "workspace" and len(words) < 3)


def _goals(
    program: str, line: _ParsedCommand, blank: TargetReference
) -> Iterator[tuple[int, TargetReference]]:
    for position, word in line.operands:
        # `just docs::build` is a recipe of the module `docs`.
        target = word.partition("::")[0] if program == "just" else word
        yield position, blank._replace(target=target, maybe_program="." in word)


def _script(
    program: str, line: _ParsedCommand, blank: TargetReference
) -> Iterator[tuple[int, TargetReference]]:
    operands = line.operands
    selectors = _PACKAGE_FLAGS | ({"-w"} if program == "npm" else set())
    package = next((value for flag, value in line.flags.items() if flag in selectors), "")
    if program == "yarn" and len(operands) > 2 and operands[0][1] == "workspace":
        package, operands = operands[1][1], operands[2:]
    if not _EVERYWHERE_FLAGS.isdisjoint(line.flags):
        package = package or "*"
    if program == "pnpm" and line.flags.keys() & {"-w", "--workspace-root"}:
        blank = blank._replace(place=WorkingFolder())
    explicit = bool(operands) and operands[0][1] in ("run", "run-script")
    if explicit:
        operands = operands[1:]
    if not operands:
        return
    position, name = operands[0]
    if explicit or _is_shorthand(program, name):
        # Yarn and Bun fall back on installed programs even after `run`, npm on `server.js`.
        only_script = (explicit and program in ("npm", "pnpm")) or _SCRIPT_NAME.match(name)
        yield position, blank._replace(target=name, package=package, maybe_program=not only_script)


def _is_shorthand(program: str, word: str) -> bool:
    if program == "npm":
        return word in ("test", "start", "stop")
    return word not in _BUILT_IN and not (program == "bun" and word in ("test", "build"))
