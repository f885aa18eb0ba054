"""`pyproject.toml`, for uv, Poetry and any standard backend. `setup.py` is never run."""

import re
from collections.abc import Iterator
from shlex import quote
from typing import Any

from handover.maps.documents import is_foreign
from handover.maps.manifests.package import Claim, Package, dig, load, strings, workspace_globs
from handover.maps.tree import Tree
from handover.paths import below, join, name_of, parent, upwards

MANIFESTS: tuple[str, ...] = ("pyproject.toml", "setup.py")

_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_CHECKERS = {"ruff": "ruff check", "mypy": "mypy", "pyright": "pyright"}
_NOT_THE_PRODUCT = ("tests", "test", "docs", "examples", "scripts", "benchmarks")


def members(tree: Tree) -> list[str]:
    return workspace_globs(dig(dict, load(tree, "pyproject.toml"), "tool", "uv", "workspace"))


def read(tree: Tree, folder: str) -> Package:
    path = next(p for name in MANIFESTS if (p := join(folder, name)) in tree.files)
    manifest = load(tree, join(folder, "pyproject.toml"))
    project = dig(dict, manifest, "project") or dig(dict, manifest, "tool", "poetry")
    return Package(
        "python",
        path,
        _normal(dig(str, project, "name")),
        dig(str, project, "description"),
        [_normal(requirement) for requirement in _requirements(manifest)],
        [*_scripts(tree, folder, project), *_import_packages(tree, folder)],
        [*_checkers(tree, folder, manifest), *pytest_commands(tree, folder)],
    )


def pytest_commands(tree: Tree, folder: str) -> list[Claim]:
    """How to run the tests in a folder, or those named after it in a `tests/` further up."""
    apart = (join(above, f"tests/{name_of(folder)}") for above in upwards(folder)[1:])
    for place in (folder, *apart):
        own = (path for path in tree.under(place) if not is_foreign(below(place, path)))
        if any(re.fullmatch(r"test_.*\.py|.*_test\.py", name_of(path)) for path in own):
            command = _run(tree, place, "pytest")
            return [Claim(command, "the names of its test files", observed=False)]
    return []


def _normal(requirement: str) -> str:
    name = re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0]
    return re.sub(r"[-_.]+", "-", name).lower()


def _requirements(manifest: dict[str, Any]) -> Iterator[str]:
    project, poetry = dig(dict, manifest, "project"), dig(dict, manifest, "tool", "poetry")
    yield from strings([project.get("dependencies"), project.get("optional-dependencies")])
    yield from strings(manifest.get("dependency-groups"))
    for group in (poetry, *dig(dict, poetry, "group").values()):
        yield from dig(dict, group, "dependencies")


def _scripts(tree: Tree, folder: str, project: dict[str, Any]) -> Iterator[Claim]:
    for target in strings(project.get("scripts")):
        stem = target.partition(":")[0].strip().replace(".", "/")
        places = (f"{top}{stem}{end}" for top in ("src/", "") for end in (".py", "/__init__.py"))
        if path := next((p for place in places if (p := join(folder, place)) in tree.files), None):
            yield Claim(path, join(folder, "pyproject.toml"))


def _import_packages(tree: Tree, folder: str) -> Iterator[Claim]:
    for inner in (*tree.children(join(folder, "src")), *tree.children(folder)):
        if f"{inner}/__init__.py" in tree.files and name_of(inner) not in _NOT_THE_PRODUCT:
            yield Claim(f"{inner}/__init__.py", "its name", observed=False)


def _checkers(tree: Tree, folder: str, manifest: dict[str, Any]) -> Iterator[Claim]:
    tools = dig(dict, manifest, "tool")
    for tool, command in _CHECKERS.items():
        if tool not in tools:
            continue
        # Unlike the others, mypy does not default to the current folder.
        needs_folder = tool == "mypy" and "files" not in dig(dict, tools, tool)
        line = f"{command} ." if needs_folder and _home(tree, folder) == folder else command
        yield Claim(_run(tree, folder, line), join(folder, "pyproject.toml"), observed=False)


def _home(tree: Tree, folder: str) -> str:
    """The folder whose environment this one uses: the nearest with a lock file, else the root."""
    locks = (join(above, lock) for above in upwards(folder) for lock in _RUNNERS)
    return parent(next((lock for lock in locks if lock in tree.files), ""))


def _run(tree: Tree, folder: str, command: str) -> str:
    home = _home(tree, folder)
    runner = next((run for lock, run in _RUNNERS.items() if join(home, lock) in tree.files), "")
    target = below(home, folder)
    line = f"{runner}{command} {quote(target)}" if target else f"{runner}{command}"
    return f"(cd {quote(home)} && {line})" if home else line
