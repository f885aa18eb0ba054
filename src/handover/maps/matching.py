"""Which part of a repository some words are about."""

import math
import re
from collections import Counter
from typing import NamedTuple

from handover.git.grep import files_with
from handover.ledger.layout import is_managed
from handover.maps.chain import MAP_NAMES, map_in, upwards
from handover.maps.inventory import ROOT, Inventory
from handover.maps.tree import name_of, parent

_MOST_WORDS = 16
_MOST_FILES = 5
_FILLER = re.compile(
    "add|after|all|an|and|are|as|at|be|before|bug|but|by|can|change|do|does|fix|for|from|get|has"
    "|have|how|in|into|is|it|its|make|new|no|not|of|on|or|our|should|so|support|that|the|their"
    "|then|this|to|update|use|we|when|where|why|with"
)
_SAMPLES = {
    "example",
    "sample",
    "demo",
    "guide",
    "experimental",
    "fixture",
    "test",
    "doc",
    "bench",
    "snap",
    "changelog",
}


class Match(NamedTuple):
    folder: str
    """A module, or another folder that has a map of its own."""
    score: float
    words: list[str]
    files: list[str]
    """Those that have most of the words, above all in their paths."""


def matches(inventory: Inventory, task: str) -> list[Match]:
    """The places that have any of a task's words, best first."""
    spelt = {_stem(word): word for word in _words(task) if not _FILLER.fullmatch(word)}
    stems = list(spelt)[:_MOST_WORDS]
    files = _files_by_place(inventory)
    holders = {stem: set(files_with(inventory.tree.project.repo, stem)) for stem in stems}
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
                Match(place, score, words, _best_files(place, files[place], rarity, holders))
            )
    return sorted(found, key=lambda match: (-match.score, match.folder))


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
    name = _stems(f"{name_of(place)} {name_of(module.name) if module else ''}")
    purpose = _stems(module.purpose.text) if module and module.purpose else set()
    # The root's map speaks of everything.
    own_map = map_in(tree.files.__contains__, place) if place else None
    told = _stems(tree.text(own_map or ""))
    in_paths = Counter(stem for file in files for stem in _stems(file.removeprefix(place)))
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
    kinds = _stems(place.partition("/")[0]) & _SAMPLES
    if kinds:
        return 1.5 if kinds & set(stems) else 0.55
    return 1.0 if place else 0.7


def _best_files(
    place: str, files: list[str], rarity: dict[str, float], holders: dict[str, set[str]]
) -> list[str]:
    def score(file: str) -> float:
        in_path = _stems(file.removeprefix(place))
        weight = sum(rarity[s] * (2 * (s in in_path) + (file in holders[s])) for s in rarity)
        return weight / 2 if (in_path - rarity.keys()) & _SAMPLES else weight

    scores = {file: score(file) for file in files}
    enough = max(scores.values(), default=0) / 2
    best = sorted((f for f in files if scores[f] > enough), key=lambda f: (-scores[f], len(f)))
    return best[:_MOST_FILES]


def _words(text: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", text)
    return re.findall(r"[^\W_]{2,}", parted.lower())


def _stems(text: str) -> set[str]:
    return set(map(_stem, _words(text)))


def _stem(word: str) -> str:
    """A start that `retry`, `retries` and `retried` share, so that it can be searched for."""
    stem = re.sub(r"(?:i?es|i?ed|ing|(?<!s)s|e|y)$", "", word)
    return stem if len(stem) > 3 else word.removesuffix("s") if len(word) > 3 else word
