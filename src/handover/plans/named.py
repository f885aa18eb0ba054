"""Which files and folders of the repository a plan's words name."""

import os
from collections.abc import Iterable
from pathlib import Path

from handover.maps.tree import Listing
from handover.paths import bare, join, top_of


def named_paths(words: Iterable[str], root: Path, files: Listing) -> list[str]:
    """Return the paths that the words mean. One that does not exist yet must be spelt out."""
    return list(dict.fromkeys(path for word in words for path in _meant(word, root, files)))


def _meant(word: str, root: Path, files: Listing) -> list[str]:
    # Plan modes often write absolute paths.
    if os.path.isabs(word) and Path(word).is_relative_to(root):
        word = Path(word).relative_to(root).as_posix()
    if not (path := join("", bare(word))) or top_of(path) == "..":
        return []
    if path in files:
        return [path]
    if "*" in path:
        return files.glob(path) if path.strip("*/") else []
    if len(endings := files.ending_with(path)) == 1:
        return endings
    return [path] if "/" in path and top_of(path) in files else []
