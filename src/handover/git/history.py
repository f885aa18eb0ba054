"""Commits, with what each one changed.

What other branches have that this one lacks.

Finding the commits that wrote a line.

Work that goes on beside this working tree: in other worktrees, and on other local branches.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handover.files import decode
from handover.git.changes import Change, raw_change
from handover.git.repo import Repo, literal

_HEADER = ("%H", "%P", "%an", "%ae", "%aI", "%B")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    email: str
    time: datetime
    """The author date, which survives a rebase."""
    message: str
    changes: list[Change]
    """Empty for a merge."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def commits(repo: Repo, *selection: str) -> list[Commit]:
    """The commits that `git log` selects with these arguments, children before parents."""
    options = ["--raw", "-z", "--no-renames", "--no-abbrev", "--root"]
    if "--no-walk" not in selection:
        options.append("--topo-order")
    # Each of these undoes a setting that a user may have.
    neutral = ["--no-show-signature", "--no-notes", "--no-follow", "--no-color", "--encoding=UTF-8"]
    paths = [] if "--" in selection else ["--"]
    output = repo.output(
        "log", f"--format={'%x00'.join(_HEADER)}", *options, *neutral, *selection, *paths
    )
    found: list[Commit] = []
    fields = iter(decode(output).split("\0")[:-1])
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            found[-1].changes.append(raw_change(field, next(fields)))
            continue
        parents, author, email, time, message = (next(fields) for _ in _HEADER[1:])
        when = datetime.fromisoformat(time)
        found.append(Commit(field.strip(), parents.split(), author, email, when, message, []))
    return found


def reflog_length(repo: Repo) -> int:
    return int(repo.ask("rev-list", "--walk-reflogs", "--count", "HEAD") or 0)


def made_since(repo: Repo, length: int) -> list[Commit]:
    """What `git commit` made in this working tree since HEAD's reflog had this length.

    Commits that a pull, a rebase or a checkout brought are not among them.
    """
    moves = reflog_length(repo) - length
    log = repo.text("log", "-g", f"-{moves}", "--format=%H %gs", "HEAD", "--") if moves > 0 else ""
    made = re.findall(r"(?m)^([0-9a-f]+) commit(?: \((?:initial|amend)\))?:", log)
    return commits(repo, "--no-walk", *made) if made else []


def skip_reason(message: str) -> str | None:
    """The reason given by a `Handover-Skip:` line of a commit message or pull request.

    `git merge --squash` quotes the messages that it joins, indented; those excuse only themselves.
    """
    if "handover-skip" not in message.lower():
        return None
    found = re.search(r"(?im)^ {0,3}Handover-Skip:[ \t]*(\S.*)", message)
    return found[1].strip() if found else None


def reverted_commits(message: str) -> list[str]:
    """The commits that a message says it reverts."""
    return re.findall(r"This reverts commit ([0-9a-f]{7,64})\b", message)


def first_landed(repo: Repo, tip: str, text: str, pathspecs: Sequence[str]) -> int | None:
    """When a branch first had this text in these files, in seconds since the epoch."""
    options = ["--first-parent", "--diff-merges=first-parent", "--no-patch", "--format=%ct"]
    times = repo.text("log", *options, "--no-show-signature", f"-S{text}", tip, "--", *pathspecs)
    return int(times.split()[-1]) if times else None


def operation_in_progress(repo: Repo) -> str | None:
    """`merge`, `rebase`, `cherry-pick` or `revert`, while one waits for a commit."""
    markers = {
        "MERGE_HEAD": "merge",
        "rebase-merge": "rebase",
        "rebase-apply": "rebase",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
    }
    return next((name for file, name in markers.items() if (repo.git_dir / file).exists()), None)


def added_elsewhere(repo: Repo, folder: str) -> list[str]:
    """The files that were added under a folder by commits that HEAD does not have."""
    if not repo.head:
        return []
    options = ["-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A"]
    commits = ["--no-show-signature", "--branches", "--remotes", "--not", "HEAD"]
    return repo.fields("log", *options, *commits, "--", *literal([folder]))


def commits_writing(
    repo: Repo, pattern: str, pathspecs: Sequence[str], since: datetime | None = None
) -> list[Commit]:
    """The commits that added or changed a line matching a POSIX pattern, oldest first.

    One that moved the line changes two files, and is left out.
    """
    if not repo.head:
        return []
    search = ["--full-history", "--no-textconv", f"-G{pattern}"]
    search += [f"--max-age={max(0, int(since.timestamp()))}"] if since else []
    found = commits(repo, *search, repo.head, "--", *pathspecs)
    return [c for c in reversed(found) if len(c.changes) == 1 and c.changes[0].new]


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
