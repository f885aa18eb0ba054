"""`go.mod` and `go.work`."""

import re
from shlex import quote

from handover.maps.manifests.package import Claim, Package
from handover.maps.tree import Tree
from handover.paths import below, join, name_of, upwards

MANIFESTS: tuple[str, ...] = ("go.mod",)


def members(tree: Tree) -> list[str]:
    return _directives(tree.text("go.work"), "use")


def read(tree: Tree, folder: str) -> Package:
    path = join(folder, "go.mod")
    text = tree.text(path)
    name, requires = module_name(text), _directives(text, "require")
    return Package("go", path, name, "", requires, programs(tree, folder), commands(tree, folder))


def module_name(text: str) -> str:
    """The import path that a `go.mod` declares."""
    return "".join(_directives(text, "module")[:1])


def programs(tree: Tree, folder: str) -> list[Claim]:
    """The `main.go` of a folder, and of each folder in its `cmd/`."""
    places = (folder, *tree.children(join(folder, "cmd")))
    files = (join(place, "main.go") for place in places)
    return [Claim(file, "its name", observed=False) for file in files if file in tree.files]


def commands(tree: Tree, folder: str) -> list[Claim]:
    """How to test the Go code in a folder, which need not be the top of its Go module."""
    top = next((above for above in upwards(folder) if join(above, "go.mod") in tree.files), None)
    if top is None or not any(name_of(path).endswith(".go") for path in tree.under(folder)):
        return []
    go = f"go -C {quote(top)}" if top else "go"
    packages = quote(f"./{below(top, folder)}/...".replace("//", "/"))
    return [Claim(f"{go} test {packages}", join(top, "go.mod"), observed=False)]


def _directives(text: str, verb: str) -> list[str]:
    """The first argument of each `verb x`, and of each line in a `verb ( ... )` block."""
    found, block = [], ""
    for line in text.split("\n"):
        if "// indirect" in line:
            continue
        words = re.findall(r'[()]|[^\s()"]+', line.partition("//")[0])
        if words[1:] == ["("] or words == [")"]:
            block = words[0].strip(")")
        elif len(words := [block, *words] if block else words) > 1 and words[0] == verb:
            found.append(words[1])
    return found
