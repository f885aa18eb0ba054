"""The code as it is in a commit or in the working tree, read only where it is asked about."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from glob import escape
from itertools import islice
from typing import Protocol

from handover.code.definitions import LARGEST_FILE, SourceFile
from handover.git import changes
from handover.git.objects import Child, Objects
from handover.git.repo import literal
from handover.paths import OUR_FOLDER, join, name_of
from handover.project import Project

_PROSE = ("md", "mdx", "markdown", "rst", "txt", "adoc", "lock", "snap")
_CODE = [f":(exclude){OUR_FOLDER}", *(f":(exclude)*.{suffix}" for suffix in _PROSE)]
"""A changelog keeps a name long after the code has lost it, and a ledger has every cited name."""


def is_prose(path: str) -> bool:
    return path.rpartition(".")[2] in _PROSE or path.startswith(f"{OUR_FOLDER}/")


class Revision(Protocol):
    def has(self, path: str) -> bool:
        """Whether there is a file or a folder at this path."""

    def file(self, path: str) -> SourceFile | None:
        """None if there is no file at this path."""

    def files_under(self, paths: Iterable[str], most: int) -> list[str]:
        """The first few files that are these paths, or are in them."""

    def files_named(self, name: str) -> list[str]:
        """The files of this name, in any folder."""

    def files_with(self, word: str) -> list[str]:
        """Files of code that have this whole word. Empty only if there is none."""


class Code:
    """Gives revisions, which share what has been read and parsed. Use it in a `with` block."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.objects = Objects(project.repo)
        self.worktree = _Worktree(project)
        self.parsed = lru_cache(maxsize=256)(self._parse)
        self.searched = lru_cache(maxsize=None)(self._search)
        self.last_seen: dict[str, list[str]] = {}
        """By word, the files that had it in the last commit to be searched for it."""

    def __enter__(self) -> "Code":
        return self

    def __exit__(self, *_: object) -> None:
        self.objects.close()

    def at(self, commit: str | None) -> Revision:
        """A commit, or for None the working tree."""
        return _Commit(self, commit) if commit else self.worktree

    def _search(self, word: str, tree: str) -> list[str]:
        return changes.files_with_any_word(self.project.repo, [word], tree, _CODE)

    def _parse(self, path: str, blob: str) -> SourceFile:
        return SourceFile(path, self.objects.read(blob))


class _Commit:
    def __init__(self, code: Code, id: str) -> None:
        self._code, self._objects, self._id = code, code.objects, id

    def has(self, path: str) -> bool:
        return self._objects.find(self._root, path) is not None

    def file(self, path: str) -> SourceFile | None:
        found = self._objects.find(self._root, path)
        return self._code.parsed(path, found.id) if found and not found.is_folder else None

    def files_under(self, paths: Iterable[str], most: int) -> list[str]:
        found = ((path, self._objects.find(self._root, path)) for path in paths)
        return list(islice(self._walk(found), most))

    def files_named(self, name: str) -> list[str]:
        return self._objects.files_named(self._root, name)

    def files_with(self, word: str) -> list[str]:
        # A search reads a whole commit, so a neighbouring commit's answer is tried first.
        known = self._code.last_seen.get(word)
        if not known or not all(_has_word(self.file(path), word) for path in known[:3]):
            known = self._code.last_seen[word] = self._code.searched(word, self._root.id)
        return known

    def _walk(self, found: Iterable[tuple[str, Child | None]]) -> Iterator[str]:
        for path, child in found:
            if child and child.is_folder:
                inside = self._objects.children(child).items()
                yield from self._walk((join(path, name), inner) for name, inner in inside)
            elif child:
                yield path

    @cached_property
    def _root(self) -> Child:
        return self._objects.root(self._id)


class _Worktree:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.file = lru_cache(maxsize=256)(self._read)
        self.files_with = lru_cache(maxsize=None)(self._search)
        self._listed = lru_cache(maxsize=None)(self._list)

    def has(self, path: str) -> bool:
        return os.path.lexists(self._project.root / path) or path in self._hidden

    def files_under(self, paths: Iterable[str], most: int) -> list[str]:
        files = {path: os.path.isfile(self._project.root / path) for path in paths}
        folders = [path or "." for path in files if not files[path]]
        inside = self._listed(*literal(folders)) if folders else []
        return [*filter(files.get, files), *inside][:most]

    def files_named(self, name: str) -> list[str]:
        return self._listed(f":(glob)**/{escape(name)}")

    def _list(self, *pathspecs: str) -> list[str]:
        listed = changes.list_files(self._project.repo, pathspecs, untracked=True)
        return sorted(file.path for file in listed if self.has(file.path))

    def _read(self, path: str) -> SourceFile | None:
        file = self._project.root / path
        # A clone's link must not make us read, and then quote, a file from elsewhere.
        if os.path.isfile(file) and file.resolve() == file:
            with file.open("rb") as opened:
                return SourceFile(path, opened.read(LARGEST_FILE + 1))
        if blob := self._hidden.get(path):
            return SourceFile(path, self._project.repo.blobs([blob])[blob])
        return None

    def _search(self, word: str) -> list[str]:
        repo = self._project.repo
        found = changes.files_with_any_word(repo, [word], None, _CODE)
        if not found and self._hidden and repo.head:
            return changes.files_with_any_word(repo, [word], repo.head, _CODE)
        return found

    @cached_property
    def _hidden(self) -> dict[str, str | None]:
        """The blobs of the files that a sparse checkout leaves out."""
        if not (self._project.repo.git_dir / "info" / "sparse-checkout").exists():
            return {}
        return {f.path: f.blob for f in changes.list_files(self._project.repo) if f.hidden}


def _has_word(file: SourceFile | None, word: str) -> bool:
    return file is not None and word in file.text


def ending_with(revision: Revision, tail: str) -> list[str]:
    """The files whose last whole segments are these."""
    return [path for path in revision.files_named(name_of(tail)) if f"/{path}".endswith(f"/{tail}")]
