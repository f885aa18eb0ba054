"""A plan's open steps as jobs for specialists: one a module, in the order of their dependencies."""

import re
import shlex

from handover.maps.inventory import Inventory
from handover.maps.tree import Tree
from handover.paths import is_within, name_of, shown
from handover.plans.file import Plan
from handover.plans.named import named_paths
from handover.plans.outline import Step, paths_in
from handover.project import Project
from handover.views.data import Data


def jobs_of(project: Project, plan: Plan) -> Data:
    """Return the `jobs`, of which those of one `stage` can run side by side, and `other_steps`."""
    inventory = Inventory(Tree.of_worktree(project))
    steps: dict[str, list[str]] = {}
    others = []
    for step in (step for step in plan.outline.steps if not step.done):
        folders = _modules_of(inventory, step)
        for folder in folders:
            steps.setdefault(folder, []).append(step.text)
        if not folders:
            others.append(step.text)
    used = {folder: inventory.reached_from([folder]) for folder in steps}
    jobs: dict[str, Data] = {}
    for folder in inventory.in_dependency_order(set(steps).union(*used.values())):
        if folder not in steps:
            continue
        # Of modules that use each other, the later waits for the earlier.
        after = [other for other in jobs if other in used[folder] or folder in used[other]]
        task = f"Your part of plan {plan.path}: {'; '.join(steps[folder])}"
        jobs[folder] = {
            "module": shown(folder),
            "stage": 1 + max((jobs[other]["stage"] for other in after), default=0),
            "after": list(map(shown, after)),
            "steps": steps[folder],
            "command": shlex.join(["handover", "map", "packet", shown(folder), "--task", task]),
        }
    return {"jobs": sorted(jobs.values(), key=lambda job: job["stage"]), "other_steps": others}


def _modules_of(inventory: Inventory, step: Step) -> list[str]:
    """Return the modules that hold the paths of a step, or else those that it calls by name."""
    text, tree = f"{step.text} {step.details}", inventory.tree
    folders = []
    for path in named_paths(paths_in(text), tree.project.root, tree):
        inner = [folder for folder in inventory.folders if is_within(folder, path)]
        folders += inner or [inventory.holder(path)]
    if not folders:
        words = set(re.findall(r"[\w@/-]+", text.lower()))
        names = {f: {name_of(f).lower(), inventory.name(f).lower()} for f in inventory.folders}
        folders = [folder for folder in names if names[folder] & words]
    return list(dict.fromkeys(folders))
