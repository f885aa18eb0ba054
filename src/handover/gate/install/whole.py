"""`init` and `uninstall`, from plan to outcome."""

import os
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from handover.config.settings import CONFIG_PATH
from handover.gate.install.hooks import plan_hooks, plan_hooks_removal
from handover.gate.install.local_config import plan_settings, plan_settings_removal
from handover.gate.install.outcome import Outcome
from handover.gate.install.plan import Step, apply_all, name_of
from handover.gate.install.tracked import is_present, plan_files, plan_files_removal
from handover.git import settings
from handover.git.changes import uncommitted
from handover.git.index import list_files
from handover.ledger.layout import GLOBAL_LEDGER, PATHSPECS, holds_entries
from handover.project import LOCAL_FOLDER, OUR_FOLDER, Project
from handover.render import listing

_THE_LOOP = [
    "Before a task: handover brief",
    'Before its first commit: handover add --completed "what you did"',
]


def init(
    project: Project,
    more: Sequence[Step] = (),
    advice: Sequence[str] = (),
    *,
    dry_run: bool = False,
) -> Outcome:
    """Add what is missing: everything the first time, the local parts in a fresh clone.

    `more` and `advice` are the agents' steps, and what the user must do about them.
    """
    hooks = plan_hooks(project)
    steps = [*plan_files(project), *hooks.steps, *plan_settings(project.repo), *more]
    notes = [*hooks.notes, *_notes_on_files(project)]
    if hidden := _hidden(project, steps):
        steps = [step for step in steps if step.target(project.root) not in hidden]
        notes.append(f"Left as committed, since the sparse checkout hides it: {listing(hidden)}.")
    if dry_run or not steps:
        return Outcome(project.root, steps, notes, [], dry_run)
    apply_all(steps)
    next_steps = [*_how_to_commit(project, steps, "Set up handover"), *advice, *_THE_LOOP]
    return Outcome(project.root, steps, notes, next_steps, dry_run)


def uninstall(project: Project, more: Sequence[Step] = (), *, dry_run: bool = False) -> Outcome:
    """Take out everything of ours but the entries. `more` are the agents' steps."""
    files, hooks = plan_files_removal(project), plan_hooks_removal(project)
    steps = [*files.steps, *hooks.steps, *plan_settings_removal(project.repo), *more]
    notes = [*files.notes, *hooks.notes]
    if ledgers := _ledgers(project):
        notes.append(f"The ledgers stay: {listing(ledgers)}.")
    if dry_run:
        return Outcome(project.root, steps, notes, [], dry_run)
    apply_all(steps)
    _clear_local(project)
    next_steps = _how_to_commit(project, steps, "Remove handover")
    return Outcome(project.root, steps, notes, next_steps, dry_run)


def _notes_on_files(project: Project) -> list[str]:
    notes = []
    if not is_present(project, CONFIG_PATH) and (ledgers := _ledgers(project)):
        notes.append(
            f"Not rewritten: {listing(ledgers)}. To turn earlier notes into entries, "
            f"try `handover import {shlex.quote(ledgers[0])} --dry-run`."
        )
    notes += [
        f"Git ignores {path}, so your team would not get it. "
        f"Remove the rule that `git check-ignore -v {path}` shows."
        for path in (CONFIG_PATH, GLOBAL_LEDGER)
        if settings.is_ignored(project.repo, path)
    ]
    return notes


def _hidden(project: Project, steps: Sequence[Step]) -> list[str]:
    """The files that look missing to the steps, although they are tracked."""
    created = {step.target(project.root) for step in steps if step.action == "create"}
    files = list_files(project.repo) if created else []
    return [file.path for file in files if file.hidden and file.path in created]


def _ledgers(project: Project) -> list[str]:
    files = list_files(project.repo, PATHSPECS, untracked=True)
    return sorted((f.path for f in files if holds_entries(f.path)), key=lambda p: p.count("/"))


def _how_to_commit(project: Project, steps: Sequence[Step], subject: str) -> list[str]:
    """The command that commits the steps' changes, from the current folder, if git sees any."""
    touched = dict.fromkeys(name_of(path, project.root) for step in steps for path in step.paths)
    changed = set(uncommitted(project.repo))
    short = (OUR_FOLDER if p.startswith(f"{OUR_FOLDER}/") else p for p in touched if p in changed)
    paths = [Path(os.path.relpath(project.root / p)).as_posix() for p in dict.fromkeys(short)]
    command = f'git add {shlex.join(paths)} && git commit -m "{subject}"'
    return [f"Commit this: {command}"] if paths else []


def _clear_local(project: Project) -> None:
    """Delete caches and session markers, unless proposals wait among them. Git ignores them all."""
    local = project.inside(LOCAL_FOLDER)
    if not any(local.glob("proposals/*")):
        shutil.rmtree(local, ignore_errors=True)
        with suppress(OSError):
            (project.root / OUR_FOLDER).rmdir()
