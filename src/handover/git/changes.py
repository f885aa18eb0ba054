"""What differs between commits, the index and the working tree.

Only plumbing commands are used, because users' settings change what `git diff` prints.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from handover.git.repo import Repo


class Change(NamedTuple):
    """One path, with its blob id on each side; None where the path does not exist."""

    path: str
    old: str | None
    new: str | None


def raw_change(description: str, path: str) -> Change:
    """One record of git's `--raw -z` output."""
    old, new = description.split()[2:4]
    return Change(path, old if old.strip("0") else None, new if new.strip("0") else None)


def _diff(repo: Repo, command: str, *arguments: str) -> list[Change]:
    options = ["--raw", "-z", "--no-renames", "--ignore-submodules=dirty"]
    fields = repo.fields(command, *options, *arguments)
    return [raw_change(*pair) for pair in zip(fields[::2], fields[1::2], strict=True)]


def between(repo: Repo, old: str | None, new: str, pathspecs: Sequence[str] = ()) -> list[Change]:
    """From one commit (None: from nothing) to another."""
    return _diff(repo, "diff-tree", "-r", old or repo.empty_tree, new, "--", *pathspecs)


def staged(repo: Repo, since: str | None, pathspecs: Sequence[str] = ()) -> list[Change]:
    """From a commit (None: from nothing) to the index."""
    base = since or repo.empty_tree
    return _diff(repo, "diff-index", "--cached", "--ita-invisible-in-index", base, "--", *pathspecs)


def uncommitted(repo: Repo) -> list[str]:
    """Paths that are staged, modified, deleted or untracked."""
    options = ["--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"]
    records = repo.fields("status", "--porcelain", "-z", *options)
    return sorted({record[3:] for record in records})


def renames(repo: Repo, old: str, new: str | None = None) -> dict[str, str]:
    """Old path to new path, for the files that moved from a commit to another or to the index."""
    sides = ["diff-tree", "-r", old, new] if new else ["diff-index", "--cached", old]
    fields = repo.fields(*sides, "-z", "-M", "--diff-filter=R", "--name-status")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def merge_lines(repo: Repo, base: Path, ours: Path, theirs: Path) -> bool:
    """Git's own merge of three files, into `ours`. Returns whether it left conflict markers."""
    labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
    files = (str(file.resolve()) for file in (ours, base, theirs))
    return repo.ask("merge-file", *labels, *files) is None
