"""The gate's rules for plans: some work needs an approved one, and each must be fit to commit."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from handover.findings import Finding
from handover.git.changes import FileMap, ignored_among
from handover.paths import PLANS_FOLDER
from handover.plans.shelf import Shelf, check_plans, own_plans, plan_files, read_plans
from handover.project import Project
from handover.render import listing

if TYPE_CHECKING:
    from handover.gate.rules import ChangeSet

_NEW = (
    'Run `handover plan new "GOAL"` and fill in the file (or give it whole with `--from -`). '
    "A person then reads it, and runs `handover plan approve` in their terminal."
)


def has_approval(shelf: Shelf) -> bool:
    return any(plan.is_approved for plan in shelf.plans)


def check_required(change: "ChangeSet", work: Sequence[str]) -> list[Finding]:
    """Refuse this work of a change, unless the change leaves its branch with an approved plan."""
    project, branch, revision = change.project, change.branch(), change.ends_at()
    if has_approval(shelf := own_plans(project, branch, revision)):
        return []
    finding = missing_plan(project, work, shelf)
    on_disk = own_plans(project, branch).plans if revision else []
    if approved := [plan.path for plan in on_disk if plan.is_approved]:
        # A private ledger's plans are in no commit.
        if ignored_among(project.repo, [f"{PLANS_FOLDER}/plan.md"]):
            return []
        command = f"git add {project.as_arguments(approved[:1])}"
        finding = finding._replace(
            hint=f"The approved text is only on disk. Run `{command}`, and commit it."
        )
    return [finding]


def missing_plan(project: Project, work: Sequence[str], own: Shelf) -> Finding:
    """Say why none of the branch's plans allows some work, and what to run."""
    problem, hint, path = "this branch has none", _NEW, None
    if plan := next((plan for plan in own.plans if not plan.is_done), None):
        state = "was edited after its approval" if plan.seal else "is only a draft"
        problem, path = f"plan {plan.id} {state}", plan.path
        hint = f"A person reads it, and runs `handover plan approve {plan.id}` in their terminal."
    elif own.problems:
        problem, hint = f"one cannot be read: {own.problems[0].message}", own.problems[0].hint
    elif own.plans:
        problem = f"plan {own.plans[0].id} was finished with a text that nobody approved"
    elif others := [plan for plan in read_plans(project).plans if not plan.is_done]:
        hint += (
            f"\nPlan {others[0].id} is the trunk's or another branch's. To go on with it here, "
            f"a person runs `handover plan approve {others[0].id}`."
        )
    message = f"work on {listing(list(work))} needs an approved plan, and {problem}"
    return Finding("plan-required", message, path=path, hint=hint)


def validate_plans(project: Project, given: Sequence[Path] = ()) -> list[Finding]:
    """Check the plans among the given files, or all of them."""
    wanted = {project.relative(str(file)) for file in given}
    files: FileMap = {path: None for path in plan_files(project) if path in wanted or not given}
    return project.config.graded(check_plans(read_plans(project, files)))


def check_files(change: "ChangeSet", rule: str) -> list[Finding]:
    """Apply one rule to the plans that a change wrote."""
    written = set(change.paths)
    files = plan_files(change.project, change.ends_at())
    shelf = read_plans(change.project, {path: files[path] for path in files if path in written})
    return [finding for finding in check_plans(shelf) if finding.rule == rule]
