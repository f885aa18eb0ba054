"""`pom.xml`."""

from shlex import quote
from xml.etree.ElementTree import Element

from handover.maps.manifests.package import Claim, Package, load_xml
from handover.maps.tree import Tree
from handover.paths import ROOT, join, parent
from handover.render import one_line

MANIFESTS: tuple[str, ...] = ("pom.xml",)


def members(tree: Tree) -> list[str]:
    """Return the root's modules at any depth, without those that only list others."""
    return [folder for folder in _reactor(tree, ROOT)[1:] if not _listed(tree, folder)]


def read(tree: Tree, folder: str) -> Package:
    path = join(folder, "pom.xml")
    pom = load_xml(tree, path)
    used = pom.findall("{*}dependencies/{*}dependency")
    return Package(
        "maven",
        path,
        _text(pom, "artifactId"),
        _text(pom, "description"),
        [_text(dependency, "artifactId") for dependency in used],
        [],
        [Claim(_command(tree, folder), path, observed=False)],
    )


def _command(tree: Tree, folder: str) -> str:
    maven = "./mvnw" if "mvnw" in tree.files else "mvn"
    if not folder:
        return f"{maven} test"
    if folder in _reactor(tree, ROOT):
        return f"{maven} -pl {quote(folder)} -am test"
    return f"{maven} -f {quote(folder)} test"


def _reactor(tree: Tree, top: str) -> list[str]:
    folders = [top]
    for folder in folders:
        folders += [inner for inner in _listed(tree, folder) if inner not in folders]
    return folders


def _listed(tree: Tree, folder: str) -> list[str]:
    """Return the folders that a pom lists as modules, in any profile."""
    modules = load_xml(tree, join(folder, "pom.xml")).iterfind(".//{*}modules/{*}module")
    paths = (join(folder, (module.text or "").strip()) for module in modules)
    return [parent(path) if path.endswith(".xml") else path for path in paths]


def _text(element: Element, child: str) -> str:
    return one_line(element.findtext(f"{{*}}{child}") or "")
