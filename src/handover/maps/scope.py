"""What to validate after a change: the changed modules, then their dependents."""

from collections.abc import Iterable
from typing import NamedTuple

from handover.ledger.layout import work_in
from handover.maps.inventory import ROOT, Inventory, label
from handover.maps.tree import Tree
from handover.project import Project


class Step(NamedTuple):
    module: str
    """Its folder, or `.` for the root."""
    changed: bool
    """False for a dependent."""
    because: list[str]
    """The modules in the scope that it depends on."""
    commands: list[str]
    """To be run at the root. A module with none of its own has the root's."""


def validation_scope(project: Project, paths: Iterable[str]) -> list[Step]:
    """The steps for changed paths. Ledgers and exempt files need none."""
    inventory = Inventory(Tree.of_worktree(project))
    return steps_for(inventory, {inventory.holder(path) for path in work_in(project, paths)})


def steps_for(inventory: Inventory, changed: set[str]) -> list[Step]:
    """The changed modules, then all that depend on them, each group in dependency order."""
    affected = sorted(changed)
    for folder in affected:
        affected += [
            user.text for user in inventory.dependents(folder) if user.text not in affected
        ]
    order = inventory.in_dependency_order(affected)
    return [
        Step(
            label(folder),
            folder in changed,
            [label(used.text) for used in inventory.dependencies(folder) if used.text in affected],
            commands_for(inventory, folder),
        )
        for folder in sorted(order, key=lambda folder: folder not in changed)
    ]


def commands_for(inventory: Inventory, folder: str) -> list[str]:
    """A module's validation commands, else the root's."""
    commands = inventory.module(folder).commands or inventory.module(ROOT).commands
    return [command.text for command in commands]
