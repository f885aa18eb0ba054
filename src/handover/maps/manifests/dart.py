"""`pubspec.yaml`, for Dart and Flutter, and the workspaces of pub and Melos."""

from shlex import quote

from handover.maps.manifests.package import Claim, Package, dig, load_yaml, strings
from handover.maps.tree import Tree
from handover.paths import join
from handover.render import one_line

MANIFESTS: tuple[str, ...] = ("pubspec.yaml",)


def members(tree: Tree) -> list[str]:
    if melos := tree.text("melos.yaml"):
        return strings(dig(list, load_yaml(melos), "packages"))
    pubspec = tree.text("pubspec.yaml")
    return strings(dig(list, load_yaml(pubspec), "workspace")) if pubspec else []


def read(tree: Tree, folder: str) -> Package:
    path = join(folder, "pubspec.yaml")
    pubspec = load_yaml(tree.text(path))
    name = dig(str, pubspec, "name")
    requires = [*dig(dict, pubspec, "dependencies"), *dig(dict, pubspec, "dev_dependencies")]
    entries = (join(folder, f"lib/{stem}.dart") for stem in ("main", name))
    tool = "flutter" if "flutter" in requires else "dart"
    has_tests = any(file.endswith("_test.dart") for file in tree.under(join(folder, "test")))
    command = f"{tool} {'test' if has_tests else 'analyze'}"
    if folder:
        command = f"(cd {quote(folder)} && {command})"
    return Package(
        "dart",
        path,
        name,
        one_line(dig(str, pubspec, "description")),
        requires,
        [Claim(file, "its name", observed=False) for file in entries if file in tree.files],
        [Claim(command, path, observed=False)],
    )
