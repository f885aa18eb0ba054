"""What source files import, for modules whose manifests do not tell.

Statements are found by pattern: parsing every file would take seconds in a large repository,
and would fail on one written for a newer version of its language.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from handover.maps.manifests import go
from handover.maps.tree import Tree
from handover.paths import is_within, join, parent, upwards

_SCRIPT_IMPORT = (
    r"(?m)^(?![ \t]*+(?://|/?\*))"
    r"""[^'"\n]{0,200}?\b(?:from|import|require)[ (]{0,3}['"]([^'"\n]++)"""
)
_PYTHON_IMPORT = r"(?m)^[ \t]*+(?:from +([\w.]++) +import\b[ (]*+([\w, ]*+)|import +([\w., ]++))"
_SCRIPT_ENDINGS = ("", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".vue", ".svelte")


class Imports:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._readers: dict[str, Callable[[str, str], Iterator[str]]] = {
            **dict.fromkeys(("ts", "tsx", "mts", "js", "jsx", "mjs", "cjs"), self._script),
            **dict.fromkeys(("vue", "svelte"), self._script),
            "py": self._python,
            "go": self._go,
            "rs": self._rust,
        }

    def of(self, files: list[str]) -> Iterator[tuple[str, str]]:
        """(importing file, imported file or folder), for imports within the repository."""
        sources = [file for file in files if file.rpartition(".")[2] in self._readers]
        for file, text in self._tree.texts(sources).items():
            for imported in self._readers[file.rpartition(".")[2]](file, text):
                yield file, imported

    def _script(self, file: str, text: str) -> Iterator[str]:
        for name in re.findall(_SCRIPT_IMPORT, text):
            if name.startswith("."):
                places = [join(parent(file), name)]
            elif "/" in name:
                # Aliases and `baseUrl` nearly always lead to a `src/` further up, or its parent.
                tail = re.sub(r"^[@~#]/?", "", name)
                places = [join(up, top + tail) for up in upwards(file)[1:] for top in ("src/", "")]
            else:
                continue
            stems = (place.removesuffix(".js") for place in places)
            yield from self._first(stem + end for stem in stems for end in _SCRIPT_ENDINGS)

    def _python(self, file: str, text: str) -> Iterator[str]:
        for source, members, plain in re.findall(_PYTHON_IMPORT, text):
            clauses = (members or plain or "_").split(",")
            for name in (clause.split()[0] for clause in clauses if clause.strip()):
                dots = len(source) - len(source.lstrip("."))
                parts = [part for part in f"{source}.{name}".split(".") if part]
                tops = [join(file, "../" * dots)] if dots else self._python_paths(file)
                # The last name of `from a import b` may be a function.
                stems = [join(top, "/".join(p)) for p in (parts, parts[:-1]) if p for top in tops]
                yield from self._first(s + end for s in stems for end in (".py", "/__init__.py"))

    def _python_paths(self, file: str) -> list[str]:
        above = [up for up in upwards(file)[1:] if join(up, "__init__.py") not in self._tree]
        return [*above, *self._python_projects]

    @cached_property
    def _python_projects(self) -> list[str]:
        files = [*self._tree.ending_with("pyproject.toml"), *self._tree.ending_with("setup.py")]
        tops = (join(parent(file), top) for file in files for top in ("src", ""))
        return [top for top in tops if top in self._tree]

    def _go(self, _: str, text: str) -> Iterator[str]:
        head = re.split(r"(?m)^(?:func|type|var|const)\b", text, maxsplit=1)[0]
        for name in re.findall(r'"([^"\n]++)"', head):
            yield from self._first(
                join(folder, name[len(module) + 1 :])
                for module, folder in self._go_modules
                if module and is_within(name, module)
            )

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        files = self._tree.ending_with("go.mod")
        named = ((go.module_name(self._tree.text(file)), parent(file)) for file in files)
        return sorted(named, reverse=True)

    def _rust(self, file: str, text: str) -> Iterator[str]:
        crate = next((up for up in upwards(file) if join(up, "Cargo.toml") in self._tree), "")
        for name in re.findall(r"\bcrate::(\w++(?:::\w++)?)", text):
            stems = upwards(name.replace("::", "/"))[:-1]
            yield from self._first(join(crate, f"src/{stem}") for stem in stems)

    def _first(self, candidates: Iterator[str]) -> list[str]:
        return next(([path] for path in candidates if path in self._tree), [])
