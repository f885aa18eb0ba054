"""Which commits last changed the lines of a file."""

import codecs
import os
import re
from typing import NamedTuple

from handover.files import decode
from handover.git.repo import Repo

_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_HUNK = rb"(?ms)^([0-9a-f]{40,}) \d+ (\d+) (\d+)$.*?^filename ([^\n]*)"


class Hunk(NamedTuple):
    """Adjacent lines that one commit wrote."""

    commit: str | None
    """None for lines that are not committed."""
    path: str
    """The file that the commit wrote them in."""
    lines: range
    """Their numbers in the file as it is now."""


def blame(repo: Repo, path: str) -> list[Hunk]:
    """Blame a tracked file, newest commit first, looking through moves and re-indenting.

    It is always the whole file, as git does not see that a few short lines were moved.
    """
    # A user's setting may name a list that this repository does not have, which git refuses.
    options = ["--incremental", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file"]
    ignored = repo.root / _IGNORED_REVISIONS
    if ignored.is_file() and not ignored.is_symlink():
        options += ["--ignore-revs-file", _IGNORED_REVISIONS]
    if not os.path.lexists(repo.root / path):
        # A sparse checkout hides it.
        options.append("HEAD")
    hunks = []
    for id, first, length, name in re.findall(_HUNK, repo.output("blame", *options, "--", path)):
        lines = range(int(first), int(first) + int(length))
        hunks.append(Hunk(decode(id) if id.strip(b"0") else None, _unquoted(name), lines))
    return hunks


def _unquoted(name: bytes) -> str:
    """Blame has no `-z`, and writes an unusual name as a C string."""
    return decode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)
