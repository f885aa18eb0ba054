"""All of a repository's files, as they are in the working tree, the index or a commit."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from handover.files import decode
from handover.git import changes
from handover.git.changes import Change, FileMap
from handover.paths import join, name_of, parent
from handover.project import Project

MAX_BYTES = 1_000_000
"""Larger files are data, and read as empty."""


class Listing:
    """A set of files, with the folders that they imply. No path ends in a slash."""

    def __init__(self, files: Iterable[str]) -> None:
        self._sorted = sorted(files)
        self._children: dict[str, set[str]] = {"": set()}
        for path in self._sorted:
            folder = parent(path)
            while folder not in self._children:
                self._children[folder] = {path}
                path, folder = folder, parent(folder)
            self._children[folder].add(path)
        self.folders = self._children.keys()

    def __contains__(self, path: str) -> bool:
        return not path or path in self._children.get(parent(path), ())

    def children(self, folder: str) -> list[str]:
        """The files and folders directly in a folder."""
        return sorted(self._children.get(folder, ()))

    def under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth."""
        if not folder:
            return self._sorted
        # "0" is the character after "/".
        start, end = (bisect_left(self._sorted, folder + edge) for edge in "/0")
        return self._sorted[start:end]

    def ending_with(self, tail: str) -> list[str]:
        """The files and folders whose last whole segments are these."""
        return [p for p in self._by_name.get(name_of(tail), ()) if f"/{p}".endswith(f"/{tail}")]

    def glob(self, pattern: str) -> list[str]:
        """The files and folders that match. `*` stays within a segment and `**` does not."""
        found = {""}
        for segment in pattern.split("/"):
            if segment == "**":
                found = self._with_subfolders(found)
                continue
            inside = (child for folder in found for child in self._children.get(folder, ()))
            # Brackets are as often a web framework's `[id]` folder as a character class.
            found = {p for p in inside if name_of(p) == segment or fnmatchcase(name_of(p), segment)}
        return sorted(found)

    def _with_subfolders(self, folders: Iterable[str]) -> set[str]:
        found: set[str] = set()
        waiting = list(folders)
        while waiting:
            if (folder := waiting.pop()) in self._children and folder not in found:
                found.add(folder)
                waiting += self._children[folder]
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in (*self._sorted, *self.folders):
            paths[name_of(path)].append(path)
        return paths


class Tree(Listing):
    """Paths together with their content, which is read only when asked for."""

    def __init__(self, project: Project, files: FileMap) -> None:
        super().__init__(files)
        self.project = project
        self.files = files
        self._texts: dict[str, str] = {}

    @classmethod
    def of_worktree(cls, project: Project) -> "Tree":
        """What is on disk and not ignored, and from the index what a sparse checkout hides."""
        listed = changes.list_files(project.repo, untracked=True)
        absent = {
            f for f in listed if not (f.hidden or os.path.lexists(f"{project.root}/{f.path}"))
        }
        # A file that git could not check out was not deleted by anyone.
        lacking = project.repo.missing_blobs([file.blob for file in absent if file.blob])
        files = {
            # Git lists a repository inside this one as a folder.
            file.path.rstrip("/"): file.blob if file.hidden else None
            for file in listed
            if file not in absent or file.blob in lacking
        }
        return cls(project, files)

    @classmethod
    def of_revision(cls, project: Project, revision: str) -> "Tree":
        """Return a commit's files, or the index's when `revision` is ""."""
        return cls(project, changes.files_at(project.repo, revision))

    def before(self, made: Iterable[Change]) -> "Tree":
        """Return the tree from which these changes led to this one."""
        return Tree(self.project, changes.files_before(self.files, made))

    def text(self, path: str) -> str:
        """A file's content with plain line endings and no BOM; "" if there is no such file."""
        return self.texts([path])[path]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the content of several files, in one run of git."""
        paths = list(paths)
        unread = {p: self.files[p] for p in paths if p in self.files and p not in self._texts}
        submodules = self.submodules if unread.keys() - {".gitmodules"} else ()
        unread = {path: blob for path, blob in unread.items() if path not in submodules}
        blobs = self.project.repo.blobs(blob for blob in unread.values() if blob)
        for path, blob in unread.items():
            data = blobs[blob] if blob else self._read(self.project.root / path)
            text = decode(data if len(data) <= MAX_BYTES else b"")
            self._texts[path] = (
                text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
            )
        return {path: self._texts.get(path, "") for path in paths}

    def link_target(self, path: str) -> str | None:
        """Where a symbolic link leads. Git stores one, and Windows checks it out, as that text."""
        file = self.project.root / path
        if path in self.files and not self.files[path] and file.is_symlink():
            return join(parent(path), os.readlink(file))
        text = self.text(path)
        target = join(parent(path), text)
        return target if text and target in self else None

    @cached_property
    def submodules(self) -> list[str]:
        """Folders whose files belong to other repositories."""
        return re.findall(r"(?m)^[ \t]*+path[ \t]*+=[ \t]*+(.*\S)", self.text(".gitmodules"))

    def _read(self, file: Path) -> bytes:
        # A link may lead anywhere on the machine.
        if not file.is_file() or not file.resolve().is_relative_to(self.project.root):
            return b""
        with file.open("rb") as opened:
            return opened.read(MAX_BYTES + 1)
