"""Files and folders of many commits, read through one running `git cat-file`."""

import subprocess
from contextlib import suppress
from functools import cached_property
from typing import IO, NamedTuple

from handover.files import decode, encode
from handover.git.repo import GitError, Repo


class MissingObjectError(GitError):
    """A partial clone has not fetched this part of its history."""


class Child(NamedTuple):
    id: str
    is_folder: bool


class Objects:
    """Trees are remembered by id, so a commit costs only the folders that it changed."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._trees: dict[str, dict[str, Child]] = {}
        self._named: dict[tuple[str, str], list[str]] = {}

    def read(self, id: str) -> bytes:
        return self._ask(id)[1]

    def root(self, commit: str) -> Child:
        return Child(self._ask(f"{commit}^{{tree}}")[0], True)

    def find(self, root: Child, path: str) -> Child | None:
        """What a folder has at a path."""
        found: Child | None = root
        for name in filter(None, path.split("/")):
            found = self.children(found).get(name) if found else None
        return found

    def children(self, folder: Child) -> dict[str, Child]:
        """The files and folders directly in a folder, without links and submodules."""
        if not folder.is_folder:
            return {}
        if folder.id not in self._trees:
            self._trees[folder.id] = _parse_tree(self.read(folder.id), len(folder.id) // 2)
        return self._trees[folder.id]

    def files_named(self, folder: Child, name: str) -> list[str]:
        """The paths of the files of this name in a folder, at any depth."""
        if (folder.id, name) not in self._named:
            found = []
            for inner, child in self.children(folder).items():
                if child.is_folder:
                    found += [f"{inner}/{path}" for path in self.files_named(child, name)]
                elif inner == name:
                    found.append(inner)
            self._named[folder.id, name] = found
        return self._named[folder.id, name]

    def close(self) -> None:
        if process := self.__dict__.pop("_process", None):
            with suppress(OSError):
                process.communicate()

    def _ask(self, name: str) -> tuple[str, bytes]:
        questions: IO[bytes] = self._process.stdin  # type: ignore[assignment]
        answers: IO[bytes] = self._process.stdout  # type: ignore[assignment]
        questions.write(encode(f"{name}\n"))
        questions.flush()
        header = decode(answers.readline()).split()
        if len(header) != 3:
            # Git says `missing`, or ends, if it may not fetch the object.
            self.close()
            raise MissingObjectError(f"git cannot read object {name}", hint="Try `git fetch`.")
        return header[0], answers.read(int(header[2]) + 1)[:-1]

    @cached_property
    def _process(self) -> "subprocess.Popen[bytes]":
        return self._repo.start("cat-file", "--batch")


def _parse_tree(data: bytes, id_length: int) -> dict[str, Child]:
    children = {}
    start = 0
    while start < len(data):
        end_of_name = data.index(b"\0", start)
        mode, _, name = data[start:end_of_name].partition(b" ")
        start = end_of_name + 1 + id_length
        if mode == b"40000" or mode.startswith(b"100"):
            children[decode(name)] = Child(data[end_of_name + 1 : start].hex(), mode == b"40000")
    return children
