"""The newest commits. What one changed never changes, so git is asked only about new ones."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from handover.files import encode
from handover.git import walk
from handover.git.repo import GitError
from handover.git.walk import Step
from handover.ledger.cache import Cache, digest
from handover.project import Project

_BLOBS_AT_ONCE = 40


class Mention(NamedTuple):
    """A text that a commit may have in a file."""

    commit: str
    path: str
    text: str

    @property
    def key(self) -> str:
        """Without the text, which may be redacted one day."""
        return digest(f"{self.path}\0{self.text}")


class Recent:
    def __init__(self, project: Project, tip: str, most: int) -> None:
        self.repo, self._cache = project.repo, Cache(project)
        self._saved = self._cache.load("commits")
        known = list(map(Step._make, self._saved.get("steps", [])))
        self.steps = {step.id: step for step in self._walk(known, tip, most)}
        """Newest first."""
        self._mentions: dict[str, dict[str, bool]] = self._kept(self._saved.get("mentions", {}))
        self._readable = True

    def files_changed(self, paths: Collection[str]) -> dict[str, list[str]]:
        """By commit, the files that it changed under these paths, and perhaps others."""

        def ask(commits: list[str], paths: list[str]) -> dict[str, list[str]]:
            touched = walk.touched(self.repo, commits, paths)
            return {id: [file.path for file in files] for id, files in touched.items()}

        # Where a shallow clone ends, a commit seems to change nothing until the clone is deepened.
        commits = [id for id, step in self.steps.items() if step.parents]
        return self._remembered("files", commits, paths, ask)

    def lines_changed(
        self, commits: Collection[str], paths: Collection[str]
    ) -> dict[str, dict[str, int]]:
        """By commit and file, the lines added and removed."""
        return self._remembered(
            "lines", commits, paths, lambda *asked: walk.lines_changed(self.repo, *asked)
        )

    def has(self, mention: Mention) -> bool:
        """Where git cannot tell, it is taken to be so."""
        self.look_up([mention])
        return self._mentions.get(mention.commit, {}).get(mention.key, True)

    def look_up(self, mentions: Iterable[Mention]) -> None:
        """Prepare many answers of `has` at once, which is much quicker than one by one."""
        new = sorted({m for m in mentions if m.key not in self._mentions.get(m.commit, ())})
        while new and self._readable:
            batch, new = new[:_BLOBS_AT_ONCE], new[_BLOBS_AT_ONCE:]
            try:
                files = walk.contents(self.repo, {(m.commit, m.path) for m in batch})
            except GitError:
                # A partial clone that is offline lacks old files.
                self._readable = False
                return
            for mention in batch:
                found = encode(mention.text) in files.get((mention.commit, mention.path), b"")
                self._mentions.setdefault(mention.commit, {})[mention.key] = found

    def save(self) -> None:
        learnt = {"steps": list(self.steps.values()), "mentions": self._mentions}
        self._cache.save("commits", self._saved | learnt)

    def _walk(self, known: list[Step], tip: str, most: int) -> list[Step]:
        """A straight line of commits on top of a full window only pushes its oldest out."""
        if len(known) >= most and all(step.parents for step in known):
            new = walk.recent(self.repo, tip, most, without=known[0].id)
            line = [*new, known[0]]
            straight = [step.parents for step in new] == [[step.id] for step in line[1:]]
            if straight and line[0].id == tip:
                return [*new, *known][:most]
        return walk.recent(self.repo, tip, most)

    def _remembered(
        self,
        name: str,
        commits: Collection[str],
        paths: Collection[str],
        ask: Callable[[list[str], list[str]], dict[str, Any]],
    ) -> dict[str, Any]:
        covered, known = self._saved.get(name, ([], {}))
        # Asking about more than is needed saves asking again for the next entry's scope.
        wide = {"/".join(path.split("/")[:2]) for path in paths}
        if "." not in covered and not wide.issubset(covered):
            covered, known = sorted(wide.union(covered)), {}
        new = [id for id in commits if id not in known]
        known = self._kept(known) | dict.fromkeys(new) | ask(new, covered)
        self._saved[name] = covered, known
        return {id: known[id] for id in commits if known[id]}

    def _kept(self, by_commit: dict[str, Any]) -> dict[str, Any]:
        return {id: value for id, value in by_commit.items() if id in self.steps}
