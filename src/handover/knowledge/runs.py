"""The test, lint and build commands that a session ran, each with its last result."""

import re
from collections.abc import Sequence

from handover.knowledge.proposal import Result, Run, short_id
from handover.render import one_line, printable
from handover.text.checks import Check, checks_in
from handover.transcripts.events import Command, Edit, Event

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
_OUTPUT_TAIL = 1500


def validation_runs(events: Sequence[Event]) -> list[Run]:
    """Return the latest 50 test, lint and build commands with their last results, oldest first."""
    runs: list[Run] = []
    seen: set[str] = set()
    lines: set[str] = set()
    edited = False
    for event in reversed(events):
        if len(runs) >= _MOST_RUNS:
            break
        edited = edited or changes_code(event)
        if isinstance(event, Command) and event.command not in lines:
            lines.add(event.command)
            checks = checks_in(event.command)
            names = {one_line(check.command) for check in checks}
            if names - seen:
                runs.append(_run(event, checks, seen, edited))
            seen |= names
    return runs[::-1]


def changes_code(event: Event) -> bool:
    """Whether an event can make an earlier run out of date."""
    return isinstance(event, Edit) and not event.path.endswith(_PROSE_FILES)


def _run(event: Command, checks: list[Check], rerun: set[str], outdated: bool) -> Run:
    """Describe one command line, without the checks in `rerun`, which were run again later."""
    output = _COLOUR.sub("", event.output[-_OUTPUT_TAIL:])
    result = _result(event.exit_code, output, any(check.masked for check in checks))
    names = [one_line(check.command) for check in checks]
    if result != "passed" and rerun.intersection(names):
        # Which link of the chain failed is unknown, and it may be the one that was run again.
        result = "unknown"
    fresh = [name for name in dict.fromkeys(names) if name not in rerun]
    quote = checks[names.index(fresh[0])].command
    summary = _summary(output) if result != "unknown" and fresh[-1] == names[-1] else ""
    command = " && ".join(fresh)
    return Run(
        id=short_id("run", command),
        command=printable(command),
        result=result,
        summary=summary,
        outdated=outdated,
        place=event.place,
        quote=quote,
    )


def _result(exit_code: int | None, output: str, masked: bool) -> Result:
    if exit_code is not None and not masked:
        return "failed" if exit_code else "passed"
    if _FAILURE.search(output):
        return "failed"
    return "passed" if _SUCCESS.search(output) else "unknown"


def _summary(output: str) -> str:
    """Return the runner's last counts. Nothing else is taken from a command's output."""
    for line in reversed(output.splitlines()):
        if counts := [count for count in _COUNT.findall(line) if not count.startswith("0 ")]:
            return ", ".join(counts)
    return ""
