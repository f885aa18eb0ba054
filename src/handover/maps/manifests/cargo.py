"""`Cargo.toml`."""

from collections.abc import Iterator
from shlex import quote
from typing import Any

from handover.maps.manifests.package import Claim, Package, dig, load, workspace_globs
from handover.maps.tree import Tree
from handover.paths import join

MANIFESTS: tuple[str, ...] = ("Cargo.toml",)

_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def members(tree: Tree) -> list[str]:
    return workspace_globs(dig(dict, load(tree, "Cargo.toml"), "workspace"))


def read(tree: Tree, folder: str) -> Package:
    path = join(folder, "Cargo.toml")
    manifest = load(tree, path)
    name = dig(str, manifest, "package", "name")
    targets = [dig(dict, manifest, "lib"), *dig(list, manifest, "bin")]
    entries = [*(dig(str, target, "path") for target in targets), "src/lib.rs", "src/main.rs"]
    place = f" --manifest-path {quote(path)}" if folder else ""
    command = f"cargo test{place}" if name else f"cargo test{place} --workspace"
    return Package(
        "cargo",
        path,
        name,
        dig(str, manifest, "package", "description"),
        list(_requirements(tree, manifest)),
        [Claim(file, path) for entry in entries if (file := join(folder, entry)) in tree.files],
        [Claim(command, path, observed=False)],
    )


def _requirements(tree: Tree, manifest: dict[str, Any]) -> Iterator[str]:
    shared = dig(dict, load(tree, "Cargo.toml"), "workspace", "dependencies")
    for table in (manifest, *dig(dict, manifest, "target").values()):
        for key in _DEPENDENCIES:
            for name, detail in dig(dict, table, key).items():
                # A dependency may be renamed here or by the workspace.
                yield dig(str, detail, "package") or dig(str, shared, name, "package") or name
