"""The tool hook's part in plans: it saves what plan mode approved, and denies an unplanned edit.

This is loaded only for a plan mode's tool, or where the project may keep plans.
"""

from contextlib import suppress
from pathlib import Path

from handover.agents.base import ProposedPlan
from handover.errors import HandoverError
from handover.files import create_once, encode, read_local, write_atomically
from handover.heard import folder_of
from handover.hooks.call import Answer, Call
from handover.ledger.index.file import stamp_of
from handover.paths import LOCAL_FOLDER, PLANS_FOLDER, REQUIRES_PLANS

_PASS = f"{LOCAL_FOLDER}/plan.pass"


def save(root: Path, call: Call, proposed: ProposedPlan) -> Answer:
    """Save the plan if the project keeps plans, and tell the agent where it is."""
    from handover.project import Project

    project = Project.open(root)
    if project.config.plans is None and not (root / PLANS_FOLDER).is_dir():
        return Answer()
    from handover.plans.write import capture

    try:
        plan = capture(project, proposed.text, call.caller.agent, approved=proposed.approved).plan
    except HandoverError as error:
        return Answer(context=f"handover did not save this plan. {error}")
    approve = f"No person approved it; one does with `handover plan approve {plan.id}`. "
    return Answer(
        context=f"handover saved this plan as `{plan.path}`, to be committed with the work. "
        f"{'' if plan.is_approved else approve}"
        "Tick each step there when it is done, with `[x]` after its bullet, number or `#`. Any "
        "other edit needs a new approval. At the end, run `handover plan done`."
    )


def before_tool(root: Path, call: Call, config: bytes, edited: list[str]) -> Answer:
    """Save the plan that the session began with, or else deny an edit that has no plan."""
    if text := _unsaved_opening_plan(root, call):
        return save(root, call, ProposedPlan(text, approved=True))
    is_required = edited and REQUIRES_PLANS.encode() in config
    return Answer(block=_denial(root, call, config, edited) if is_required else "")


def _unsaved_opening_plan(root: Path, call: Call) -> str:
    looked = root / folder_of(call.caller) / "opening-plan"
    if not call.dialect.opening_plan or looked.exists() or not (root / LOCAL_FOLDER).is_dir():
        return ""
    text = call.dialect.opening_plan(call.payload)
    return text if text is not None and create_once(looked) else ""


def _denial(root: Path, call: Call, config: bytes, paths: list[str]) -> str:
    """Return why these files may not be edited yet, or "" if they may."""
    # Asking git which plans are this branch's takes longer than the rest of the hook.
    circumstances = _circumstances(root, call, config)
    if read_local(root / _PASS) == circumstances or _are_free(root, config, paths):
        return ""
    from handover.git import changes, history
    from handover.ledger.layout import work_needing_plan
    from handover.project import Project

    project = Project.open(root)
    if project.config.rules.get("plan-required", "error") != "error":
        return ""
    work = work_needing_plan(project, paths)
    # Settling a conflict is no new work, and only the commit can show whether that is all.
    if not work or history.operation_in_progress(project.repo):
        return ""
    from handover.gate.plans import has_approval, missing_plan
    from handover.hooks.messages import if_not_on_path
    from handover.plans.shelf import own_plans
    from handover.render import printable

    if has_approval(own := own_plans(project)):
        with suppress(OSError, HandoverError):
            write_atomically(root / _PASS, circumstances, scratch=project.local(), sync=False)
        return ""
    ignored = changes.ignored_among(project.repo, work)
    if not (work := [path for path in work if path not in ignored]):
        return ""
    finding = missing_plan(project, work, own)
    lines = [f"handover: {finding.message}.", finding.hint]
    if call.dialect.proposed_plan:
        lines.append("A plan that the user approves in plan mode counts as well.")
    lines += ["Do not make the change in another way: ask the user, and wait.", if_not_on_path()]
    return printable("\n".join(lines))


def _are_free(root: Path, config: bytes, paths: list[str]) -> bool:
    """Whether it can be seen without git that the config requires no plan for these paths."""
    from handover.config_cache import cached_config

    known = cached_config(root, config)
    return bool(known and not (known.plans and any(map(known.plans.match, paths))))


def _circumstances(root: Path, call: Call, config: bytes) -> bytes:
    """Return what changes with the session, the config, the branch, a commit, a fetch or a plan."""
    git = root / ".git"
    if git.is_file():
        git = root / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    files = [git / "HEAD", git / "logs/HEAD", git / "FETCH_HEAD", root / PLANS_FOLDER]
    with suppress(OSError):
        files += sorted((root / PLANS_FOLDER).iterdir())
    stamps = (f"{file.name} {stamp_of(str(file))}" for file in files)
    return encode("\n".join([call.caller.session, *stamps])) + config
