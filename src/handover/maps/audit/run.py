"""The whole audit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handover.errors import HandoverError
from handover.findings import Finding
from handover.maps.audit.history import History, Locator, is_inside
from handover.maps.audit.hygiene import (
    hygiene,
    superseded_decisions,
    unmapped_modules,
    unrecorded_changes,
)
from handover.maps.audit.names import dead_names
from handover.maps.audit.references import (
    Fix,
    IgnoreComments,
    apply_fixes,
    broken_references,
    once_each,
)
from handover.maps.chain import MAP_NAMES
from handover.maps.documents import Document, find_documents
from handover.maps.inventory import Inventory
from handover.maps.structure import fork_point
from handover.maps.tree import MAX_BYTES, Tree
from handover.output import working
from handover.paths import ROOT, join
from handover.project import Project

_SHALLOW = Finding(
    "map-history",
    "this clone is shallow, so a missing path could not be checked against history: one that was "
    "removed earlier passes for an example, and is at most a warning",
    hint="Run `git fetch --unshallow`, or check out with `fetch-depth: 0`.",
)


class Audit(NamedTuple):
    findings: list[Finding]
    """Errors first, then by file and line."""
    documents: list[str]


@working("Checking the maps")
def audit(project: Project, base: str | None = None, also: Sequence[str] = ()) -> Audit:
    """Check the working tree's maps. With a base, also what changed since the fork from it."""
    since = None if base is None else fork_point(project, base)
    tree = Tree.of_worktree(project)
    documents = _documents(tree, also)
    history, inventory = History(tree), Inventory(tree)
    locator = Locator(history)
    findings = [
        *once_each(dead for document in documents for dead in broken_references(document, locator)),
        *dead_names(history, documents),
        *_unread(tree, documents),
        *unmapped_modules(inventory, documents),
        *(unrecorded_changes(inventory, since) if since else ()),
        *superseded_decisions(tree, documents),
        *(finding for document in documents for finding in hygiene(tree, document)),
    ]
    if documents and project.repo.is_shallow:
        findings.append(_SHALLOW)
    comments = {path: IgnoreComments(tree.text(path or "")) for path in {f.path for f in findings}}
    kept = project.config.graded(f for f in findings if not comments[f.path].silences(f))
    kept.sort(key=lambda f: (f.level != "error", f.path or "", f.line or 0))
    return Audit(kept, [document.path for document in documents])


def fix_moved_paths(project: Project, also: Sequence[str] = ()) -> list[Fix]:
    """Rewrite the references whose target moved to one known place."""
    tree = Tree.of_worktree(project)
    locator = Locator(History(tree))
    found = {d.path: broken_references(d, locator) for d in _documents(tree, also)}
    return [fix for path, dead in found.items() for fix in apply_fixes(project, path, dead)]


def _documents(tree: Tree, also: Sequence[str]) -> list[Document]:
    places = {typed: join(ROOT, tree.project.relative(typed)) for typed in also}
    for typed, place in places.items():
        if place not in tree:
            raise HandoverError(
                f"{typed}: no such file or folder, or git ignores it",
                hint="Give a Markdown file, or a folder of them.",
            )
    return find_documents(tree, list(places.values()))


def _unread(tree: Tree, documents: list[Document]) -> Iterator[Finding]:
    """Maps that are links to nothing, and documents that are too large to read."""
    for path in (path for name in MAP_NAMES for path in tree.ending_with(name)):
        if (target := tree.link_target(path)) and is_inside(target) and target not in tree:
            yield Finding(
                "map-reference", f"this is a link to `{target}`, which is gone", path=path
            )
    for document in documents:
        file = tree.project.root / document.path
        if not document.text and file.is_file() and file.stat().st_size > MAX_BYTES:
            message = f"larger than {MAX_BYTES:,} bytes, so it was not checked"
            yield Finding("map-size", message, path=document.path)
