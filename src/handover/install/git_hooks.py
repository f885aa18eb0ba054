"""Where git looks for this clone's hooks, and which scripts and managers must run the gate."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from handover.git import settings
from handover.git.changes import EXECUTABLE_MODE, list_files, staged_mode
from handover.install import managers
from handover.install.commands import Reach
from handover.install.managers import HOOKS, LEFTHOOK, MANAGERS, PRE_COMMIT
from handover.install.plan import Edit, Plan, Step, edit, read_text, shown_path
from handover.install.scripts import Script, plan_script, plan_script_removal
from handover.project import Project
from handover.text.marked import has_block

_USERS_FILE = "handover-repositories"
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

    def script_of(self, hook: str) -> Script:
        """Return the script that should hold our block, so that git gets to it."""
        if self.husky and self.husky_is_active:
            return self.husky_script(self.husky, hook)
        # pre-commit runs `.legacy` first, and gives it every pushed ref. Its own hooks see one.
        behind_pre_commit = PRE_COMMIT.generated(self.folder / hook)
        name = f"{hook}.legacy" if behind_pre_commit else hook
        return Script(self.folder / name, hook, self.reach)

    def husky_script(self, husky: Path, hook: str) -> Script:
        return Script(husky / hook, hook, Reach.TEAM, sourced=husky != self.folder)


def files_in(folder: Path) -> list[Path]:
    """List what a hooks folder holds, also in a folder such as `commit-msg.d`."""
    return sorted(path for path in [*folder.glob("*"), *folder.glob("*/*")] if path.is_file())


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
    scripts = [hooks.husky_script(hooks.husky, hook) for hook in HOOKS] if hooks.husky else []
    if hooks.are_disabled:
        plan.notes.append(f"Git runs no hooks here, because core.hooksPath is {hooks.folder}.")
    elif not hooks.husky_is_active:
        config = LEFTHOOK.config_in(project.root)
        in_lefthook = config is not None and managers.with_our_hooks(LEFTHOOK, config) is not None
        for hook in HOOKS:
            if not (in_lefthook and LEFTHOOK.generated(hooks.folder / hook)):
                scripts.append(hooks.script_of(hook))
    for script in scripts:
        steps, notes = plan_script(script, project.root)
        plan.steps.extend(steps)
        plan.notes.extend(notes)
    if hooks.reach is Reach.MACHINE and not hooks.are_disabled:
        plan.steps.extend(_plan_users(hooks, [*_other_users(hooks), str(hooks.git_folder)]))
    return plan


def plan_hooks_removal(project: Project) -> Plan:
    hooks = find_hooks(project)
    plan = Plan([], [])
    for manager in MANAGERS:
        if config := manager.config_in(project.root):
            change = partial(managers.without_our_hooks, suffix=config.suffix)
            plan.steps.extend(edit(config, change, f"the hooks, for {manager.name}"))
    folders = {hooks.git_folder / "hooks", hooks.folder, hooks.husky or hooks.folder}
    if hooks.reach is Reach.MACHINE:
        others = _other_users(hooks)
        plan.steps.extend(_plan_users(hooks, others))
        if others:
            folders.remove(hooks.folder)
            plan.notes.append(f"Other repositories use the hooks in {hooks.folder}, so they stay.")
    # Another tool may have renamed our script, or moved it into a folder of scripts that it runs.
    for path in sorted({path for folder in folders for path in files_in(folder.resolve())}):
        reach = Reach.CLONE if path.is_relative_to(hooks.git_folder) else Reach.TEAM
        for hook in HOOKS:
            plan.steps.extend(plan_script_removal(Script(path, hook, reach)))
    return plan


def shared_scripts(project: Project, steps: Iterable[Step] = ()) -> list[str]:
    """Return the working tree's hook scripts that hold our block, or will after these steps."""
    root = project.root
    listed = list_files(project.repo, [f":(glob)**/{hook}" for hook in HOOKS], untracked=True)
    files = [root / file.path for file in listed if has_block(read_text(root / file.path))]
    files += [path for step in steps for path in step.paths if path.name in HOOKS]
    inside = {shown_path(file, root) for file in files if file.is_relative_to(root)}
    return sorted(path for path in inside if not path.startswith(".git/"))


def lacking_executable_bit(project: Project) -> list[str]:
    """Return our scripts that other clones will not run, as this disk has no such bit to commit."""
    if settings.local_value(project.repo, "core.fileMode") != "false":
        return []
    hooks = find_hooks(project)
    run_by_git = {shown_path(hooks.folder / hook, project.root) for hook in HOOKS}
    scripts = (path for path in shared_scripts(project) if path in run_by_git)
    return [path for path in scripts if staged_mode(project.repo, path) != EXECUTABLE_MODE]


def _plan_registration(project: Project) -> Plan:
    plan = Plan([], [])
    for manager in MANAGERS:
        if config := manager.config_in(project.root):
            name = shown_path(config, project.root)
            old, new = read_text(project.inside(name)), managers.with_our_hooks(manager, config)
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
    listed = (read_text(hooks.folder / _USERS_FILE) or "").splitlines()
    return [user for user in listed if user != str(hooks.git_folder) and Path(user).is_dir()]


def _plan_users(hooks: Hooks, users: list[str]) -> list[Edit]:
    text = "".join(f"{user}\n" for user in sorted(users)) or None
    return edit(hooks.folder / _USERS_FILE, lambda _: text, "the repositories that share the hooks")
