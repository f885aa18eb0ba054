"""Lines of development: the trunk, and each branch, be it open or merged long ago."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from handover.git.repo import Repo


class Line(NamedTuple):
    """Commits of which each is the first parent of the one before."""

    commits: list[str]
    is_trunk: bool


class Lines:
    """Puts each commit since a moment in one line. A rebased branch is part of the trunk's."""

    def __init__(
        self, repo: Repo, trunk_tips: Sequence[str], other_tips: Sequence[str], since: datetime
    ) -> None:
        cutoff = f"--max-age={max(0, int(since.timestamp()))}"
        listed = repo.text("rev-list", "--parents", "--timestamp", cutoff, *trunk_tips, *other_tips)
        rows = [row.split() for row in listed.splitlines()]
        self.committed = {id: int(time) for time, id, *_ in rows}
        """The committer dates in seconds, which a rebase sets anew."""
        self._parents = {id: parents for _, id, *parents in rows}
        self._lines: dict[str, Line] = {}
        for tip in (*trunk_tips, *other_tips):
            self._add(tip, is_trunk=tip in trunk_tips)

    def of(self, commit: str) -> Line:
        return self._lines.get(commit) or Line([commit], is_trunk=True)

    def _add(self, tip: str, *, is_trunk: bool) -> None:
        waiting = [(tip, is_trunk)]
        while waiting:
            commit, is_trunk = waiting.pop()
            line = Line([], is_trunk)
            while commit in self._parents and commit not in self._lines:
                line.commits.append(commit)
                self._lines[commit] = line
                commit, *merged = self._parents[commit] or [""]
                # The oldest merge is taken first, as a later branch may have grown out of it.
                waiting += [(branch, False) for branch in merged]
