"""Who reviews a path, according to CODEOWNERS, by GitHub's rules or by GitLab's."""

import os
import re
from typing import NamedTuple

from handover.git.settings import local_value
from handover.maps.tree import Tree
from handover.paths import bare
from handover.project import Project

# Each in the order in which the host looks.
_ON_GITHUB = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_ON_GITLAB = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
PLACES = tuple(dict.fromkeys(_ON_GITHUB + _ON_GITLAB))

_SECTION = r"(?m)^[ \t]*\^?\[([^\]\n]+)\](?:\[\d+\])?(?:[ \t]+(.*))?$"
_OWNER = r"@@?[\w./-]+|[^@\s]+@[^@\s]+"
_GLOB_PART = r"\*\*/|\*+|\\.|\[[\w-]+\]|."
_WILDCARDS = {"**/": "(?:[^/]*/)*", "*": "[^/]*", "?": "[^/]"}
_MOST_WILDCARDS = 8
"""A pattern with more could take very long to match, and is skipped."""


class Ownership(NamedTuple):
    owners: list[str]
    evidence: str
    """The file and lines of the rules that decide."""


class _Rule(NamedTuple):
    expression: str
    owners: list[str]
    line: int
    excludes: bool = False


class Owners:
    """The rules of one CODEOWNERS file. In each section, the last rule that matches decides."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        on_gitlab = _is_on_gitlab(tree)
        places = _ON_GITLAB if on_gitlab else _ON_GITHUB
        self.path = next((place for place in places if place in tree.files), "")
        lines = tree.text(self.path).split("\n")
        self._sections = _gitlab_sections(lines) if on_gitlab else [_github_rules(lines)]

    def of(self, path: str) -> Ownership:
        """Return the owners of a file, or of a folder's files in general."""
        path = bare(path)
        if path in self._tree.folders:
            # Rules match files, so ask about one that no rule can have named.
            path = f"{path}/\0".lstrip("/")
        deciding = []
        for rules in self._sections:
            matching = [rule for rule in rules if re.fullmatch(rule.expression, path)]
            if matching and not any(rule.excludes for rule in matching):
                deciding.append(matching[-1])
        owners = dict.fromkeys(owner for rule in deciding for owner in rule.owners)
        lines = ",".join(str(rule.line) for rule in deciding)
        return Ownership(list(owners), f"{self.path}:{lines}" if lines else "")


def owners_of(project: Project, path: str) -> list[str]:
    """Return the CODEOWNERS owners of a file or folder, such as `@acme/billing`. Often none."""
    files = [p for p in (*PLACES, ".gitlab-ci.yml") if os.path.isfile(project.root / p)]
    if bare(path) and os.path.isdir(project.root / path):
        # A tree knows a folder only by a file in it.
        files.append(f"{bare(path)}/\0")
    return Owners(Tree(project, dict.fromkeys(files))).of(path).owners


def _is_on_gitlab(tree: Tree) -> bool:
    """Go by the remote's address. Where that does not tell, go by the files."""
    if not any(place in tree.files for place in PLACES):
        return False
    address = local_value(tree.project.repo, "remote.origin.url") or ""
    if host := re.match(r"(?:\w+://)?[^/:]*(github|gitlab)", address):
        return host[1] == "gitlab"
    if ".github/CODEOWNERS" in tree.files:
        return False
    has_sections = any(re.search(_SECTION, tree.text(place)) for place in _ON_GITLAB)
    return has_sections or ".gitlab/CODEOWNERS" in tree.files or ".gitlab-ci.yml" in tree.files


def _github_rules(lines: list[str]) -> list[_Rule]:
    """GitHub has no sections, `!` or character ranges, and skips a line that it cannot read."""
    rules = []
    for number, line in enumerate(lines, 1):
        pattern, *owners = _words(re.split(r"(?:^|\s)#", line, maxsplit=1)[0])
        if not pattern or pattern[0] == "!" or _owners_among(owners) != owners:
            continue
        start = "" if "/" in pattern.rstrip("/") else _WILDCARDS["**/"]
        if pattern.endswith(("/", "/**")):
            end = "/.*" if pattern.strip("/") else ".*"
        else:
            # `docs/*` covers the folder's own files, and `docs` everything below it.
            end = "" if pattern.endswith("/*") else "(?:/.*)?"
        body = _translate(pattern.removesuffix("/**").strip("/"), ranges=False)
        rules.append(_Rule(start + body + end, owners, number))
    return rules


def _gitlab_sections(lines: list[str]) -> list[list[_Rule]]:
    """On GitLab a pattern matches at any depth unless it starts with a slash."""
    rules: list[_Rule] = []
    sections, defaults = {"": rules}, []
    for number, line in enumerate(lines, 1):
        if heading := re.match(_SECTION, line):
            rules = sections.setdefault(heading[1].lower(), [])
            defaults = _owners_among((heading[2] or "").split())
            continue
        written, *owners = _words(line)
        if not written or written[0] == "#":
            continue
        pattern = written.removeprefix("!")
        start = "" if pattern.startswith("/") else _WILDCARDS["**/"]
        end = ".*" if pattern.endswith("/") else ""
        expression = start + _translate(pattern.lstrip("/"), ranges=True) + end
        owners = _owners_among(owners) or defaults
        rules.append(_Rule(expression, owners, number, excludes=written[0] == "!"))
    return list(sections.values())


def _words(line: str) -> list[str]:
    return re.split(r"(?<!\\)\s+", line.strip())


def _owners_among(words: list[str]) -> list[str]:
    return [word for word in words if re.fullmatch(_OWNER, word)]


def _translate(glob: str, *, ranges: bool) -> str:
    """Return the regular expression for a glob."""
    parts = re.findall(_GLOB_PART, glob)
    if sum(part.startswith("*") for part in parts) > _MOST_WILDCARDS:
        return "(?!)"
    return "".join(_translate_part(part, ranges) for part in parts)


def _translate_part(part: str, ranges: bool) -> str:
    if part.startswith(("*", "?")):
        return _WILDCARDS.get(part, _WILDCARDS["*"])
    if ranges and (bounds := re.findall(r"(\w)(?:-(\w))?", part[1:-1])):
        listed = "".join(f"{low}-{max(low, high)}" for low, high in bounds)
        return f"[{listed}]"
    return re.escape(part.removeprefix("\\"))
