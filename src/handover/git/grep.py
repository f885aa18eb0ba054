"""Searching the content of files."""

import glob
from collections.abc import Iterable

from handover.git.repo import Repo

# Each of these undoes a setting that a user may have.
_GREP = ("grep", "-F", "-I", "--no-color", "--no-line-number", "--no-column")


def files_with(repo: Repo, text: str) -> list[str]:
    """The tracked files that hold a text, in any letter case."""
    return (repo.ask(*_GREP, "-l", "-z", "-i", "-e", text) or "").split("\0")[:-1]


def lines_of(repo: Repo, revision: str, file_names: Iterable[str]) -> set[str]:
    """The lines of a commit's files of these names, in any folder."""
    globs = [f":(glob)**/{glob.escape(name)}" for name in file_names]
    found = repo.ask(*_GREP, "-h", "-e", "", revision, "--", *globs)
    return set(found.split("\n")) if found else set()
