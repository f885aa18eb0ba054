"""From a task or some paths to the module that owns them, its maps and its checks."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from handover.errors import HandoverError
from handover.ledger.layout import is_managed, work_in
from handover.maps.chain import chain_among
from handover.maps.inventory import ROOT, Inventory, label
from handover.maps.matching import matches
from handover.maps.references.paths import path_in
from handover.maps.scope import Step, steps_for
from handover.maps.structure import changed_paths, fork_point
from handover.maps.tree import Tree, is_within, join
from handover.project import Project
from handover.render import count, listing

_CLOSE_SECOND = 0.6
_MOST_ALTERNATIVES = 3


class Owner(NamedTuple):
    """A module that owns part of the work."""

    module: str
    reason: str
    owners: list[str]
    dependencies: list[str]
    dependents: list[str]


class Route(NamedTuple):
    modules: list[Owner]
    maps: list[str]
    """In reading order, the root's first."""
    validation: list[Step]
    files: list[str]
    """For a task in words, where to look first."""
    alternatives: list[str]
    """For a task in words, the modules that came close."""


def route(project: Project, arguments: Sequence[str] = (), base: str | None = None) -> Route:
    """Route paths and the changes since a base; without either, the words of a task."""
    inventory = Inventory(Tree.of_worktree(project))
    given = {typed: _as_path(inventory, typed) for typed in arguments}
    paths = [path for path in given.values() if path is not None]
    task = " ".join(typed for typed, path in given.items() if path is None)
    if task.strip() and base is None and (not paths or _all_words(given)):
        words = " ".join(arguments)
        named = _paths_among(inventory, words)
        return _by_paths(inventory, named, []) if named else _by_words(inventory, words)
    if not paths and base is None:
        raise HandoverError(
            "nothing to route",
            hint='Give a task ("retry failed webhooks"), some paths, or `--base REF`.',
        )
    changed = [] if base is None else changed_paths(project, fork_point(project, base))
    return _by_paths(inventory, paths, [path for path in changed if not is_managed(path)])


def _as_path(inventory: Inventory, typed: str) -> str | None:
    """An argument as a path from the root, if it exists or is plainly one to be created."""
    spaced = bool(re.search(r"\s", typed))
    if not typed.strip() or (spaced and not os.path.lexists(typed)):
        return None
    path = join("", inventory.tree.project.relative(typed))
    is_new = "/" in typed and (path.partition("/")[0] in inventory.tree or "." in path)
    return path if path in inventory.tree or is_new else None


def _paths_among(inventory: Inventory, task: str) -> list[str]:
    """The paths in modules that a task spells out, from the root."""
    words = (path_in(word.strip("`'\"(),;:!?").rstrip(".")) for word in task.split())
    paths = (join("", word) for word in words if word and "/" in word)
    return [path for path in paths if inventory.holder(path) != ROOT]


def _all_words(given: dict[str, str | None]) -> bool:
    """In an unquoted task, a word such as `docs` is a folder only by chance."""
    return not any(re.search(r"[/.]", typed) for typed, path in given.items() if path is not None)


def _by_paths(inventory: Inventory, given: list[str], changed: list[str]) -> Route:
    held: dict[str, list[str]] = {}
    for path in dict.fromkeys([*given, *changed]):
        inner = [folder for folder in inventory.folders if is_within(folder, path)]
        for folder in inner or [inventory.holder(path)]:
            held.setdefault(folder, []).append(path)
    work = {*given, *work_in(inventory.tree.project, changed)}
    owners = [
        _owner(inventory, folder, f"holds {_some(held[folder])}")
        for folder in inventory.in_dependency_order(held)
    ]
    validated = {folder for folder, paths in held.items() if not work.isdisjoint(paths)}
    maps = _maps(inventory, [*held, *given, *changed])
    return Route(owners, maps, steps_for(inventory, validated), [], [])


def _by_words(inventory: Inventory, task: str) -> Route:
    ranked = matches(inventory, task)
    if not ranked:
        return Route([], _maps(inventory, []), [], [], [])
    best = ranked[0]
    folder = inventory.holder(best.folder)
    close = (inventory.holder(m.folder) for m in ranked if m.score >= best.score * _CLOSE_SECOND)
    others = [label(other) for other in dict.fromkeys(close) if other != folder]
    return Route(
        [_owner(inventory, folder, f"matches {', '.join(best.words)}")],
        _maps(inventory, [best.folder]),
        steps_for(inventory, {folder}),
        best.files,
        others[:_MOST_ALTERNATIVES],
    )


def _owner(inventory: Inventory, folder: str, reason: str) -> Owner:
    return Owner(
        label(folder),
        reason,
        [owner.text for owner in inventory.module(folder).owners],
        [label(used.text) for used in inventory.dependencies(folder)],
        [label(user.text) for user in inventory.dependents(folder)],
    )


def _maps(inventory: Inventory, paths: list[str]) -> list[str]:
    exists = inventory.tree.files.__contains__
    return list(dict.fromkeys(m for path in (ROOT, *paths) for m in chain_among(exists, path)))


def _some(paths: list[str]) -> str:
    return listing([label(path) for path in paths]) if len(paths) < 3 else count(len(paths), "path")
