"""Plans as the commands, the brief, the report and `why` show them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from handover.ledger import layout
from handover.paths import covers, name_of, overlaps, upwards
from handover.plans.file import Plan, without_stamp
from handover.plans.shelf import Branch, own_plans, read_plans
from handover.project import Project
from handover.render import count, shortened
from handover.text.markdown import code, inline
from handover.views.data import Data

if TYPE_CHECKING:
    from handover.plans.write import Saved

_LONGEST_LINE = 240


def plan_data(plan: Plan) -> Data:
    steps = plan.outline.steps
    approval = {key: plan.stamp.get(f"approved_{key}", "") for key in ("by", "at", "in")}
    return {
        "id": plan.id,
        "path": plan.path,
        "goal": plan.outline.goal,
        "status": plan.status,
        "standing": _standing(plan),
        "branch": plan.branch,
        "approved": plan.is_approved,
        "approval": approval if plan.seal else None,
        "steps": [{"text": step.text, "done": step.done, "line": step.line} for step in steps],
    }


def whole_plan(plan: Plan) -> Data:
    decisions = [{"text": item.text, "why": item.why} for item in plan.outline.decisions]
    return plan_data(plan) | {"decisions": decisions, "text": without_stamp(plan.text)}


def saved_data(saved: "Saved") -> Data:
    entry = {"entry": saved.entry.summary()} if saved.entry else {}
    return plan_data(saved.plan) | {"staged": saved.staged, "notes": list(saved.notes)} | entry


def _standing(plan: Plan) -> str:
    """Return the status in words."""
    if plan.is_approved:
        by = plan.stamp.get("approved_by") or "someone"
        where = f" in {agent}'s plan mode" if (agent := plan.stamp.get("approved_in")) else ""
        words = f"approved by {by}{where} on {plan.stamp.get('approved_at', '')[:10]}"
    elif plan.seal:
        words = "changed since it was approved"
    else:
        words = "never approved" if plan.is_done else "a draft, not approved"
    return f"done, {words}" if plan.is_done else words


def in_progress(project: Project) -> list[Data]:
    """Return this branch's unfinished plans, newest first, and the files that cannot be read."""
    own, problems = own_plans(project)
    broken = [{"path": problem.path, "problem": problem.message} for problem in problems]
    return [*(plan_data(plan) for plan in own if not plan.is_done), *broken]


def brief_lines(plans: list[Data], fits: Callable[[str], bool]) -> list[str]:
    """Return the brief's lines on the plans in progress, with as many open steps as fit."""
    lines: list[str] = []
    for plan in plans:
        if "problem" in plan:
            opening, steps = f"Cannot be read: {inline(plan['problem'])}", []
        else:
            steps = [f"[ ] {_clipped(step['text'])}" for step in plan["steps"] if not step["done"]]
            done, total = len(plan["steps"]) - len(steps), count(len(plan["steps"]), "step")
            progress = f"; {done} of {total} done" if plan["steps"] else ""
            goal = _clipped(plan["goal"]) or "No goal yet"
            opening = (
                f"{goal} ({_clipped(plan['standing'])}{progress}). "
                f"Read it, and tick its steps, in {code(plan['path'])}"
            )
        lines += [opening, *steps]
    kept: list[str] = []
    for position, line in enumerate(lines):
        rest = f"And {len(lines) - position} more: `handover plan show`"
        if not fits("\n- ".join([*kept, line, rest])):
            return [*kept, rest] if fits(rest) else []
        kept.append(line)
    return kept


def _clipped(text: str) -> str:
    return inline(shortened(text, _LONGEST_LINE))


def beside_work(
    project: Project, base: str | None, paths: Sequence[str], *, only_written: bool
) -> Data:
    """Return the plans of the work since a commit, and the changed files that none names."""
    branch = Branch.current(project)._replace(landed=[base] if base else [])
    plans = own_plans(project, branch).plans[::-1]
    plans = [plan for plan in plans if plan.path in paths or not only_written]
    named = [path for found in paths_named_by(project, plans, paths) for path in found]
    unplanned = [path for path in layout.work_in(project, paths) if not covers(named, path)]
    return {"plans": list(map(plan_data, plans)), "unplanned": unplanned if plans else []}


def plans_naming(project: Project, names: Sequence[str]) -> list[Plan]:
    """Return the plans, newest first, that name a path by any of the names that it has had."""
    clues = {name_of(above) for name in names for above in upwards(name)[:-1]} or {""}
    plans = [plan for plan in read_plans(project).plans if any(clue in plan.body for clue in clues)]
    return [
        plan
        for plan, named in zip(plans, paths_named_by(project, plans, names), strict=True)
        if any(overlaps(path, name) for path in named for name in names)
    ]


def paths_named_by(project: Project, plans: list[Plan], also: Sequence[str]) -> list[list[str]]:
    """Return the paths that each plan names, among those of the working tree and some others."""
    if not plans:
        return []
    # The start hook imports this module, and needs none of the maps' code.
    from handover.maps.tree import Listing, Tree
    from handover.plans.named import named_paths

    files = Listing({*Tree.of_worktree(project).files, *filter(None, also)})
    return [named_paths(plan.outline.paths, project.root, files) for plan in plans]
