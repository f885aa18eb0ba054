"""From a task or some paths to the module that owns them, its maps and its checks."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from handover.code.revision import is_prose
from handover.errors import HandoverError
from handover.ledger.layout import is_managed, work_in
from handover.maps.chain import MAP_NAMES, chain_among
from handover.maps.documents import is_current_doc
from handover.maps.inventory import Inventory, ValidationStep, steps_for
from handover.maps.references.model import path_in
from handover.maps.structure import changed_paths, fork_point
from handover.maps.symbols.ranking import Ranking
from handover.maps.symbols.store import Symbols
from handover.maps.tree import Tree
from handover.paths import ROOT, is_within, join, name_of, parent, shown, top_of, upwards
from handover.project import Project
from handover.render import count, listing
from handover.text.words import terms_of, words_of

_MOST_FILES = 5
_MOST_DOCS = 3
_LEAST_DOC_SCORE = 0.35
_IN_NAME, _IN_DESCRIPTION = 1.0, 0.4
"""What a place gains, beside the score of its files, if it has all the words there."""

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
    validation: list[ValidationStep]
    files: list[str]
    """For a task in words, where to look first."""
    alternatives: list[str]
    """For a task in words, the modules that came close."""
    docs: list[str]
    """The documents about the area, other than its maps."""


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
    path = join(ROOT, inventory.tree.project.relative(typed))
    is_new = "/" in typed and (top_of(path) in inventory.tree or "." in path)
    return path if path in inventory.tree or is_new else None


def _paths_among(inventory: Inventory, task: str) -> list[str]:
    """The paths in modules that a task spells out, from the root."""
    words = (path_in(word.strip("`'\"(),;:!?").rstrip(".")) for word in task.split())
    paths = (join(ROOT, word) for word in words if word and "/" in word)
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
    names = " ".join(name_of(path).partition(".")[0] for path in [*held, *given, *changed])
    ranking = Ranking(Symbols(inventory.tree), names)
    docs = _docs(inventory, ranking, list(held), maps)
    docs = [doc for doc in docs if _is_about(inventory, doc, [*held, *given, *changed], names)]
    return Route(
        owners, maps, steps_for(inventory, validated), [], [], _leading(docs, ranking, _MOST_DOCS)
    )


def _is_about(inventory: Inventory, doc: str, paths: list[str], names: str) -> bool:
    """A path's few words are in many docs, so one must be near it, named for it or cite it."""
    title = terms_of(name_of(doc).partition(".")[0])
    if inventory.holder(doc) != ROOT or (title and title <= terms_of(names)):
        return True
    return any("/" in path and path in inventory.tree.text(doc) for path in paths)


def _by_words(inventory: Inventory, task: str) -> Route:
    ranking = Ranking(Symbols(inventory.tree), task)
    if not ranking.rarity:
        return Route([], _maps(inventory, []), [], [], [], [])
    files = _files_by_place(inventory, ranking)
    scores = {place: _score(inventory, ranking, place, files[place]) for place in files}
    places = sorted(scores, key=lambda place: -scores[place])
    best = places[0]
    folder = inventory.holder(best)
    close = (inventory.holder(p) for p in places if scores[p] >= scores[best] * _CLOSE_SECOND)
    others = [shown(other) for other in dict.fromkeys(close) if other != folder]
    matched = ranking.terms_in(files[best])
    words = dict.fromkeys(word for word in words_of(task) if matched & terms_of(word))
    code = [path for path in ranking.files if not is_prose(path)]
    maps = _maps(inventory, [best])
    return Route(
        [_owner(inventory, folder, f"matches {', '.join(words)}")],
        maps,
        steps_for(inventory, {folder}),
        _leading(code, ranking, _MOST_FILES),
        others[:_MOST_ALTERNATIVES],
        _leading(_docs(inventory, ranking, [folder], maps), ranking, _MOST_DOCS),
    )


def _files_by_place(inventory: Inventory, ranking: Ranking) -> dict[str, list[str]]:
    """Return the ranked files of each module, and of each other folder that has a map."""
    mapped = (parent(path) for name in MAP_NAMES for path in inventory.tree.ending_with(name))
    places = {ROOT, *inventory.folders, *mapped}
    files: dict[str, list[str]] = {}
    for path in ranking.files:
        place = next(folder for folder in upwards(path) if folder in places)
        files.setdefault(place, []).append(path)
    return files


def _score(inventory: Inventory, ranking: Ranking, place: str, files: list[str]) -> float:
    """Score a place by its best files, and by the task's words in its name and description."""
    # Docs repeat the product's words, and most of them are at the root.
    code = [ranking.files[path] / (3 if is_prose(path) else 1) for path in files]
    best = sorted(code, reverse=True)[:_MOST_FILES]
    score = sum(each / 2**rank for rank, each in enumerate(best))
    if place in inventory.folders:
        module = inventory.module(place)
        score += _IN_NAME * ranking.share_in(f"{name_of(place)} {name_of(module.name)}")
        score += _IN_DESCRIPTION * ranking.share_in(module.purpose.text if module.purpose else "")
    return score


def _docs(inventory: Inventory, ranking: Ranking, folders: list[str], maps: list[str]) -> list[str]:
    """Return the current docs that fit and are in these modules or in none, best first."""
    if not ranking.rarity:
        return []
    area = {ROOT, *folders}
    docs = [path for path in ranking.files if is_current_doc(path) and path not in maps]
    own = [path for path in docs if inventory.holder(path) in area]
    # A doc that fits far worse than the code does is about something else.
    return [path for path in own if ranking.files[path] >= _LEAST_DOC_SCORE]


def _leading(files: list[str], ranking: Ranking, most: int) -> list[str]:
    """Return the first of some ranked files, without those that score under half the best."""
    return [path for path in files[:most] if ranking.files[path] >= ranking.files[files[0]] / 2]


def _owner(inventory: Inventory, folder: str, reason: str) -> Owner:
    return Owner(
        shown(folder),
        reason,
        [owner.text for owner in inventory.module(folder).owners],
        [shown(used.text) for used in inventory.dependencies(folder)],
        [shown(user.text) for user in inventory.dependents(folder)],
    )


def _maps(inventory: Inventory, paths: list[str]) -> list[str]:
    exists = inventory.tree.files.__contains__
    return list(dict.fromkeys(m for path in (ROOT, *paths) for m in chain_among(exists, path)))


def _some(paths: list[str]) -> str:
    return listing([shown(path) for path in paths]) if len(paths) < 3 else count(len(paths), "path")
