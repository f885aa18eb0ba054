"""Printing. Results go to stdout and everything else to stderr. Hooks import this too.

Colour and progress are for a person at a terminal. There is neither until `use_terminal` is called,
which a hook never does.
"""

import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, TextIO, TypeVar

from handover.findings import Finding, has_errors
from handover.render import printable
from handover.system import is_terminal

if TYPE_CHECKING:
    from threading import Lock

JSON_SCHEMA_VERSION = 1
STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}

Colours = Mapping[str, str]
"""For each style, the pattern of what gets it. `^` and `$` match at each line."""
FINDINGS: Colours = {
    "red": r"\berror(?=: .* \[[a-z-]+\]$)|^The check failed\.$",
    "yellow": r"\bwarning(?=: .* \[[a-z-]+\]$)",
    "blue": r"\bquestion(?=: .* \[[a-z-]+\]$)",
    "dim": r"(?<= )\[[a-z]+(?:-[a-z]+)*\]$",
    "green": r"^(?:The check passed|All valid)\.$",
}
STATUSES: Colours = {"green": r"^ok\b", "yellow": r"^warning\b", "red": r"^error\b"}
MARKDOWN: Colours = {"bold": r"^#+ .*", "cyan": r"`[0-9a-z]{8}\.[a-z]\d+`"}
DIFF: Colours = {"bold": r"^(?:---|\+\+\+) .*", "green": r"^\+.*", "red": r"^-.*", "cyan": r"^@@.*"}
FAILURE: Colours = {"red": r"\Ahandover:"}

_MOST_ANNOTATIONS = 10
_SECONDS_BEFORE_PROGRESS = 1.0
_SECONDS_BETWEEN_PROGRESS = 0.2
_Step = TypeVar("_Step")

_terminals: list[TextIO] = []


def use_terminal() -> None:
    """Allow colour and progress on those of the output streams that are a terminal."""
    if os.environ.get("TERM") != "dumb":
        # A stream in memory has no descriptor to ask about.
        streams = (stream for stream in (sys.stdout, sys.stderr) if stream and stream.isatty())
        _terminals.extend(stream for stream in streams if is_terminal(stream.fileno()))


def has_colour(stream: TextIO) -> bool:
    return stream in _terminals and not os.environ.get("NO_COLOR")


def show(text: str, colours: Colours | None = None) -> None:
    """Print a result."""
    _print(sys.stdout, text, colours)


def tell(text: str, colours: Colours | None = None) -> None:
    """Print a note or a warning."""
    _print(sys.stderr, text, colours)


def _print(stream: TextIO, text: str, colours: Colours | None) -> None:
    text = printable(text).removesuffix("\n")
    # Colour is added after the text's own escapes are gone.
    if colours and has_colour(stream):
        any_of = "|".join(f"(?P<{style}>{pattern})" for style, pattern in colours.items())
        text = re.sub(f"(?m){any_of}", _coloured, text)
    with _progress.out_of_the_way():
        print(text, file=stream, flush=True)


def _coloured(found: re.Match[str]) -> str:
    return f"\x1b[{STYLES[found.lastgroup or '']}m{found[0]}\x1b[0m"


class _Progress:
    """One line on the terminal that says what is being done, once that has taken a while."""

    def __init__(self) -> None:
        self.tasks: list[str] = []
        """The work under way, the innermost last."""
        self._lock: Lock | None = None
        self._drawn = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Redraw from a thread, as the work itself may be waiting for git or for a model."""
        from threading import Event, Lock, Thread

        def redraw() -> None:
            pause = _SECONDS_BEFORE_PROGRESS
            while not is_over.wait(pause):
                pause = _SECONDS_BETWEEN_PROGRESS
                self._draw(f"{self.tasks[-1]} ({time.monotonic() - started:.0f} s)")

        self._lock, is_over, started = Lock(), Event(), time.monotonic()
        thread = Thread(target=redraw, daemon=True)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()
            self._erase()

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        with self._lock or nullcontext():
            self._erase()
            yield

    def _draw(self, line: str) -> None:
        # A line that wraps could not be erased. A terminal may not know its width.
        line = line[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        with self._lock or nullcontext():
            print(f"\r{line:<{self._drawn}}", end="", file=sys.stderr, flush=True)
            self._drawn = len(line)

    def _erase(self) -> None:
        if self._drawn:
            print(f"\r{'':<{self._drawn}}\r", end="", file=sys.stderr, flush=True)
            self._drawn = 0


_progress = _Progress()


@contextmanager
def working(doing: str) -> Iterator[None]:
    """Say on a terminal what is being done, if it takes long. Also serves as a decorator."""
    if sys.stderr not in _terminals:
        yield
        return
    is_outermost = not _progress.tasks
    _progress.tasks.append(doing)
    try:
        with _progress.running() if is_outermost else nullcontext():
            yield
    finally:
        _progress.tasks.pop()


def with_progress(steps: Collection[_Step], doing: str) -> Iterator[_Step]:
    """Yield each step, and say on a terminal how far the work has got."""
    if not steps or sys.stderr not in _terminals:
        yield from steps
        return
    with working(doing):
        level = len(_progress.tasks) - 1
        for done, step in enumerate(steps):
            _progress.tasks[level] = f"{doing}: {done:,} of {len(steps):,}"
            yield step


def show_json(result: Mapping[str, object]) -> None:
    print(json.dumps({"schema": JSON_SCHEMA_VERSION, **result}, indent=2), flush=True)


def describe(finding: Finding) -> str:
    """A finding as a compiler would print it, with its remedy below."""
    place = f"{finding.place}: " if finding.place else ""
    # What follows a blank line is meant to be pasted, so it is not indented.
    advice, gap, paste = finding.hint.partition("\n\n")
    remedy = "".join(f"\n  {line}" for line in advice.splitlines()) + gap + paste
    return f"{place}{finding.level}: {finding.message} [{finding.rule}]{remedy}"


def annotation(finding: Finding) -> str:
    """A finding as a GitHub Actions workflow command."""
    properties = {"file": finding.path, "line": finding.line, "title": f"handover {finding.rule}"}
    listed = ",".join(
        f"{key}={_percent_encoded(str(value), ':,')}" for key, value in properties.items() if value
    )
    level = "notice" if finding.level == "question" else finding.level
    message = f"{finding.message}\n{finding.hint}".rstrip()
    return f"::{level} {listed}::{_percent_encoded(message)}"


def _show_annotations(findings: Sequence[Finding]) -> None:
    """GitHub shows only the first few of a level. Its log has the rest, without properties."""
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.level] += 1
        if seen[finding.level] > _MOST_ANNOTATIONS and finding.place:
            finding = finding._replace(message=f"{finding.place}: {finding.message}")
        show(annotation(finding))
    if hidden := sum(max(0, number - _MOST_ANNOTATIONS) for number in seen.values()):
        show(f"{len(findings)} findings, {hidden} of them only in this log.")


def _percent_encoded(text: str, special: str = "") -> str:
    for character in f"%\r\n{special}":
        text = text.replace(character, f"%{ord(character):02X}")
    return text


def show_findings(findings: Sequence[Finding], style: str = "text", *, clean: str = "") -> int:
    """Print findings as `text`, `json` or `github`, and give the exit code that they call for."""
    if style == "json":
        show_json({"findings": [finding._asdict() for finding in findings]})
    elif clean and not findings:
        show(clean, FINDINGS)
    elif style == "github":
        _show_annotations(findings)
    else:
        for finding in findings:
            show(describe(finding), FINDINGS)
    return 1 if has_errors(findings) else 0
