"""Finding the test, lint and build commands in a shell command line.

The tool hook imports this after every command, so its patterns are compiled on first use.
"""

import re
from typing import NamedTuple

from handover.text.shell import simple_commands

_TOOLS = frozenset(
    """pytest py.test unittest tox nox mypy pyright ruff flake8 pylint jest vitest mocha ava
    playwright cypress tsc vue-tsc eslint biome oxlint stylelint golangci-lint staticcheck
    gotestsum rspec rubocop phpunit pest phpstan ctest shellcheck bats swiftlint xcodebuild
    lint-imports svelte-check""".split()  # noqa: SIM905
)
_RUNNERS = frozenset(
    """make gmake just task mise npm pnpm yarn bun deno turbo nx cargo go gradle gradlew mvn mvnw
    dotnet swift mix rake rails sbt bazel cmake meson ninja zig flutter dart composer hatch pdm
    poe ng next vite stack cabal dune lein manage.py artisan terraform node""".split()  # noqa: SIM905
)
_WRAPPERS = frozenset(
    """sudo time timeout env nice npx bunx uvx uv poetry pipenv bundle exec run coverage php
    bash sh xvfb-run""".split()  # noqa: SIM905
)
_WITH_VALUE = ("--with", "--extra", "--group", "--package", "--project", "--directory", "--python")
"""The wrappers' flags that take the next word."""
_TARGET = (
    r"(?:^|[:_-])(?:tests?|nextest|spec|e2e|lint|build|check|typecheck|compile|verify|validate"
    r"|vet|clippy|fmt|analy[sz]e)(?:$|[:_.-])"
)
_NOT_A_RUN = frozenset(
    """install add remove uninstall init --version --help -h --collect-only --list
    --watch""".split()  # noqa: SIM905
)
_MENTIONS = (*_TOOLS, *_RUNNERS, "test", "check", "lint")
_BEFORE_TOOL = r"[A-Za-z_]\w*=|[-0-9]|(?:.*/)?python[0-9.]*$"
"""An assignment, a wrapper's flag or number, or Python."""
_LONGEST_LINE = 2000
_SETS_UP = ("source", ".", "export")


class Check(NamedTuple):
    """A test, lint or build command within a command line."""

    command: str
    """Verbatim, without redirections and whatever it is piped into."""
    masked: bool
    """Whether the line's exit code says nothing about it, as in `pytest | tail`."""


class PlainCheck(NamedTuple):
    cd: str
    """The folder that the line goes to first, as it is typed; or ""."""
    line: str
    """The rest, without redirections."""


def checks_in(line: str) -> list[Check]:
    """Return the checks that a shell command line runs, in order."""
    line = line[:_LONGEST_LINE].strip()
    if not _may_check(line):
        return []
    commands = simple_commands(line)
    keeps_exit_code = {"", "&&", "|"} if "pipefail" in line else {"", "&&"}
    found = []
    for position, command in enumerate(commands):
        if is_check(command.words):
            operators = {later.operator for later in commands[position:] if not later.nested}
            found.append(Check(command.typed, command.nested or not operators <= keeps_exit_code))
    return found


def plain_check(line: str) -> PlainCheck | None:
    """Return the line if it only sets up and runs checks, so that its exit status is theirs."""
    line = line.strip()
    if len(line) > _LONGEST_LINE or not _may_check(line):
        return None
    commands = simple_commands(line)
    if not commands or not is_check(commands[-1].words):
        return None
    # The parser does not say where a subshell ends, so only one around the whole line will do.
    inside = line[1:-1] if line.startswith("(") and line.endswith(")") else line
    if inside.count("(") > sum(command.typed.count("(") for command in commands):
        return None
    if any(each.operator not in ("", "&&") or each.nested or each.input for each in commands):
        return None
    cd = commands.pop(0).words[-1] if commands[0].words[0] == "cd" else ""
    if not all(each.words[0] in _SETS_UP or is_check(each.words) for each in commands):
        return None
    return PlainCheck(cd, " && ".join(command.typed for command in commands))


def _may_check(line: str) -> bool:
    return any(word in line for word in _MENTIONS)


def is_check(words: list[str]) -> bool:
    """Whether a program with its arguments tests, lints or builds."""
    if _NOT_A_RUN.intersection(words):
        return False
    path, *rest = unwrapped(words) or [""]
    program = path.rpartition("/")[2]
    if program in _RUNNERS:
        return any(re.search(_TARGET, later) or later in _TOOLS for later in rest[:5])
    if program.endswith(".sh"):
        name = program.removesuffix(".sh")
        return bool(re.fullmatch(_TARGET, name)) or "test" in name.replace("latest", "")
    return program in _TOOLS


def unwrapped(words: list[str]) -> list[str]:
    """Return a command without what only starts it, such as `uv run --extra dev python -m`."""
    for position, word in enumerate(words):
        program = word.rpartition("/")[2]
        is_value = position > 0 and words[position - 1] in _WITH_VALUE
        if not (is_value or program in _WRAPPERS or re.match(_BEFORE_TOOL, word)):
            return words[position:]
    return []
