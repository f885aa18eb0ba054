"""What agents are told to read: maps, skills, and the docs that those name."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from handover.ledger.layout import is_managed
from handover.maps.chain import MAP_NAMES
from handover.maps.tree import Tree, join, name_of, parent

SKILL = "SKILL.md"

_OTHER_MAPS = ("AGENTS.override.md", ".github/copilot-instructions.md")
_FOREIGN = {"node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"}
# A record of the past, or a plan, is right to name what does not exist.
_RECORD = re.compile(
    r"(?i)(?:^|[/_.-])(?:change(?:log|s|set)|history|news|release[-_]?notes|adrs?|decisions?|rfcs?"
    r"|proposals?|plans?|archived?|migrat\w*|upgrad\w*|post-?mortems?|\d{4}-\d\d-\d\d)(?:$|[/_.-])"
)


class Document(NamedTuple):
    path: str
    kind: Literal["map", "skill", "doc", "record"]
    text: str

    @property
    def folder(self) -> str:
        return parent(self.path)


def find_documents(tree: Tree) -> list[Document]:
    """Maps, skills, then the docs that they name. Links to other documents are left out."""
    maps = _own(
        tree, [path for name in (*MAP_NAMES, *_OTHER_MAPS) for path in tree.ending_with(name)]
    )
    skills = _own(tree, tree.ending_with(SKILL))
    for path in maps:
        maps += [
            imported for imported in _own(tree, imports_of(tree, path)) if imported not in maps
        ]
    named = {doc for path in (*maps, *skills) for doc in named_docs(tree, path)}
    docs = _own(tree, [doc for doc in named - {*maps, *skills} if not is_managed(doc)])
    return [
        *(Document(path, "map" if is_map(path) else "doc", tree.text(path)) for path in maps),
        *(Document(path, "skill", tree.text(path)) for path in skills),
        *(Document(p, "record" if _RECORD.search(p) else "doc", tree.text(p)) for p in docs),
    ]


def is_map(path: str) -> bool:
    return name_of(path) in MAP_NAMES or path.endswith(_OTHER_MAPS)


def imports_of(tree: Tree, path: str) -> list[str]:
    """The Markdown files that `@path` lines load together with this one."""
    names = re.findall(r"(?<!\S)@([\w./-]++)", tree.text(path))
    files = (join(parent(path), name.rstrip(".")) for name in names)
    return [file for file in files if file.endswith(".md") and file in tree.files]


def _own(tree: Tree, paths: list[str]) -> list[str]:
    """The files that describe this repository. A link stands for its target."""
    files = [p for p in paths if p in tree.files and _FOREIGN.isdisjoint(p.split("/"))]
    tree.texts(files)
    return sorted({tree.link_target(path) or path for path in files} & tree.files.keys())


def named_docs(tree: Tree, path: str) -> Iterator[str]:
    """The Markdown files that a file names, found by shape: the commit hook cannot parse it."""
    for word in set(re.findall(r"[\w./%-]+", tree.text(path))):
        if (name := unquote(word.rstrip("."))).endswith((".md", ".mdx")):
            places = (join(parent(path), name), join("", name.lstrip("/")))
            yield from [place for place in places if place in tree.files][:1]
