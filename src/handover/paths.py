"""Arithmetic on the paths of a repository. Nothing here looks at the disk.

In the code a path starts at the root, has forward slashes and never ends in one. The root is "".
People and entries write the root as `.` and may end a folder in a slash: `bare` reads that
spelling and `shown` writes it. `upwards` and the comparisons accept both.
"""

import posixpath
from collections.abc import Iterable

ROOT = ""
OUR_FOLDER = ".handover"
LOCAL_FOLDER = ".handover/local"
PLANS_FOLDER = ".handover/plans"
CONFIG_PATH = ".handover/config.yaml"
REQUIRES_PLANS = "required_for"
"""A config that lacks this word requires no plan, which a hook can see without loading it."""


def bare(written: str) -> str:
    """Return a path as the code spells it: `./src/` is `src`, and `.` is the root."""
    path = written.removeprefix("./").strip("/")
    return ROOT if path == "." else path


def shown(path: str) -> str:
    """Return a path as people read it, where the root is `.`."""
    return path or "."


def split_place(place: str) -> tuple[str, str]:
    """Return the path and the name of `src/pay.py#charge`. In `C#/pay.cs` there is no name."""
    path, _, name = place.rpartition("#")
    return (path, name) if path and name and "/" not in name else (place, "")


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
