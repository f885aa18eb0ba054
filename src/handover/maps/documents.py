"""What agents are told to read: maps, skills, and the docs that those name."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from handover.ledger.layout import is_managed
from handover.maps.chain import MAP_NAMES
from handover.maps.tree import Tree
from handover.paths import ROOT, join, name_of, parent

SKILL = "SKILL.md"

Kind = Literal["map", "import", "skill", "doc"]

_MARKDOWN = (".md", ".mdx")
_OTHER_MAPS = ("AGENTS.override.md", ".github/copilot-instructions.md")
_FOREIGN = {"node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"}
# A record of the past, or a plan, is right to name what does not exist.
_RECORD = re.compile(
    r"(?i)(?:^|[/_.-])(?:change(?:log|s|set)|history|news|release[-_]?notes|adrs?|decisions?|rfcs?"
    r"|proposals?|plans?|archived?|migrating|migration-\w+|upgrad\w*|post-?mortems?|\d{4}-\d\d-\d\d)(?:$|[/_.-])"
)


class Document(NamedTuple):
    path: str
    kind: Kind
    text: str

    @property
    def folder(self) -> str:
        return parent(self.path)

    @property
    def home(self) -> str:
        """The folder that it is about: a map in `.claude/` describes the one above."""
        return f"/{self.folder}".partition("/.")[0].lstrip("/")

    def line(self, number: int) -> str:
        return self.text.split("\n")[number - 1].strip()


def find_documents(tree: Tree, also: Sequence[str] = ()) -> list[Document]:
    """Maps, skills, then the docs that they name or that `also` holds. A link is its target."""
    maps = _own(
        tree, [path for name in (*MAP_NAMES, *_OTHER_MAPS) for path in tree.ending_with(name)]
    )
    skills = _own(tree, tree.ending_with(SKILL))
    loaded = with_imports(tree, maps)
    named = {doc for path in (*loaded, *skills) for doc in named_docs(tree, path)}
    named |= {path for place in also for path in tree.under(place) if path.endswith(_MARKDOWN)}
    current = [doc for doc in named if not is_managed(doc) and not _RECORD.search(doc)]
    docs = _own(tree, [*current, *also])
    kinds: dict[str, Kind] = {path: "map" if path in maps else "import" for path in loaded}
    kinds |= {path: "skill" for path in skills if path not in kinds}
    kinds |= {path: "doc" for path in docs if path not in kinds}
    return [Document(path, kind, tree.text(path)) for path, kind in kinds.items()]


def is_current_doc(path: str) -> bool:
    """Whether a file is a doc about this repository as it is: no map, skill, record or plan."""
    if not path.endswith((*_MARKDOWN, ".rst", ".adoc")) or name_of(path) in (*MAP_NAMES, SKILL):
        return False
    return not (path.startswith(".") or _RECORD.search(path) or is_foreign(path))


def is_foreign(path: str) -> bool:
    """Whether a file is vendored, or is a test's data."""
    return not _FOREIGN.isdisjoint(path.split("/"))


def with_imports(tree: Tree, maps: list[str]) -> list[str]:
    """Maps, and all that a session loads along with them."""
    loaded = list(maps)
    for path in loaded:
        loaded += [file for file in _own(tree, imports_of(tree, path)) if file not in loaded]
    return loaded


def imports_of(tree: Tree, path: str) -> list[str]:
    """The Markdown files that `@path` lines load together with this one."""
    names = re.findall(r"(?<!\S)@([\w./-]++)", tree.text(path))
    files = (join(parent(path), name.rstrip(".")) for name in names)
    return [file for file in files if file.endswith(".md") and file in tree.files]


def _own(tree: Tree, paths: list[str]) -> list[str]:
    """The files that describe this repository. A link stands for its target."""
    files = [p for p in paths if p in tree.files and not is_foreign(p)]
    tree.texts(files)
    return sorted({tree.link_target(path) or path for path in files} & tree.files.keys())


def named_docs(tree: Tree, path: str) -> Iterator[str]:
    """The Markdown files that a file names, found by shape: the commit hook cannot parse it."""
    for word in set(re.findall(r"[\w./%-]+", tree.text(path))):
        if (name := unquote(word.rstrip("."))).endswith(_MARKDOWN):
            places = (join(parent(path), name), join(ROOT, name.lstrip("/")))
            yield from [place for place in places if place in tree.files][:1]
