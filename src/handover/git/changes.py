"""What differs between commits, the index and the working tree.

Only plumbing commands are used, because users' settings change what `git diff` prints.

Listing and staging files.

Searching the content of files.
"""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from handover.git.repo import GitError, Repo, literal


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


_SUBMODULE_MODE = "160000"


class Listed(NamedTuple):
    path: str
    blob: str | None
    """None for an untracked file."""
    hidden: bool = False
    """Tracked, and left out of the working tree by a sparse checkout."""


def list_files(
    repo: Repo, pathspecs: Sequence[str] = (), *, untracked: bool = False
) -> list[Listed]:
    """The files in the index, and on request those neither tracked nor ignored."""
    options = ["--others", "--exclude-standard"] if untracked else []
    files: dict[str, Listed] = {}
    for record in repo.fields("ls-files", "-z", "-t", "--stage", *options, "--", *pathspecs):
        if record.startswith("? "):
            files[record[2:]] = Listed(record[2:], None)
            continue
        description, _, path = record.partition("\t")
        tag, mode, blob, _ = description.split()
        if mode != _SUBMODULE_MODE:
            files[path] = Listed(path, blob, hidden=tag == "S")
    return list(files.values())


def conflict_bases(repo: Repo, pathspecs: Sequence[str]) -> dict[str, bytes]:
    """For each path in conflict, what it held before the two sides changed it."""
    bases = {}
    for record in repo.fields("ls-files", "-z", "--unmerged", "--", *pathspecs):
        description, _, path = record.partition("\t")
        _, blob, stage = description.split()
        if stage == "1":
            bases[path] = repo.blobs([blob])[blob]
    return bases


def stage(repo: Repo, written: Sequence[str], removed: Sequence[str] = ()) -> bool:
    """Stage files if git allows it: a sandbox may mount `.git` read-only."""
    # Detached, because a git that is killed along with us leaves `index.lock` behind.
    try:
        if written:
            repo.output("add", "--force", "--sparse", "--", *literal(written), detached=True)
        if removed:
            repo.output("update-index", "--force-remove", "--", *removed, detached=True)
    except GitError:
        return False
    return True


# Each of these undoes a setting that a user may have.
_GREP = ("grep", "-F", "-I", "--no-color", "--no-line-number", "--no-column")


def files_with(repo: Repo, texts: Iterable[str]) -> list[str]:
    """The tracked files that hold any of the texts, in any letter case."""
    patterns = [argument for text in sorted(texts) for argument in ("-e", text)]
    return (repo.ask(*_GREP, "-l", "-z", "-i", *patterns) or "").split("\0")[:-1]


def lines_of(repo: Repo, revision: str, file_names: Iterable[str]) -> set[str]:
    """The lines of a commit's files of these names, in any folder."""
    globs = [f":(glob)**/{glob.escape(name)}" for name in file_names]
    found = repo.ask(*_GREP, "-h", "-e", "", revision, "--", *globs)
    return set(found.split("\n")) if found else set()
