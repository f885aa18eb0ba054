"""Finding the test, lint and build commands inside a shell command line.

The session's test, lint and build commands, each with its last result.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from handover.knowledge.proposal import Run
from handover.transcripts.events import Command, Edit, Event, Transcript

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
    """sudo time timeout env nice npx bunx uvx uv poetry pipenv bundle exec run python python3
    php bash sh xvfb-run""".split()  # noqa: SIM905
)
_TARGET = re.compile(
    r"(?:^|[:_-])(?:tests?|nextest|spec|e2e|lint|build|check|typecheck|compile|verify|validate"
    r"|vet|clippy|fmt|analy[sz]e)(?:$|[:_.-])"
)
_NOT_A_RUN = frozenset(
    """install add remove uninstall init --version --help -h --collect-only --list
    --watch""".split()  # noqa: SIM905
)
_MENTION = re.compile("|".join(map(re.escape, [*_TOOLS, *_RUNNERS, "test", "check", "lint"])))
_TOKEN = re.compile(r"""(?:[^\s"'\\;&|()]|\\.|"(?:[^"\\]|\\.)*+"|'[^']*+'|(?<=>)&|&(?=>))++"""
                    r"|&&|\|\||[;|&\n]", re.DOTALL)  # fmt: skip
_OPERATORS = frozenset(("&&", "||", ";", "|", "&", "\n"))
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REDIRECTION = re.compile(r"[\d&]?[<>]")
_LONGEST_LINE = 2000


class Check(NamedTuple):
    command: str
    """Verbatim, without redirections and whatever it is piped into."""
    masked: bool
    """The line's exit code says nothing about it, as in `pytest | tail`."""


def checks_in(line: str) -> list[Check]:
    """The checks that a shell command line runs, in order."""
    line = line[:_LONGEST_LINE]
    if not _MENTION.search(line):
        return []
    line = _without_heredocs(line).strip()
    steps = list(_steps(line))
    found = []
    for number, (words, _) in enumerate(steps):
        if _is_check([word[0] for word in words]):
            joins = {operator for _, operator in steps[number:]} - {"&&", ""}
            masked = bool(joins - {"|"} if "pipefail" in line else joins)
            found.append(Check(line[words[0].start() : words[-1].end()], masked))
    return found


def _without_heredocs(line: str) -> str:
    kept, closer = [], ""
    for row in line.split("\n"):
        if closer:
            closer = "" if row.strip() == closer else closer
            continue
        kept.append(row)
        if opener := _HEREDOC.search(row):
            closer = opener[1]
    return "\n".join(kept)


def _steps(line: str) -> Iterator[tuple[list[re.Match[str]], str]]:
    """Each simple command's words up to its first redirection, and the operator after it."""
    words: list[re.Match[str]] = []
    redirected = False
    for token in _TOKEN.finditer(line):
        if token[0] in _OPERATORS:
            if words:
                yield words, token[0]
            words, redirected = [], False
        elif redirected or _REDIRECTION.match(token[0]):
            redirected = True
        else:
            words.append(token)
    if words:
        yield words, ""


def _is_check(words: list[str]) -> bool:
    if _NOT_A_RUN.intersection(words):
        return False
    for position, word in enumerate(words):
        program = word.rpartition("/")[2]
        rest = words[position + 1 :]
        if program in _TOOLS:
            return True
        if program in _RUNNERS:
            return any(_TARGET.search(later) or later in _TOOLS for later in rest[:5])
        if program.endswith(".sh"):
            return bool(_TARGET.fullmatch(program.removesuffix(".sh"))) or "test" in program
        if not (program in _WRAPPERS or _ASSIGNMENT.match(word) or word[0] in "-0123456789"):
            return False
    return False


Result = Literal["passed", "failed", "unknown"]

_FAILURE = re.compile(
    r"\b[1-9]\d{0,6} (?:tests? )?(?:failed|failing|failures?|fail|errors?|issues?)\b"
    r"|^\W{0,4}(?:FAIL(?:ED|URE)?|ERROR|panic:|Traceback|error(?:\[\w+\])?:|npm (?:ERR!|error))"
    r"|BUILD FAIL|[Bb]uild failed|\berror TS\d|\*\*\* .{0,80}Error \d|test result: FAILED"
    r"|^\W{0,4}fail [1-9]|Fail(?:ed|ures): +[1-9]|command not found|ELIFECYCLE|errors were emitted",
    re.MULTILINE,
)
_SUCCESS = re.compile(
    r"\b[1-9]\d{0,6} (?:tests? )?(?:passed|passing|pass)\b|\b0 (?:issues|errors|fail|problems)"
    r"|^(?:ok\s|OK\b)|\bPASS(?:ED)?\b|^\W{0,4}pass [1-9]|All checks passed|BUILD SUCCESS"
    r"|Success: no issues|test result: ok|[Cc]ompiled successfully|^\s{0,8}Finished\b"
    r"|\bbuilt in \d|^Checked \d+ files",
    re.MULTILINE,
)
_COUNT = re.compile(
    r"\b\d+ (?:tests? )?(?:passed|passing|pass|failed|failing|fail|failures?|skipped"
    r"|errors?|issues?)\b"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PROSE_FILES = (".md", ".mdx", ".rst", ".txt")
_MOST_RUNS = 50
_VERDICT_CHARACTERS = 1500


def validation_runs(transcript: Transcript) -> list[Run]:
    """The latest 50 test, lint and build commands, each with its last result, oldest first."""
    runs: list[Run] = []
    seen: set[str] = set()
    lines: set[str] = set()
    edited = False
    for event in reversed(transcript.events):
        if len(runs) >= _MOST_RUNS:
            break
        edited = edited or changes_code(event)
        if isinstance(event, Command) and event.command not in lines:
            lines.add(event.command)
            checks = checks_in(event.command)
            names = {" ".join(check.command.split()) for check in checks}
            if names - seen:
                runs += reversed(_runs(event, checks, seen, edited))
            seen |= names
    return runs[::-1]


def changes_code(event: Event) -> bool:
    """Whether an event can make an earlier run out of date."""
    return isinstance(event, Edit) and not event.path.endswith(_PROSE_FILES)


def _runs(event: Command, checks: list[Check], rerun: set[str], outdated: bool) -> list[Run]:
    output = _COLOUR.sub("", event.output[-_VERDICT_CHARACTERS:])
    result = _result(event.exit_code, output, any(check.masked for check in checks))
    names = [" ".join(check.command.split()) for check in checks]
    if result != "passed" and rerun.intersection(names):
        # Which link of the chain failed is unknown, and it may be the one that was run again.
        result = "unknown"
    fresh = [name for name in dict.fromkeys(names) if name not in rerun]
    quote = checks[names.index(fresh[0])].command
    summary = _summary(output) if result != "unknown" and fresh[-1] == names[-1] else ""
    return [Run(" && ".join(fresh), result, summary, quote, event.place, outdated)]


def _result(exit_code: int | None, output: str, masked: bool) -> Result:
    if exit_code is not None and not masked:
        return "failed" if exit_code else "passed"
    if _FAILURE.search(output):
        return "failed"
    return "passed" if _SUCCESS.search(output) else "unknown"


def _summary(output: str) -> str:
    """The runner's last counts. Nothing else is taken from a command's output."""
    for line in reversed(output.splitlines()):
        if counts := [count for count in _COUNT.findall(line) if not count.startswith("0 ")]:
            return ", ".join(counts)
    return ""
