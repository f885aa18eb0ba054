"""Finding what a path in a document means, in the repository as it is and as it was.

That a path once existed is what makes its absence an error.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

from handover.files import decode
from handover.git import changes, history, moves
from handover.git.changes import Change
from handover.git.moves import Departures
from handover.git.repo import GitError, literal
from handover.git.settings import IgnoreRules
from handover.maps.chain import MAP_NAMES
from handover.maps.documents import Document
from handover.maps.references.model import Reference, WorkingFolder, has_extension, is_glob
from handover.maps.tree import Listing, Tree
from handover.paths import ROOT, is_within, join, name_of, parent, top_of, upwards

UNCOMMITTED = ""

# Imports and site links leave out the ending, and TypeScript imports `a.ts` as `a.js`.
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".py", ".rs", ".go", ".md", ".mdx")
_MOST_LINKS = 8


class Removal(NamedTuple):
    path: str
    commit: str
    moved_to: tuple[str, ...] = ()
    """Where it is now. More than one place means that git cannot tell which."""

    @property
    def when(self) -> str:
        return f"in {self.commit[:9]}" if self.commit else "by this change"


class FileEdit(NamedTuple):
    where: Removal
    old: str
    new: str


class Past:
    """The time before one change: what the gate knows, without reading any history."""

    def __init__(self, tree: Tree, made: list[Change]) -> None:
        self.tree = tree
        self.repo = tree.project.repo
        self._made = made
        self._lines_of = cache(partial(changes.lines_of, self.repo))
        self._departures: dict[str, Departures] = {}

    @cached_property
    def removed(self) -> Listing:
        """The files that are gone, with their folders, which may not be."""
        return Listing(path for path in self._deletions if path not in self.tree)

    @property
    def changed_files(self) -> list[str]:
        """The files that the last change edited or deleted."""
        return [change.path for change in self._made if change.old]

    def commit_of(self, path: str) -> str:
        """The commit that removed a file, or the last of a folder's."""
        return self._deletions[self._removed_files(path)[0]]

    def newest(self, paths: list[str]) -> str:
        """The path that was removed last."""
        return min(paths, key=lambda path: self._ages[self._removed_files(path)[0]])

    def removal(self, path: str) -> Removal:
        """When a removed file or folder went, and where to."""
        places = moves.follow(path, self._next_places)
        present = tuple(place for place in places if place in self.tree)
        return Removal(path, self.commit_of(path), present if len(present) == len(places) else ())

    def was_named(self, document: str, text: str, path: str) -> bool:
        """Whether the document had this text while the path still existed."""
        return self.named_before(self.commit_of(path), document, text)

    def named_before(self, commit: str, document: str, text: str) -> bool:
        return commit == UNCOMMITTED or bool(self._lines(f"{commit}^", document, text))

    def reports_removal(self, document: Document, reference: Reference, commit: str) -> bool:
        """Whether a line may say that something was removed. One older than the commit cannot."""
        if reference.claim != "disowned":
            return False
        line = document.line(reference.line)
        if commit != UNCOMMITTED:
            return not self.named_before(commit, document.path, line)
        return any(line not in self._text(c.old) for c in self._made if c.path == document.path)

    def was_reworded(self, document: str, text: str, path: str) -> bool:
        """Whether the commit that removed a path rewrote each mention of it, and left one."""
        if (commit := self.commit_of(path)) == UNCOMMITTED:
            return False
        before = self._lines(f"{commit}^", document, text)
        after = self._lines(commit, document, text) if before else set()
        return bool(after) and before.isdisjoint(after)

    def loss(self, word: str, files: list[str], had: Callable[[str], bool]) -> Removal | None:
        """The last change after which `had` no longer held of one of these files' text."""
        return next(
            (e.where for e in self.edits(files, word) if had(e.old) and not had(e.new)), None
        )

    def edits(self, files: list[str], word: str = "") -> Iterator[FileEdit]:
        """The changes to these files, newest first; with a word, those that add or remove it."""
        for change in self._made:
            if change.path in files:
                old, new = self._text(change.old), self.tree.text(change.path)
                yield FileEdit(Removal(change.path, UNCOMMITTED), old, new)

    @cached_property
    def _deletions(self) -> dict[str, str]:
        """Path to commit, newest first."""
        return {change.path: UNCOMMITTED for change in self._made if not change.new}

    @cached_property
    def _ages(self) -> dict[str, int]:
        return {path: age for age, path in enumerate(self._deletions)}

    def _read_departures(self, commits: list[str]) -> dict[str, Departures]:
        return {UNCOMMITTED: moves.exact_departures(self._made)}

    def _removed_files(self, path: str) -> list[str]:
        """Return a removed file, or the removed files of a folder, the last to go first."""
        return sorted(self.removed.under(path) or [path], key=self._ages.__getitem__)

    def _next_places(self, path: str) -> list[str]:
        if path in self.tree or path not in self.removed:
            return [path]
        commits = list(dict.fromkeys(self._deletions[file] for file in self._removed_files(path)))
        if commits[0] == UNCOMMITTED:
            commits = [UNCOMMITTED]
        if unread := [commit for commit in commits if commit not in self._departures]:
            self._departures |= {commit: {} for commit in unread} | self._read_departures(unread)
        departures = [self._departures[commit] for commit in commits]
        # A file's rivals count too, so that `--fix` never has to guess.
        return departures[0].get(path) or moves.destinations(path, departures) or []

    def _lines(self, revision: str, document: str, text: str) -> set[str]:
        # Documents move, and maps are renamed from one agent's file name to another's.
        names = MAP_NAMES if name_of(document) in MAP_NAMES else (name_of(document),)
        return {line for line in self._lines_of(revision, names) if text in line}

    def _text(self, blob: str | None) -> str:
        data = self.repo.blobs([blob])[blob] if blob else b""
        return decode(data).removeprefix("\ufeff").replace("\r\n", "\n")


