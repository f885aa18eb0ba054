"""Rewriting the paths that have moved to one known place."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from handover.files import decode
from handover.maps.audit.verdict import Dead
from handover.project import Project


class Fix(NamedTuple):
    path: str
    line: int
    old: str
    new: str


def apply_fixes(project: Project, path: str, found: Iterable[Dead]) -> list[Fix]:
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
