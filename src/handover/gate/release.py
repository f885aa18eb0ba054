"""Recognises a release: a change to the project's own version number, and to nothing else.

A file must declare the version, as in `version = "1.2.0"`. Other files may then repeat the same
step, from the old number to the new. So a timeout of 1.5, or a dependency's upgrade, is still work.
"""

import re
from collections.abc import Callable, Sequence

from handover.paths import name_of

Reader = Callable[[str], str]
"""Returns the text of a file, or "" if there is no such file."""

_VERSION_FILES = ("version", "version.txt", ".version")
_CHANGELOGS = ("changelog", "changes", "history", "news")
_PROSE = ("", "txt", "rst", "adoc")

_STAGE = r"[-.]?(?:alpha|beta|a|b|rc|dev|post|pre|next|SNAPSHOT)(?:\.?\d+)?"
_NUMBER = rf"\d++(?:\.\d++)+(?:{_STAGE})*(?:\+\d+)?"
_VERSION = rf"(?<![\d.])({_NUMBER})"
_KEY = r"_*(?:app|assembly|current|file|marketing|package|project)?_?version_?(?:name|prefix)?_*"
_ASSIGNMENT = r"""["']?(?:: \w+ =|[ \t]*(?::=|=>|:|=)|>|[ \t])[ \t]*["']?"""
_DECLARATION = rf"(?i)(?<![\w.-])({_KEY}){_ASSIGNMENT}v?({_NUMBER})"
_TUPLE = r"(?i)(version(?:_info|_tuple)?_* = )\((\d+), ?(\d+), ?(\d+)"
# Where manifests give the versions of other projects: Maven, TOML, Gradle, CMake and YAML.
_OTHER_PROJECTS = (
    r"(?m)<(parent|dependencies|build)>[\s\S]*?</\1>"
    r"|^\[.*dependencies.*\](?:\n(?!\[).*)*|= *\{ .*\}"
    r"|^plugins \{[^}]*|^cmake_minimum_required.*"
    r"|^( *)(?:dependencies|with):(?:\n\2[ -].*)+"
)


def is_release(paths: Sequence[str], read_old: Reader, read_new: Reader) -> bool:
    """Whether the files differ only by a new version number. A changelog may say anything."""
    paths = [path for path in paths if not is_changelog(path)]
    steps = set()
    for path in paths:
        if now := _declared_versions(path, read_new(path)):
            before = _declared_versions(path, read_old(path))
            steps |= {(before[key], now[key]) for key in now.keys() & before.keys()}
    if all(old == new for old, new in steps):
        return False
    return all(_differs_only_by(steps, read_old(path), read_new(path)) for path in paths)


def is_changelog(path: str) -> bool:
    stem, _, ending = name_of(path).lower().partition(".")
    return stem in _CHANGELOGS and ending in _PROSE


def _declared_versions(path: str, text: str) -> dict[str, str]:
    """Return the first version that a file declares under each key."""
    if name_of(path).lower() in _VERSION_FILES:
        text = f"version = {text}"
    if "version" not in text.lower():
        return {}
    own = re.sub(_OTHER_PROJECTS, "", _normalised(text))
    return dict(reversed(re.findall(_DECLARATION, own)))


def _normalised(text: str) -> str:
    """Return the text with LF line ends, and with `version = (1, 2, 0)` as `version = 1.2.0`."""
    return re.sub(_TUPLE, r"\1\2.\3.\4", text.replace("\r\n", "\n"))


def _differs_only_by(steps: set[tuple[str, str]], old: str, new: str) -> bool:
    # Splitting leaves the version numbers in a list, between the pieces of text around them.
    before, after = (re.split(_VERSION, _normalised(text)) for text in (old, new))
    if old == new or len(before) != len(after):
        return False
    return all(was == now or (was, now) in steps for was, now in zip(before, after, strict=True))
