"""What the repository used to hold. That a path once existed is what makes its absence an error.

Finding what a path in a document means, in all the ways that writers mean one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

from handover.files import decode
from handover.git import changes, history
from handover.git.changes import Change
from handover.git.moves import deletions, exact_renames, moves_by, moves_in
from handover.git.repo import GitError, literal
from handover.git.settings import IgnoreRules
from handover.maps.chain import MAP_NAMES, upwards
from handover.maps.documents import Document
from handover.maps.references.model import Place, Reference, has_extension, is_glob
from handover.maps.tree import Paths, Tree, is_within, join, name_of, parent

UNCOMMITTED = ""
_MOST_MOVES = 10


class Removal(NamedTuple):
    path: str
    commit: str
    moved_to: tuple[str, ...] = ()
    """Where it is now. More than one place means that git cannot tell which."""

    @property
    def when(self) -> str:
        return f"in {self.commit[:9]}" if self.commit else "by this change"


class Edit(NamedTuple):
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
        self._moves: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def removed(self) -> Paths:
        """The files that are gone, with their folders, which may not be."""
        return Paths(path for path in self._deletions if path not in self.tree)

    def commit_of(self, path: str) -> str:
        """The commit that removed a file, or the last of a folder's."""
        files = self.removed.under(path) or [path]
        return self._deletions[min(files, key=self._ages.__getitem__)]

    def newest(self, paths: list[str]) -> str:
        """The path that was removed last."""
        return min(
            paths, key=lambda p: min(map(self._ages.__getitem__, self.removed.under(p) or [p]))
        )

    def removal(self, path: str) -> Removal:
        """When a removed file or folder went, and where to."""
        places = [path]
        for _ in range(_MOST_MOVES):
            if len(places) != 1 or places[0] in self.tree or places[0] not in self.removed:
                break
            places = self._next_places(places[0])
        present = tuple(place for place in places if place in self.tree)
        return Removal(path, self.commit_of(path), present if len(present) == len(places) else ())

    def was_named(self, document: str, text: str, path: str) -> bool:
        """Whether the document had this text while the path still existed."""
        return self.named_before(self.commit_of(path), document, text)

    def named_before(self, commit: str, document: str, text: str) -> bool:
        return commit == UNCOMMITTED or bool(self._lines(f"{commit}^", document, text))

    def is_told_of(self, document: Document, reference: Reference, commit: str) -> bool:
        """Whether a line may speak of what a commit removed. One older than the commit cannot."""
        if reference.stance != "disowned":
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

    def edits(self, files: list[str], word: str = "") -> Iterator[Edit]:
        """The changes to these files, newest first; with a word, those that add or remove it."""
        for change in self._made:
            if change.path in files:
                old, new = self._text(change.old), self.tree.text(change.path)
                yield Edit(Removal(change.path, UNCOMMITTED), old, new)

    @cached_property
    def _deletions(self) -> dict[str, str]:
        """Path to commit, newest first."""
        return {change.path: UNCOMMITTED for change in self._made if not change.new}

    @cached_property
    def _ages(self) -> dict[str, int]:
        return {path: age for age, path in enumerate(self._deletions)}

    def _moves_by(self, commit: str) -> dict[str, list[str]]:
        return moves_in(self._made, exact_renames(self._made))

    def _next_places(self, path: str) -> list[str]:
        commit = self.commit_of(path)
        if commit not in self._moves:
            self._moves[commit] = self._moves_by(commit)
        moves = self._moves[commit]
        files = [file for file in self.removed.under(path) if self._deletions[file] == commit]
        if not files:
            return moves.get(path, [])
        # A folder has moved if most of its files have, keeping their places in it.
        homes = Counter(
            moves[file][0].removesuffix(file[len(path) :])
            for file in files
            if file in moves and moves[file][0].endswith(file[len(path) :])
        )
        return sorted(homes) if homes.total() > len(files) / 2 else []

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
        self._edits: dict[tuple[str, ...], list[Edit]] = {}

    def edits(self, files: list[str], word: str = "") -> Iterator[Edit]:
        yield from super().edits(files, word)
        key = (word, *files)
        if key not in self._edits:
            self._edits[key] = []
            with suppress(GitError):
                self._edits[key] = self._committed_edits(files, word)
        yield from self._edits[key]

    def _committed_edits(self, files: list[str], word: str) -> list[Edit]:
        if not self.repo.head or not files:
            return []
        pickaxe = [f"-S{word}"] if word else []
        commits = history.commits(self.repo, *pickaxe, "HEAD", "--", *literal(files))
        made = [(commit.id, change) for commit in commits for change in commit.changes]
        self.repo.blobs(blob for _, c in made for blob in (c.old, c.new) if blob)
        return [Edit(Removal(c.path, id), self._text(c.old), self._text(c.new)) for id, c in made]

    @cached_property
    def _deletions(self) -> dict[str, str]:
        recent = {change.path: UNCOMMITTED for change in self._made if not change.new}
        older = deletions(self.repo) if self.repo.head else {}
        return recent | {path: commit for path, commit in older.items() if path not in recent}

    def _moves_by(self, commit: str) -> dict[str, list[str]]:
        with suppress(GitError):
            moves = moves_by(self.repo, commit)
            return moves if commit != UNCOMMITTED else self._unstaged_moves() | moves
        return {}

    def _unstaged_moves(self) -> dict[str, list[str]]:
        """Git does not see a plain `mv` until it is staged."""
        by_text: dict[str, list[str]] = {}
        for path, text in self.tree.texts(c.path for c in self._made if not c.old).items():
            by_text.setdefault(text, []).append(path)
        gone = {c.path: self._text(c.old) for c in self._made if not c.new}
        return {path: by_text[text] for path, text in gone.items() if text and text in by_text}


# Imports and site links leave out the ending, and TypeScript imports `a.ts` as `a.js`.
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".py", ".rs", ".go", ".md", ".mdx")
_MOST_LINKS = 8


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
        return any(self._ignored.cover(path.replace("*", "x")) for path in paths if is_inside(path))

    def folder_of(self, document: Document, place: Place) -> str | None:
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
    return bool(path) and path.partition("/")[0] not in ("..", "")


def tail_of(path: str) -> str:
    """A path without the `./`, `../` or `/` that say where it starts."""
    return "/".join(part for part in join("", path).split("/") if part not in ("", ".."))


def with_tail(paths: Paths, tail: str) -> list[str]:
    """What a path or glob names, starting in any folder."""
    return paths.glob(f"**/{tail}") if is_glob(tail) else paths.ending_with(tail)


def _other_endings(path: str) -> list[str]:
    if path.endswith((".js", ".jsx")):
        return [f"{path.rpartition('.')[0]}{ending}" for ending in (".ts", ".tsx")]
    return [] if has_extension(path) or is_glob(path) else [path + ending for ending in _ENDINGS]
