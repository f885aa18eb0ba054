"""Printing. Results go to stdout and everything else to stderr. Hooks import this too."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from handover.findings import Finding, has_errors
from handover.render import printable

JSON_SCHEMA_VERSION = 1
_MOST_ANNOTATIONS = 10
_SECONDS_BETWEEN_PROGRESS = 2
_Step = TypeVar("_Step")


def show(text: str) -> None:
    """Print a result."""
    print(printable(text).removesuffix("\n"), flush=True)


def tell(text: str) -> None:
    """Print a note, a warning or progress."""
    print(printable(text).removesuffix("\n"), file=sys.stderr)


def with_progress(steps: Sequence[_Step], doing: str) -> Iterator[_Step]:
    """Yield each step, and every few seconds say how far the work has got."""
    last_told = time.monotonic()
    for done, step in enumerate(steps):
        if time.monotonic() - last_told >= _SECONDS_BETWEEN_PROGRESS:
            tell(f"{doing}: {done:,} of {len(steps):,}")
            last_told = time.monotonic()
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
        show(clean)
    elif style == "github":
        _show_annotations(findings)
    else:
        for finding in findings:
            show(describe(finding))
    return 1 if has_errors(findings) else 0
