"""Task runners: which file defines their targets, and what the targets are."""

import json
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from handover.maps.manifests.package import dig
from handover.maps.tree import Tree
from handover.paths import join, name_of, parent


class Definitions(NamedTuple):
    """What one file defines."""

    targets: list[str]
    """Names, in which `*` stands for anything."""
    includes: list[str]
    computed: bool = False
    """Whether it also has targets whose names only the runner can work out."""
    package: str = ""
    """The name by which commands select it."""

    def has(self, target: str) -> bool:
        return any(name == target or fnmatchcase(target, name) for name in self.targets)


class Runner(NamedTuple):
    noun: str
    """What it calls a target."""
    files: tuple[str, ...]
    parse: Callable[[str], Definitions]

    def file_in(self, tree: Tree, folder: str) -> str | None:
        return next((p for name in self.files if (p := join(folder, name)) in tree.files), None)

    def all_in(self, tree: Tree) -> list[str]:
        return [path for name in self.files for path in tree.ending_with(name)]

    def sources(self, tree: Tree, file: str) -> list[str]:
        """A file and all that it includes, whether or not those exist."""
        sources = [file]
        for source in sources:
            for include in self.parse(tree.text(source)).includes:
                places = [join(parent(near), include) for near in (file, source)]
                found = [path for place in places for path in tree.glob(place)] or places[:1]
                sources += [path for path in dict.fromkeys(found) if path not in sources]
        return sources

    def definitions(self, tree: Tree, file: str) -> Definitions:
        """What a file defines together with its includes."""
        sources = self.sources(tree, file)
        parsed = [self.parse(tree.text(source)) for source in sources]
        computed = any(p.computed for p in parsed) or any(s not in tree.files for s in sources)
        return Definitions([name for p in parsed for name in p.targets], sources[1:], computed)


def _scripts(text: str) -> Definitions:
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError):
        return Definitions([], [], computed=True)
    return Definitions(list(dig(dict, manifest, "scripts")), [], package=dig(str, manifest, "name"))


def _make_targets(text: str) -> Definitions:
    text = text.replace("\\\n", " ")
    heads = re.findall(r"(?m)^(?!\t)((?:[^:=#\n\\]|\\:)++)(?!:+=):", text)
    names = [name.replace("\\:", ":") for head in heads for name in head.rstrip("&").split()]
    included = re.findall(r"(?m)^ *+[-s]?include[ \t]++([^#\n]*)", text)
    return Definitions(
        # A rule for `%` alone usually swallows extra arguments, and defines nothing.
        [name.replace("%", "*") for name in names if name != "%"],
        [file for line in included for file in line.split()],
        computed="$(eval" in text or any("$" in n or n in ("%", ".DEFAULT") for n in names),
    )


def _just_recipes(text: str) -> Definitions:
    recipes = re.findall(r"(?m)^@?([A-Za-z_][\w-]*+)[^:\n]*+:(?!=)", text)
    aliases = re.findall(r"(?m)^(?:alias|mod\??)[ \t]++([\w-]+)", text)
    imported = re.findall(r"""(?m)^import\??[ \t]++['"]([^'"\n]+)""", text)
    return Definitions(recipes + aliases, imported, computed="set fallback" in text)


NPM = Runner("script", ("package.json",), _scripts)
MAKE = Runner("target", ("GNUmakefile", "makefile", "Makefile"), _make_targets)
JUST = Runner("recipe", ("justfile", "Justfile", ".justfile"), _just_recipes)


def runner_of(path: str) -> Runner | None:
    """The runner whose targets this file may define."""
    named = (runner for runner in (NPM, MAKE, JUST) if name_of(path) in runner.files)
    return next(named, None) or {"mk": MAKE, "just": JUST}.get(path.rpartition(".")[2])
