"""Work that goes on beside this working tree: in other worktrees, and on other local branches."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from handover.git.changes import raw_change
from handover.git.repo import Repo


class Worktree(NamedTuple):
    root: Path
    branch: str | None


def other_worktrees(repo: Repo) -> list[Worktree]:
    """The repository's working trees but this one."""
    if not any((repo.git_dir / name).exists() for name in ("worktrees", "commondir")):
        return []
    found: list[Worktree] = []
    for line in repo.fields("worktree", "list", "--porcelain", "-z"):
        key, _, value = line.partition(" ")
        if key == "worktree":
            found.append(Worktree(Path(value), None))
        elif key == "branch":
            found[-1] = found[-1]._replace(branch=value.removeprefix("refs/heads/"))
    return [worktree for worktree in found if worktree.root != repo.root]


def unmerged_files(
    repo: Repo, branches: str, without: Sequence[str], pathspecs: Sequence[str], most: int
) -> dict[str, dict[str, str | None]]:
    """By branch, the last blob of each file changed by its commits that `without` do not reach.

    `branches` is a ref, or `--branches` for all. Only the `most` newest commits are read.
    """
    options = ["--raw", "-z", "--no-renames", "--no-abbrev", "--full-history", "--format=%S"]
    # Each of these undoes a setting that a user may have.
    neutral = ["--no-show-signature", "--no-notes", "--no-follow", "--no-color"]
    selection = [f"-{most}", branches, "--not", *without, "--", *pathspecs]
    found: dict[str, dict[str, str | None]] = {}
    files: dict[str, str | None] = {}
    fields = iter(repo.fields("log", *options, *neutral, *selection))
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            change = raw_change(field, next(fields))
            files.setdefault(change.path, change.new)
        else:
            files = found.setdefault(field.strip().removeprefix("refs/heads/"), {})
    return found
