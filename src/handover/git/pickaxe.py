"""Finding the commits that wrote a line."""

from collections.abc import Sequence
from datetime import datetime

from handover.git.history import Commit, commits
from handover.git.repo import Repo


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
