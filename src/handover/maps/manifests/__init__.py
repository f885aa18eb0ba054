"""What package manifests say. One file per ecosystem, listed in `ECOSYSTEMS`."""

from typing import Protocol

from handover.maps.manifests import cargo, dart, dotnet, go, gradle, maven, npm, python
from handover.maps.manifests.package import Package
from handover.maps.tree import Tree
from handover.paths import join


class Ecosystem(Protocol):
    MANIFESTS: tuple[str, ...]
    """The file names that make a folder a package. One may start with `*`."""

    def members(self, tree: Tree) -> list[str]:
        """The globs of the root's workspace, with `!` before those that it leaves out."""

    def read(self, tree: Tree, folder: str) -> Package | None:
        """The package in a folder that has one of the manifests."""


ECOSYSTEMS: tuple[Ecosystem, ...] = (npm, python, cargo, go, gradle, maven, dotnet, dart)


def has_manifest(tree: Tree, folder: str, ecosystem: Ecosystem) -> bool:
    endings = tuple(name[1:] for name in ecosystem.MANIFESTS if name.startswith("*"))
    if endings:
        return any(path.endswith(endings) for path in tree.children(folder))
    return any(join(folder, name) in tree.files for name in ecosystem.MANIFESTS)


def packages_in(tree: Tree, folder: str) -> list[Package]:
    """The packages whose manifests lie directly in a folder."""
    found = (kind.read(tree, folder) for kind in ECOSYSTEMS if has_manifest(tree, folder, kind))
    return [package for package in found if package]
