"""The broken references of a document: finding, silencing and fixing them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handover.files import decode
from handover.findings import Finding
from handover.maps.audit.history import Locator
from handover.maps.audit.paths import BrokenReference, judge_diagram, judge_link, judge_path
from handover.maps.audit.targets import judge_target
from handover.maps.documents import Document
from handover.maps.references.markdown import read_references
from handover.maps.references.model import NameReference, PathReference
from handover.project import Project

_COMMENT = re.compile(r"(?:<!--|#|//) ?handover:ignore\b(?!-)")


class Fix(NamedTuple):
    path: str
    line: int
    old: str
    new: str


class IgnoreComments:
    """The `<!-- handover:ignore -->` comments of a text.

    A comment covers its own line, or the next with text if it stands alone.
    A word after it picks the finding with that rule id or reference. ` -- ` starts a reason.
    """

    def __init__(self, text: str) -> None:
        self._by_line: dict[int, list[str]] = {}
        waiting: list[str] = []
        for number, line in enumerate(text.split("\n"), 1):
            if comment := _COMMENT.search(line):
                rest = line[comment.end() :].partition("-->")[0]
                waiting.append(re.split(r"^:|\s--\s", rest)[0].strip(" `"))
            if waiting and (line[: comment.start()] if comment else line).strip():
                self._by_line[number], waiting = waiting, []
        self._by_line[0] = [*waiting, *(pick for picks in self._by_line.values() for pick in picks)]

    def silences(self, finding: Finding) -> bool:
        """A finding about a whole file is silenced by its rule id, on any line."""
        if finding.line is None:
            return finding.rule in self._by_line[0]
        picks = self._by_line.get(finding.line, [])
        return any(pick in ("", finding.rule) or f"{pick}`" in finding.message for pick in picks)


def broken_references(document: Document, locator: Locator) -> list[BrokenReference]:
    """Every occurrence that is not silenced, by line."""
    comments = IgnoreComments(document.text)
    found = (
        dead for dead in _judge(document, locator) if dead and not comments.silences(dead.finding)
    )
    return sorted(found, key=lambda dead: dead.reference.line)


def once_each(found: Iterable[BrokenReference]) -> list[Finding]:
    """A reference that a file repeats is reported at its first line."""
    first: dict[tuple[str | None, str], Finding] = {}
    for dead in found:
        first.setdefault((dead.finding.path, dead.finding.message), dead.finding)
    return list(first.values())


def apply_fixes(project: Project, path: str, found: Iterable[BrokenReference]) -> list[Fix]:
    """Change a document's moved paths, and no other byte of it."""
    wanted = (Fix(path, d.reference.line, d.reference.text, d.replacement) for d in found)
    by_line: dict[int, dict[str, Fix]] = {}
    for fix in (fix for fix in wanted if fix.new):
        by_line.setdefault(fix.line, {})[fix.old] = fix
    file = project.root / path
    if not by_line or not file.is_file():
        return []
    lines = [decode(line) for line in file.read_bytes().splitlines(keepends=True)]
    made = []
    for number, fixes in by_line.items():
        # All at once, because one path may have moved to where another was.
        olds = "|".join(map(re.escape, sorted(fixes, key=len, reverse=True)))
        parts = re.split(rf"(?<![\w./-])({olds})(?![\w-]|/(?!\.\.\.)|\.\w)", lines[number - 1])
        made += [fixes[old] for old in dict.fromkeys(parts[1::2])]
        parts[1::2] = [fixes[old].new for old in parts[1::2]]
        lines[number - 1] = "".join(parts)
    if made:
        project.write(path, "".join(lines))
    return made


def _judge(document: Document, locator: Locator) -> Iterator[BrokenReference | None]:
    references, diagrams = read_references(document.text)
    for reference in references:
        if isinstance(reference, NameReference):
            continue
        if not isinstance(reference, PathReference):
            yield judge_target(document, reference, locator)
        elif reference.form in ("link", "import"):
            yield judge_link(document, reference, locator)
        else:
            yield judge_path(document, reference, locator)
    for diagram in diagrams:
        yield from judge_diagram(document, diagram, locator)
