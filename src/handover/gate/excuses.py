"""The ways out: the changes that need no entry.

A skip and a listed bot excuse a whole commit. Everything else is judged by the diff: a merge, a
revert or a backport excuses only what it repeats, and a release only a new version number.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from handover.files import decode
from handover.gate import replay
from handover.gate.release import is_changelog, is_release
from handover.gate.replay import Source
from handover.gate.skips import is_skipped
from handover.git import history
from handover.git.changes import Change
from handover.git.history import Commit
from handover.git.repo import GitError
from handover.ledger import layout
from handover.project import Project

_MOST_RELEASED_FILES = 500
_MOST_TRUNK_COMMITS = 5000
_LARGEST_FILE_READ = 2_000_000


class Excuses:
    """Finds what each commit leaves to be recorded.

    `carried` has the ids of the trunk's entries that the commits bring to another branch, as a
    backport does. `picked` has the commit that git is cherry-picking now.
    """

    def __init__(
        self, project: Project, carried: Iterable[str] = (), picked: Iterable[str] = ()
    ) -> None:
        self.project, self.repo = project, project.repo
        self._carried, self._picked = list(carried), list(picked)

    def unexcused(self, commits: Iterable[Commit]) -> list[Commit]:
        """Return the commits, each with only those of its changes that may need an entry."""
        return [commit._replace(changes=self._own_changes(commit)) for commit in commits]

    def reverted_by(self, commits: Iterable[Commit]) -> list[str]:
        """Return the commits that these say they revert, if they do undo some of their work."""
        reverted = []
        for commit in commits:
            for named in self._named_as_reverted(commit):
                sources = self._undoing(named, commit)
                work = set(layout.work_in(self.project, (file.path for file, _ in sources)))
                made = [file for file in commit.changes if file.path in work]
                if not work or replay.own_changes(self.repo, made, sources) != made:
                    reverted.append(named)
        return reverted

    def _own_changes(self, commit: Commit) -> list[Change]:
        if not commit.changes or is_skipped(commit, self.project.config.bots):
            return []
        sources = self._sources(commit) if commit.parents else []
        own = replay.own_changes(self.repo, commit.changes, sources)
        return [] if self._is_release(own) else own

    def _sources(self, commit: Commit) -> list[Source]:
        """Return the changes that a commit may repeat: it merges, copies or reverts them."""
        repo = self.repo
        onto, *merged = commit.parents
        sources = []
        for other in merged:
            for base in history.merge_bases(repo, onto, other) or [repo.empty_tree]:
                sources += replay.sources_of(repo, base, other, onto=onto, may_rewrite=True)
        for original in [*self._picked, *self._backported_by(commit)]:
            parent = repo.find_commit(f"{original}^")
            sources += replay.sources_of(repo, parent, original, onto=onto, may_rewrite=True)
        for named in self._named_as_reverted(commit):
            sources += self._undoing(named, commit)
        return sources

    def _named_as_reverted(self, commit: Commit) -> list[str]:
        """Only a commit of this history or of the trunk counts: anyone can make another."""
        names = re.findall(r"This reverts commit ([0-9a-f]{7,64})\b", commit.message)
        if not names or not commit.parents:
            return []
        tips = [*commit.parents, *self.project.trunk.tips]
        found = filter(None, map(self.repo.find_commit, dict.fromkeys(names)))
        return [named for named in found if self._is_in_history(named, tips)]

    def _undoing(self, named: str, commit: Commit) -> list[Source]:
        # For a merge, git's message names the parent that was kept.
        kept = re.search(rf"{named}, reversing\s+changes made to ([0-9a-f]+)", commit.message)
        parents = history.parents_of(self.repo, named)
        before = kept[1] if kept and kept[1] in parents else next(iter(parents), None)
        onto = commit.parents[0]
        return replay.sources_of(self.repo, named, before, onto=onto, may_rewrite=False)

    def _backported_by(self, commit: Commit) -> list[str]:
        """Return the trunk's commits that wrote a carried entry, or that this one is a copy of."""
        if not self._carried or not self.project.trunk.tips:
            return []
        # A cherry-pick keeps these three.
        stamp = commit.author, commit.time, commit.subject
        copied = [c.id for c in self._trunk_commits if (c.author, c.time, c.subject) == stamp]
        found = dict.fromkeys([*copied, *self._writing_carried])
        return [id for id in found if not self._is_in_history(id, commit.parents)]

    def _is_in_history(self, commit: str, tips: list[str]) -> bool:
        return self.repo.merge_base(commit, *tips) == commit

    @cached_property
    def _trunk_commits(self) -> list[Commit]:
        return history.commits(self.repo, *self.project.trunk.tips, most=_MOST_TRUNK_COMMITS)

    @cached_property
    def _writing_carried(self) -> list[str]:
        found = []
        for id in self._carried:
            found += history.commits(
                self.repo, *self.project.trunk.tips, pathspecs=layout.PATHSPECS, changing_text=id
            )
        return [commit.id for commit in found]

    def _is_release(self, made: list[Change]) -> bool:
        files = {file.path: file for file in made}
        work = layout.work_in(self.project, files)
        if len(work) > _MOST_RELEASED_FILES:
            return False
        # A release adds and removes nothing, but for its first changelog.
        if not all(files[path].new and (files[path].old or is_changelog(path)) for path in work):
            return False
        with suppress(GitError):
            # One run of git brings them all, unless one is a submodule.
            self.repo.blobs(filter(None, (files[path].new for path in work)))
        return is_release(
            work,
            lambda path: decode(replay.content_of(self.repo, files[path].old)),
            lambda path: decode(replay.content_of(self.repo, files[path].new)),
        )


def is_uncommitted_release(project: Project, work: list[str]) -> bool:
    """Whether the work on disk differs from HEAD only by a new version number."""

    def committed(path: str) -> str:
        return decode(project.repo.file_at("HEAD", path) or b"")

    def on_disk(path: str) -> str:
        file = project.root / path
        is_small = file.is_file() and file.stat().st_size <= _LARGEST_FILE_READ
        return decode(file.read_bytes()) if is_small else ""

    return len(work) <= _MOST_RELEASED_FILES and is_release(work, committed, on_disk)
