"""From a task or some paths to the module that owns them, its maps and its checks."""

import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git.changes import files_with
from handover.ledger.layout import is_managed, work_in
from handover.maps.chain import MAP_NAMES, chain_among, map_in
from handover.maps.inventory import Inventory, ValidationStep, steps_for
from handover.maps.references.model import path_in
from handover.maps.structure import changed_paths, fork_point
from handover.maps.tree import Tree
from handover.paths import ROOT, is_within, join, name_of, parent, shown, top_of, upwards
from handover.project import Project
from handover.render import count, listing
from handover.text.words import spellings, terms_of, words_of

_MOST_WORDS = 16
_MOST_FILES = 5
_TASK_WORDS = terms_of("add bug change fix make new support update")
_SAMPLES = terms_of("example sample demo guide experimental fixture test doc bench snap changelog")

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


class _Match(NamedTuple):
    folder: str
    """A module, or another folder that has a map of its own."""
    score: float
    words: list[str]
    files: list[str]
    """Those that have most of the words, above all in their paths."""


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
    return Route(owners, maps, steps_for(inventory, validated), [], [])


def _by_words(inventory: Inventory, task: str) -> Route:
    ranked = _matches(inventory, task)
    if not ranked:
        return Route([], _maps(inventory, []), [], [], [])
    best = ranked[0]
    folder = inventory.holder(best.folder)
    close = (inventory.holder(m.folder) for m in ranked if m.score >= best.score * _CLOSE_SECOND)
    others = [shown(other) for other in dict.fromkeys(close) if other != folder]
    return Route(
        [_owner(inventory, folder, f"matches {', '.join(best.words)}")],
        _maps(inventory, [best.folder]),
        steps_for(inventory, {folder}),
        best.files,
        others[:_MOST_ALTERNATIVES],
    )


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


def _matches(inventory: Inventory, task: str) -> list[_Match]:
    """The places that have any of a task's words, best first."""
    spelt = _telling_words(task)
    stems = list(spelt)[:_MOST_WORDS]
    files = _files_by_place(inventory)
    repo = inventory.tree.project.repo
    holders = {stem: set(files_with(repo, spellings(spelt[stem]))) for stem in stems}
    strengths = {place: _strengths(inventory, place, files[place], holders) for place in files}
    # A word that is everywhere says little about any one place.
    total = len(inventory.tree.files)
    rarity = {stem: math.log(2 + total / (5 + len(holders[stem]))) for stem in stems}
    found = []
    for place, strength in strengths.items():
        score = sum(rarity[stem] * strength[stem] for stem in stems) * _prior(place, stems)
        words = [spelt[stem] for stem in stems if strength[stem]]
        if words:
            found.append(
                _Match(place, score, words, _best_files(place, files[place], rarity, holders))
            )
    return sorted(found, key=lambda match: (-match.score, match.folder))


def _telling_words(task: str) -> dict[str, str]:
    """Return the words that say what a task is about, under their stems."""
    wanted = terms_of(task) - _TASK_WORDS
    words = [word for word in words_of(task) if len(word) > 1]
    return {term: word for word in words for term in terms_of(word) & wanted}


def _files_by_place(inventory: Inventory) -> dict[str, list[str]]:
    tree = inventory.tree
    mapped = (parent(path) for name in MAP_NAMES for path in tree.ending_with(name))
    files: dict[str, list[str]] = {place: [] for place in (ROOT, *inventory.folders, *mapped)}
    for path in tree.under(ROOT):
        if not is_managed(path):
            files[next(folder for folder in upwards(path) if folder in files)].append(path)
    return files


def _strengths(
    inventory: Inventory, place: str, files: list[str], holders: dict[str, set[str]]
) -> dict[str, float]:
    """How much each word says for a place: most in its name, least somewhere in its files."""
    tree = inventory.tree
    module = inventory.module(place) if place in inventory.folders else None
    name = terms_of(f"{name_of(place)} {name_of(module.name) if module else ''}")
    purpose = terms_of(module.purpose.text) if module and module.purpose else frozenset()
    # The root's map speaks of everything.
    own_map = map_in(tree.files.__contains__, place) if place else None
    told = terms_of(tree.text(own_map or ""))
    in_paths = Counter(stem for file in files for stem in terms_of(file.removeprefix(place)))
    strengths = {}
    for stem, holding in holders.items():
        in_files = sum(file in holding for file in files)
        named = 3 + 2 * len(name & holders.keys()) / len(name) if stem in name else 0
        strengths[stem] = (
            named
            + 1.5 * (stem in purpose)
            + 1.0 * (stem in told)
            + 3.0 * in_paths[stem] / (in_paths[stem] + 1)
            + 2.0 * in_files / (in_files + 4)
        )
    return strengths


def _prior(place: str, stems: list[str]) -> float:
    """Examples, tests and docs repeat the product's words, and the root holds whatever is left."""
    kinds = terms_of(top_of(place)) & _SAMPLES
    if kinds:
        return 1.5 if kinds & set(stems) else 0.55
    return 1.0 if place else 0.7


def _best_files(
    place: str, files: list[str], rarity: dict[str, float], holders: dict[str, set[str]]
) -> list[str]:
    def score(file: str) -> float:
        in_path = terms_of(file.removeprefix(place))
        weight = sum(rarity[s] * (2 * (s in in_path) + (file in holders[s])) for s in rarity)
        return weight / 2 if (in_path - rarity.keys()) & _SAMPLES else weight

    scores = {file: score(file) for file in files}
    enough = max(scores.values(), default=0) / 2
    best = sorted((f for f in files if scores[f] > enough), key=lambda f: (-scores[f], len(f)))
    return best[:_MOST_FILES]