class History(Past):
    """All that came before the working tree. Git is asked only once a reference fails.

    A partial clone that is offline lacks old contents, and then tells less.
    """

    def __init__(self, tree: Tree) -> None:
        repo = tree.project.repo
        committed = Tree.of_revision(tree.project, repo.head).files if repo.head else {}
        paths = [path for path in changes.uncommitted(repo) if path in committed]
        # A file that is edited on disk has no blob id yet; any id says that it is there.
        made = [Change(p, committed[p], committed[p] if p in tree else None) for p in paths]
        made += [Change(path, None, "new") for path in tree.files if path not in committed]
        super().__init__(tree, made)
        self._edits: dict[tuple[str, ...], list[FileEdit]] = {}

    def edits(self, files: list[str], word: str = "") -> Iterator[FileEdit]:
        yield from super().edits(files, word)
        key = (word, *files)
        if key not in self._edits:
            self._edits[key] = []
            with suppress(GitError):
                self._edits[key] = self._committed_edits(files, word)
        yield from self._edits[key]

    def _committed_edits(self, files: list[str], word: str) -> list[FileEdit]:
        if not self.repo.head or not files:
            return []
        commits = history.commits(self.repo, "HEAD", pathspecs=literal(files), changing_text=word)
        made = [(commit.id, change) for commit in commits for change in commit.changes]
        self.repo.blobs(blob for _, c in made for blob in (c.old, c.new) if blob)
        return [
            FileEdit(Removal(c.path, id), self._text(c.old), self._text(c.new)) for id, c in made
        ]

    @cached_property
    def _deletions(self) -> dict[str, str]:
        recent = {change.path: UNCOMMITTED for change in self._made if not change.new}
        older = history.deletions(self.repo) if self.repo.head else {}
        return recent | {path: commit for path, commit in older.items() if path not in recent}

    def _read_departures(self, commits: list[str]) -> dict[str, Departures]:
        with suppress(GitError):
            if commits == [UNCOMMITTED]:
                return {UNCOMMITTED: moves.uncommitted_departures(self.repo, "HEAD")}
            return moves.departures_by(self.repo, commits)
        return {}


