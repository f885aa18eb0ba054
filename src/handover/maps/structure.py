"""How the modules' structure has changed since a commit, and whether their maps kept up."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from handover.errors import CannotTellError
from handover.git import changes
from handover.maps.chain import nearest_among
from handover.maps.inventory import Inventory
from handover.maps.owners import PLACES
from handover.maps.tree import Tree
from handover.paths import ROOT, shown
from handover.project import Project

Aspect = Literal["module", "owners", "entry points", "dependencies", "validation"]


class StructuralChange(NamedTuple):
    module: str
    """Its folder, or `.` for the root."""
    kind: Aspect
    added: list[str]
    removed: list[str]
    map: str
    """The nearest map, which should say so."""
    map_changed: bool

    @property
    def text(self) -> str:
        """`the dependencies of web changed (added api)`"""
        if self.kind == "module":
            return f"module {self.module} was {'added' if self.added else 'removed'}"
        sides = (("added", self.added), ("removed", self.removed))
        detail = "; ".join(f"{verb} {', '.join(names)}" for verb, names in sides if names)
        subject = "the root" if self.module == shown(ROOT) else self.module
        return f"the {self.kind} of {subject} changed ({detail})"


def structural_changes(project: Project, base: str) -> list[StructuralChange]:
    """What differs between the commit `base` and the working tree."""
    return list(changes_since(Inventory(Tree.of_worktree(project)), base))


def fork_point(project: Project, base: str) -> str:
    """The commit at which HEAD left a branch that the user named."""
    if found := project.repo.merge_base(project.repo.commit(base), "HEAD"):
        return found
    raise CannotTellError(
        f"HEAD and {base} have no commit in common in this clone",
        hint="Run `git fetch --unshallow`, or check out with `fetch-depth: 0`.",
    )


def changed_paths(project: Project, base: str) -> list[str]:
    """The paths changed since a commit, whether or not the change is committed."""
    committed = [change.path for change in changes.between(project.repo, base, "HEAD")]
    return sorted({*committed, *changes.uncommitted(project.repo)})


def changes_since(now: Inventory, base: str) -> Iterator[StructuralChange]:
    tree = now.tree
    then = Inventory(Tree.of_revision(tree.project, base))
    paths = set(changed_paths(tree.project, base))
    touched = {inventory.holder(path) for inventory in (then, now) for path in paths}
    if not paths.isdisjoint(PLACES):
        touched |= {ROOT, *now.folders}
    for folder in sorted(touched):
        nearest = nearest_among(tree.files.__contains__, folder)
        updated = not paths.isdisjoint({nearest, tree.link_target(nearest)})
        old, new = _aspects(then, folder), _aspects(now, folder)
        kinds: list[Aspect] = list(new) if old and new else ["module"]
        for kind in kinds:
            before, after = old.get(kind, set()), new.get(kind, set())
            if before != after:
                added, removed = sorted(after - before), sorted(before - after)
                yield StructuralChange(shown(folder), kind, added, removed, nearest, updated)


def _aspects(inventory: Inventory, folder: str) -> dict[Aspect, set[str]]:
    if folder != ROOT and folder not in inventory.folders:
        return {}
    module = inventory.module(folder)
    return {
        "module": {folder},
        "owners": {owner.text for owner in module.owners},
        "entry points": {entry.text for entry in module.entry_points},
        "dependencies": {shown(used.text) for used in inventory.dependencies(folder)},
        "validation": {command.text for command in module.commands},
    }
