"""Where git's hooks are in this clone, and how ours get in among them."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from handover.gate.install import managers
from handover.gate.install.managers import HOOKS, LEFTHOOK, MANAGERS, PRE_COMMIT
from handover.gate.install.plan import Edit, Plan, edit, name_of, read_text
from handover.gate.install.scripts import Reach, plan_script, plan_script_removal
from handover.git import settings
from handover.project import Project

USERS_FILE = "handover-repositories"
"""In a hooks folder that several repositories share, the list of those that use our hooks."""


class Hooks(NamedTuple):
    folder: Path
    """Where git looks."""
    reach: Reach
    git_folder: Path
    husky: Path | None
    """Where the repository keeps its scripts for husky, whether or not husky is active."""

    @property
    def husky_is_active(self) -> bool:
        return self.husky is not None and self.husky in (self.folder, self.folder.parent)

    @property
    def are_disabled(self) -> bool:
        """As by `core.hooksPath=/dev/null`."""
        return self.folder.exists() and not self.folder.is_dir()

    def script_of(self, hook: str) -> Path:
        """The script that should hold our block, so that git gets to it."""
        if self.husky and self.husky_is_active:
            return self.husky / hook
        # pre-commit runs `.legacy` first, and gives it every pushed ref. Its own hooks see one.
        behind_pre_commit = PRE_COMMIT.generated(self.folder / hook)
        return self.folder / (f"{hook}.legacy" if behind_pre_commit else hook)


def find_hooks(project: Project) -> Hooks:
    folder = settings.hooks_folder(project.repo)
    git_folder = settings.common_folder(project.repo)
    if folder.is_relative_to(git_folder):
        reach = Reach.CLONE
    elif any(map(folder.is_relative_to, settings.worktrees(project.repo))):
        reach = Reach.TEAM
    else:
        reach = Reach.MACHINE
    # Husky 9 points git at a generated `_` beside the scripts, earlier ones at the scripts.
    if reach is Reach.TEAM and folder.name == "_":
        return Hooks(folder, reach, git_folder, folder.parent)
    husky = project.root / ".husky"
    return Hooks(folder, reach, git_folder, project.inside(husky.name) if husky.is_dir() else None)


def plan_hooks(project: Project) -> Plan:
    """Register with each manager that the repository uses, and see that git runs us today."""
    hooks = find_hooks(project)
    plan = _plan_registration(project)
    if hooks.husky:
        sourced = hooks.husky != hooks.folder
        for hook in HOOKS:
            plan.steps.extend(plan_script(hooks.husky / hook, hook, Reach.TEAM, sourced=sourced))
    if hooks.are_disabled:
        plan.notes.append(f"Git runs no hooks here, because core.hooksPath is {hooks.folder}.")
    elif not hooks.husky_is_active:
        config = LEFTHOOK.config_in(project.root)
        in_lefthook = config is not None and managers.registered(LEFTHOOK, config) is not None
        for hook in HOOKS:
            if not (in_lefthook and LEFTHOOK.generated(hooks.folder / hook)):
                plan.steps.extend(plan_script(hooks.script_of(hook), hook, hooks.reach))
        if hooks.reach is Reach.MACHINE:
            plan.steps.extend(_plan_users(hooks, [*_other_users(hooks), str(hooks.git_folder)]))
    return plan


def plan_hooks_removal(project: Project) -> Plan:
    hooks = find_hooks(project)
    plan = Plan([], [])
    for manager in MANAGERS:
        if config := manager.config_in(project.root):
            change = partial(managers.unregistered, suffix=config.suffix)
            plan.steps.extend(edit(config, change, f"the hooks, for {manager.name}"))
    folders = {hooks.git_folder / "hooks", hooks.folder, hooks.husky or hooks.folder}
    if hooks.reach is Reach.MACHINE:
        others = _other_users(hooks)
        plan.steps.extend(_plan_users(hooks, others))
        if others:
            folders.remove(hooks.folder)
            plan.notes.append(f"Other repositories use the hooks in {hooks.folder}, so they stay.")
    for folder in sorted({folder.resolve() for folder in folders}):
        for hook in HOOKS:
            # Installed after us, pre-commit renames our script to `.legacy`, lefthook to `.old`.
            for suffix in ("", ".legacy", ".old"):
                plan.steps.extend(plan_script_removal(folder / f"{hook}{suffix}", hook))
    return plan


def _plan_registration(project: Project) -> Plan:
    plan = Plan([], [])
    for manager in MANAGERS:
        if config := manager.config_in(project.root):
            name = name_of(config, project.root)
            old, new = read_text(project.inside(name)), managers.registered(manager, config)
            if new is None:
                plan.notes.append(
                    f"{name} is written in a way that handover cannot add to. The hooks work in "
                    f"this clone; to share them, have {manager.name} run "
                    "`handover hook commit-msg FILE` and `handover hook pre-push REMOTE URL`."
                )
            elif new != old:
                plan.steps.append(Edit(config, old, new, f"the hooks, for {manager.name}"))
    return plan


def _other_users(hooks: Hooks) -> list[str]:
    listed = (read_text(hooks.folder / USERS_FILE) or "").splitlines()
    return [user for user in listed if user != str(hooks.git_folder) and Path(user).is_dir()]


def _plan_users(hooks: Hooks, users: list[str]) -> list[Edit]:
    text = "".join(f"{user}\n" for user in sorted(users)) or None
    return edit(hooks.folder / USERS_FILE, lambda _: text, "the repositories that share the hooks")
