"""Which maps cover a path. The start hook imports this, so it asks only the file system."""

import os
from collections.abc import Callable

from handover.project import Project

ROOT_MAP = "AGENTS.md"
MAP_NAMES = (ROOT_MAP, "CLAUDE.md", "GEMINI.md")
"""In a folder, the first of these is the map and the others are its adapters."""


def map_chain(project: Project, path: str) -> list[str]:
    """The maps that cover a file or folder, from the root's to the nearest."""
    return chain_among(lambda file: os.path.isfile(project.root / file), path)


def nearest_map(project: Project, path: str) -> str:
    """The map that a fact about this path belongs in. With no map at all, the root's to be."""
    return [ROOT_MAP, *map_chain(project, path)][-1]


def chain_among(exists: Callable[[str], bool], path: str) -> list[str]:
    """The chain for a path, given a way to tell which files exist."""
    found = (map_in(exists, folder) for folder in reversed(upwards(path)))
    return [file for file in found if file]


def map_in(exists: Callable[[str], bool], folder: str) -> str | None:
    """The folder's own map."""
    return next(filter(exists, (f"{folder}/{name}".lstrip("/") for name in MAP_NAMES)), None)


def upwards(path: str) -> list[str]:
    """A path, each folder above it, and last the root, which is ""."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
