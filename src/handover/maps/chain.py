"""Which maps cover a path. The tool hook imports this, so it asks only the file system."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from handover.paths import join, upwards

if TYPE_CHECKING:
    from handover.project import Project

ROOT_MAP = "AGENTS.md"
MAP_NAMES = (ROOT_MAP, "CLAUDE.md", "GEMINI.md")
"""In a folder, the first of these is the map and the others are its adapters."""


def map_chain(project: "Project", path: str) -> list[str]:
    """The maps that cover a file or folder, from the root's to the nearest."""
    return chain_among(lambda file: os.path.isfile(project.root / file), path)


def nearest_map(project: "Project", path: str) -> str:
    """Return the map that a fact about this path belongs in."""
    return nearest_among(lambda file: os.path.isfile(project.root / file), path)


def nearest_among(exists: Callable[[str], bool], path: str) -> str:
    """Return the last map of a path's chain. With no map at all, that is the root's to be."""
    chain = chain_among(exists, path)
    return chain[-1] if chain else ROOT_MAP


def chain_among(exists: Callable[[str], bool], path: str) -> list[str]:
    """The chain for a path, given a way to tell which files exist."""
    found = (map_in(exists, folder) for folder in reversed(upwards(path)))
    return [file for file in found if file]


def map_in(exists: Callable[[str], bool], folder: str) -> str | None:
    """The folder's own map."""
    return next(filter(exists, (join(folder, name) for name in MAP_NAMES)), None)
