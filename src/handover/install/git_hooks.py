"""Getting git to run the gate, beside whatever hooks the user or a hook manager has."""

import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import settings
from handover.install import managers
from handover.install.commands import Reach, hook_block
from handover.install.managers import HOOKS, LEFTHOOK, MANAGERS, PRE_COMMIT
from handover.install.plan import Edit, Move, Plan, ScriptEdit, Step, edit, read_text, shown_path
from handover.project import Project
from handover.text.marked import has_block, with_block, without_block

_EARLIER = "before-handover"

_HEADER = "#!/bin/sh\n# Created by `handover init`.\n"
_SHELL = re.compile(r"#! *(?:\S*/)?(?:env +(?:-\S+ +)*)?(?:a|ba|da|k|z)?sh\s")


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
            plan.steps.extend(_plan_script(hooks.husky / hook, hook, Reach.TEAM, sourced=sourced))
    if hooks.are_disabled:
        plan.notes.append(f"Git runs no hooks here, because core.hooksPath is {hooks.folder}.")
    elif not hooks.husky_is_active:
        config = LEFTHOOK.config_in(project.root)
        in_lefthook = config is not None and managers.with_our_hooks(LEFTHOOK, config) is not None
        for hook in HOOKS:
            if not (in_lefthook and LEFTHOOK.generated(hooks.folder / hook)):
                plan.steps.extend(_plan_script(hooks.script_of(hook), hook, hooks.reach))
        if hooks.reach is Reach.MACHINE:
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
    for folder in sorted({folder.resolve() for folder in folders}):
        for hook in HOOKS:
            # Installed after us, pre-commit renames our script to `.legacy`, lefthook to `.old`.
            for suffix in ("", ".legacy", ".old"):
                plan.steps.extend(_plan_script_removal(folder / f"{hook}{suffix}", hook))
    return plan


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


def _plan_script(path: Path, hook: str, reach: Reach, *, sourced: bool = False) -> list[Step]:
    """Make the script at `path` run our hook first. A manager hands a `sourced` one to `sh`."""
    purpose = f"the {hook} hook"
    text = None if path.is_symlink() else read_text(path)
    if text is not None and has_block(text):
        body = _body(hook, reach, _called_by(path, hook))
        change = partial(with_block, body=body)
        if sourced or os.access(path, os.X_OK):
            return [*edit(path, change, purpose)]
        return [ScriptEdit(path, text, change(text), purpose)]
    if text is not None and _is_shell(text) and (sourced or os.access(path, os.X_OK)):
        # Staying in place keeps the script's name and folder, which it may depend on.
        return [Edit(path, text, with_block(text, _body(hook, reach), at=_top(text)), purpose)]
    if not os.path.lexists(path):
        return [_new_script(path, _body(hook, reach), purpose)]
    # Links often lead to one dispatcher that goes by the name it was called by, so they keep it.
    for_file, for_link = _places_aside(path, hook)
    earlier = for_link if path.is_symlink() else for_file
    if taken := _earlier_of(path, hook):
        raise HandoverError(
            f"{path} has replaced handover's hook, and {taken} holds the hook from before that",
            hint="Delete the one that you no longer need, then run this again.",
        )
    return [
        Move(path, earlier, f"your {hook} hook, which still runs"),
        _new_script(path, _body(hook, reach, earlier.relative_to(path.parent)), purpose),
    ]


def _plan_script_removal(path: Path, hook: str) -> list[Step]:
    """Take our block out of a script, and bring back the one that we moved aside."""
    purpose = f"the {hook} hook"
    if path.is_symlink() or not has_block(read_text(path)):
        return []
    [change] = edit(path, without_block, purpose)
    earlier = _called_by(path, hook)
    if change.new is not None and change.new.splitlines() != _HEADER.splitlines():
        # Someone has added lines to our script, so it stays and must still call the earlier one.
        new = change.new + _call(earlier) if earlier else change.new
        return [Edit(path, change.old, new, purpose)]
    steps: list[Step] = [ScriptEdit(path, change.old, None, purpose)]
    if earlier:
        steps.append(Move(path.parent / earlier, path, f"your {hook} hook"))
    return steps


def _new_script(path: Path, body: str, purpose: str) -> Edit:
    return ScriptEdit(path, None, with_block(_HEADER, body), purpose)


def _body(hook: str, reach: Reach, earlier: Path | None = None) -> str:
    block = hook_block(hook, reach)
    return block + _call(earlier) if earlier else block


def _call(earlier: Path) -> str:
    script = f'"${{0%/*}}/{earlier.as_posix()}"'
    return f'if [ -x {script} ]; then {script} "$@" || exit; fi\n'


def _places_aside(path: Path, hook: str) -> tuple[Path, Path]:
    """Where an earlier file goes, and where an earlier link goes."""
    return path.with_name(f"{hook}.{_EARLIER}"), path.parent / _EARLIER / hook


def _earlier_of(path: Path, hook: str) -> Path | None:
    found = (place for place in _places_aside(path, hook) if os.path.lexists(place))
    return next((place.relative_to(path.parent) for place in found), None)


def _called_by(path: Path, hook: str) -> Path | None:
    """The earlier hook, if this script is the one that took its place."""
    earlier = _earlier_of(path, hook)
    return earlier if earlier and earlier.as_posix() in (read_text(path) or "") else None


def _is_shell(text: str) -> bool:
    # Some scripts in other languages start as `sh`, only to hand themselves to their interpreter.
    hands_on = any("exec" in line and "$0" in line for line in text.split("\n")[:5])
    return not hands_on and (_is_plain(text) or _SHELL.match(text) is not None)


def _is_plain(text: str) -> bool:
    """Text that names no interpreter, which git and husky give to `sh`."""
    return not text.startswith("#!") and "\0" not in text


def _top(text: str) -> int:
    """How many lines must stay above our block."""
    lines = text.split("\n")
    # Husky before version 9 starts the script afresh from the line that loads it.
    loads_husky = (n for n, line in enumerate(lines[:5], 1) if "_/husky.sh" in line)
    return next(loads_husky, int(text.startswith("#!")))