class Locator:
    """Looks for paths in the repository as it is, and as it was."""

    def __init__(self, past: Past) -> None:
        self.tree = past.tree
        self.past = past

    def exists(self, path: str) -> bool:
        """Whether a path or glob from the root names something, or something we cannot see into."""
        if path in self.tree or (is_glob(path) and self.tree.glob(path)):
            return True
        if any(form in self.tree.files for form in _other_endings(path)):
            return True
        return self.real(path) in self.tree or self._is_opaque(path)

    def real(self, path: str) -> str:
        """A path with the symbolic links among its folders followed."""
        for _ in range(_MOST_LINKS):
            link = next((above for above in upwards(path)[1:] if above in self.tree.files), None)
            if not link or (target := self.tree.link_target(link)) is None:
                break
            path = join(target, path[len(link) + 1 :])
        return path

    def anywhere(self, path: str) -> list[str]:
        """What has these last segments, as in "in `ui/`, edit `theme.go`"."""
        tail = tail_of(path)
        return [
            found for form in (tail, *_other_endings(tail)) for found in with_tail(self.tree, form)
        ]

    def removed_at(self, places: list[str]) -> str | None:
        """What the first of these paths or globs from the root used to name."""
        removed = self.past.removed
        for place in filter(is_inside, places):
            found = removed.glob(place) if is_glob(place) else [place] if place in removed else []
            if gone := [path for path in found if path not in self.tree]:
                return self.past.newest(gone)
        return None

    def lost_ignore_rule(self, path: str) -> Removal | None:
        """The removal of a rule that ignored just this path: all that git knew of a built file."""
        losses = (
            where
            for where, rule in self._lost_ignore_rules
            if is_within(path, parent(where.path)) and f"/{path}".endswith(f"/{rule}")
        )
        return next(losses, None)

    def is_generated(self, paths: Iterable[str]) -> bool:
        """Whether git would ignore any of these paths."""
        return any(
            self._ignored.ignores(path.replace("*", "x")) for path in paths if is_inside(path)
        )

    def folder_of(self, document: Document, place: WorkingFolder) -> str | None:
        """Where a series of `cd` leads, if that is a folder of the repository."""
        folder: str | None = None
        for step in place.steps:
            starts = [] if folder is None else [folder]
            # Writers often give each `cd` from the top, as if the earlier ones had not been run.
            places = (join(start, step) for start in (*starts, *upwards(document.folder)))
            folder = next((path for path in places if path in self.tree.folders), None)
            if folder is None:
                break
        return folder

    def _is_opaque(self, path: str) -> bool:
        above = upwards(path)
        return ".git" in above or not set(self.tree.submodules).isdisjoint(above)

    @cached_property
    def _lost_ignore_rules(self) -> list[tuple[Removal, str]]:
        files = [*self.tree.ending_with(".gitignore"), *self.past.removed.ending_with(".gitignore")]
        return [
            (edit.where, rule.strip("/"))
            for edit in self.past.edits(files)
            for rule in set(edit.old.split("\n")) - set(edit.new.split("\n"))
        ]

    @cached_property
    def _ignored(self) -> IgnoreRules:
        return IgnoreRules(self.tree.project.repo)


def is_inside(path: str) -> bool:
    return bool(path) and top_of(path) not in ("..", "")


def tail_of(path: str) -> str:
    """A path without the `./`, `../` or `/` that say where it starts."""
    return "/".join(part for part in join(ROOT, path).split("/") if part not in ("", ".."))


def with_tail(paths: Listing, tail: str) -> list[str]:
    """What a path or glob names, starting in any folder."""
    return paths.glob(f"**/{tail}") if is_glob(tail) else paths.ending_with(tail)


def _other_endings(path: str) -> list[str]:
    if path.endswith((".js", ".jsx")):
        return [f"{path.rpartition('.')[0]}{ending}" for ending in (".ts", ".tsx")]
    return [] if has_extension(path) or is_glob(path) else [path + ending for ending in _ENDINGS]
