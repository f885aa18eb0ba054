"""Who reviews a path, according to CODEOWNERS."""

import os
import re
from typing import NamedTuple

from codeowners import CodeOwners

from handover.maps.tree import Tree
from handover.paths import bare
from handover.project import Project

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
"""In the order that forges look."""


class Ownership(NamedTuple):
    owners: list[str]
    evidence: str
    """The file and line of the rule that decides."""


class Owners:
    """The rules of one CODEOWNERS file. The last rule that matches decides."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.path = next((place for place in PLACES if place in tree.files), "")
        lines = tree.text(self.path).split("\n")
        self._rules = CodeOwners("\n".join(map(_usable, lines)))

    def of(self, path: str) -> Ownership:
        """The owners of a file, or of a folder's files in general."""
        path = bare(path)
        if path in self._tree.folders:
            # Rules match files, so ask about one that no rule can have named.
            path = f"{path}/\0".lstrip("/")
        owners, line, _, _ = self._rules.matching_line(path)
        return Ownership([name for _, name in owners], f"{self.path}:{line}" if line else "")


def owners_of(project: Project, path: str) -> list[str]:
    """The CODEOWNERS owners of a file or folder, such as `@acme/billing`. Often none."""
    files = [place for place in PLACES if os.path.isfile(project.root / place)]
    if bare(path) and os.path.isdir(project.root / path):
        # A tree knows a folder only by a file in it.
        files.append(f"{bare(path)}/\0")
    return Owners(Tree(project, dict.fromkeys(files))).of(path).owners


def _usable(line: str) -> str:
    """A line without its comment. Forges skip a line that they cannot read, and so do we."""
    rule = re.split(r"(?:^|\s)#", line, maxsplit=1)[0]
    try:
        CodeOwners(rule)
    except (ValueError, re.error):
        return ""
    return rule
