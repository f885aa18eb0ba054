"""`settings.gradle` and `build.gradle`, in Groovy or Kotlin. They are read, never run."""

import re
from functools import lru_cache
from shlex import quote

from handover.maps.manifests.package import Claim, Package
from handover.maps.tree import Tree
from handover.paths import ROOT, join, upwards

MANIFESTS: tuple[str, ...] = ("build.gradle.kts", "build.gradle")

_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_QUOTED = r"""["']([^"'$\n]+)["']"""
_INCLUDE = r"""\binclude\b[\s(]*((?:["'][^"'\n]*["']\s*,\s*)*["'][^"'\n]*["'])"""
_PROJECT = rf"\bproject\(\s*(?:path\s*[=:]\s*)?{_QUOTED}"
_MOVED = rf"""{_PROJECT}\s*\)\.projectDir\s*=[^"'\n]*["'](?:\$\{{?\w+\}}?/)?([^"'$\n]+)["']"""


def members(tree: Tree) -> list[str]:
    """Return the projects of the root's build, and of builds such as `android/` just below it."""
    tops = [ROOT, *(folder for folder in tree.children(ROOT) if folder in tree.folders)]
    return [folder for top in tops for folder in _projects(tree, top).values()]


def read(tree: Tree, folder: str) -> Package:
    path = next(p for name in MANIFESTS if (p := join(folder, name)) in tree.files)
    script = _without_comments(tree.text(path))
    top = next((above for above in upwards(folder) if _settings(tree, above)), folder)
    projects = _projects(tree, top)
    name = next((name for name, place in projects.items() if place == folder), "")
    requires = [_full_name(used) for used in re.findall(_PROJECT, script)]
    # `projects.core.dataTest` is the typed way to write `project(":core:data-test")`.
    accessors = {_letters(found) for found in re.findall(r"\bprojects(\.[\w.]+)", script)}
    requires += [name for name in projects if _letters(name) in accessors]
    description = re.search(rf"(?m)^description\s*=?\s*{_QUOTED}", script)
    commands = [Claim(_command(tree, top, name), path, observed=False)]
    return Package(
        "gradle",
        path,
        name,
        description[1] if description else "",
        requires,
        [],
        commands if name or folder == top else [],
    )


def _command(tree: Tree, top: str, project: str) -> str:
    wrappers = (join(above, "gradlew") for above in upwards(top))
    wrapper = next((path for path in wrappers if path in tree.files), None)
    words = [quote(f"./{wrapper}") if wrapper else "gradle"]
    if top:
        words += ["-p", quote(top)]
    return " ".join([*words, quote(f"{project}:check") if project else "check"])


def _settings(tree: Tree, folder: str) -> str | None:
    return next((p for name in _SETTINGS if (p := join(folder, name)) in tree.files), None)


def _projects(tree: Tree, top: str) -> dict[str, str]:
    """Return the folder of each project that a build includes, by its name, such as `:core:ui`."""
    included = _included(tree.text(_settings(tree, top) or ""))
    return {name: join(top, folder) for name, folder in included.items()}


@lru_cache(maxsize=8)
def _included(settings: str) -> dict[str, str]:
    settings = _without_comments(settings)
    lists = re.findall(_INCLUDE, settings)
    names = [_full_name(name) for listed in lists for name in re.findall(_QUOTED, listed)]
    moved = {_full_name(name): folder for name, folder in re.findall(_MOVED, settings)}
    return {name: moved.get(name, name[1:].replace(":", "/")) for name in names}


def _full_name(name: str) -> str:
    return f":{name.removeprefix(':')}"


def _letters(name: str) -> str:
    return re.sub(r"[-_]", "", name.replace(".", ":").lower())


def _without_comments(script: str) -> str:
    return re.sub(r"(?ms)(?:^|(?<=\s))(?://[^\n]*|/\*.*?\*/)", "", script)
