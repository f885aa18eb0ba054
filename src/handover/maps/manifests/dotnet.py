"""The solutions and projects of .NET."""

import re
from shlex import quote

from handover.maps.manifests.package import Claim, Package, load_xml
from handover.maps.tree import Tree
from handover.paths import join, name_of, parent
from handover.render import one_line

MANIFESTS: tuple[str, ...] = ("*.csproj", "*.fsproj", "*.vbproj")

_PROJECT_ENDINGS = tuple(pattern[1:] for pattern in MANIFESTS)
_TEST_FRAMEWORK = r"(?i)Microsoft\.NET\.Test\.Sdk|xunit|MSTest|NUnit|TUnit|IsTestProject>true"


def members(tree: Tree) -> list[str]:
    """Return the projects of the solutions at the root, or one folder down."""
    solutions = [p for glob in ("*.sln", "*.slnx", "*/*.sln", "*/*.slnx") for p in tree.glob(glob)]
    return [
        parent(join(parent(solution), project.replace("\\", "/")))
        for solution in solutions
        for project in re.findall(r'"([^"\n]+\.(?:cs|fs|vb)proj)"', tree.text(solution))
    ]


def read(tree: Tree, folder: str) -> Package:
    path = next(path for path in tree.children(folder) if path.endswith(_PROJECT_ENDINGS))
    project = load_xml(tree, path)
    used = project.iterfind(".//{*}ProjectReference")
    is_tests = re.search(_TEST_FRAMEWORK, tree.text(path)) or re.search(r"Tests?$", _name(path))
    program = join(folder, "Program.cs")
    return Package(
        "dotnet",
        path,
        _name(path),
        one_line(project.findtext(".//{*}Description") or ""),
        [_name(reference.get("Include", "")) for reference in used],
        [Claim(program, "its name", observed=False)] if program in tree.files else [],
        [Claim(f"dotnet {'test' if is_tests else 'build'} {quote(path)}", path, observed=False)],
    )


def _name(project: str) -> str:
    return name_of(project.replace("\\", "/")).rpartition(".")[0]
