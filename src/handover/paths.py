"""Arithmetic on the paths of a repository. Nothing here looks at the disk.

In the code a path starts at the root, has forward slashes and never ends in one. The root is "".
People and entries write the root as `.` and may end a folder in a slash: `bare` reads that
spelling and `shown` writes it. `upwards` and the comparisons accept both.
"""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

ROOT = ""
OUR_FOLDER = ".handover"
LOCAL_FOLDER = ".handover/local"
PLANS_FOLDER = ".handover/plans"
CONFIG_PATH = ".handover/config.yaml"
REQUIRES_PLANS = "required_for"
"""A config that lacks this word requires no plan, which a hook can see without loading it."""
# Also as a compiler prints it, with a column, and as a code host links to it.
_WITH_LINES = r"(?s)(.+?)(?::|#L)([0-9]{1,9})(?:[-,]L?([0-9]{1,9})|:[0-9]*:?)?"


class Typed(NamedTuple):
    """A place as a person gives it: a path, perhaps with a definition or some lines."""

    path: str
    name: str = ""
    lines: range | None = None

    @classmethod
    def read(cls, typed: str) -> "Typed":
        if found := re.fullmatch(_WITH_LINES, typed):
            first, last = sorted((int(found[2]), int(found[3] or found[2])))
            return cls(found[1], lines=range(first, last + 1))
        # Test runners write `a.py::Class::method`.
        path, name = split_place(typed if "#" in typed else typed.replace("::", "#", 1))
        return cls(path, name.replace("::", ".").removesuffix("()"))


def bare(written: str) -> str:
    """Return a path as the code spells it: `./src/` is `src`, and `.` is the root."""
    path = written.removeprefix("./").strip("/")
    return ROOT if path == "." else path


def shown(path: str) -> str:
    """Return a path as people read it, where the root is `.`."""
    return path or "."


def split_place(place: str) -> tuple[str, str]:
    """Return the path and the name of `src/pay.py#charge`. `C#/pay.cs` and `c#.md` have none."""
    path, _, name = place.rpartition("#")
    is_in_path = "/" in name or ("." in name and "." not in name_of(path))
    return (path, name) if path and name and not is_in_path else (place, "")


def join(folder: str, path: str) -> str:
    """Return where a path leads from a folder. Outside the repository, it starts with `..`."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return ROOT if joined == "." else joined


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def top_of(path: str) -> str:
    """Return the first segment of a path."""
    return path.partition("/")[0]


def below(folder: str, path: str) -> str:
    """Return the part of a path that follows the folder which holds it."""
    return path.removeprefix(folder).lstrip("/")


def upwards(path: str) -> list[str]:
    """Return a path, each folder above it, and last the root."""
    path = bare(path)
    found = [path]
    while path:
        path = parent(path)
        found.append(path)
    return found


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder or inside it."""
    folder = bare(folder)
    return folder == ROOT or f"{bare(path)}/".startswith(f"{folder}/")


def overlaps(one: str, other: str) -> bool:
    """Whether two paths are the same, or one holds the other."""
    return is_within(one, other) or is_within(other, one)


def covers(folders: Iterable[str], path: str) -> bool:
    """Whether a path is within any of these files and folders."""
    return any(is_within(path, folder) for folder in folders)


class PathSet:
    """Many paths, with a test for overlap whose cost does not grow with their number."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(map(bare, paths))
        self._above = {folder for path in self._paths for folder in upwards(path)}

    def overlaps(self, path: str) -> bool:
        return bare(path) in self._above or not self._paths.isdisjoint(upwards(path))
