"""Listing and staging files."""

from collections.abc import Sequence
from typing import NamedTuple

from handover.git.repo import GitError, Repo, literal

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
