"""`init` and `uninstall`, and the files and git settings that are ours alone.

The git hooks and the agents' files are shared with the user, and have modules of their own.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from handover.config.schema import FORMAT_VERSION, check_config, translate
from handover.files import apply_all, decode, remove_empty_folders, remove_tree
from handover.gate.rules import LEVELS
from handover.git import settings
from handover.git.changes import between, ignored_among, list_files, uncommitted
from handover.git.repo import literal
from handover.install import agents, ci
from handover.install.commands import DRIVER, DRIVER_COMMAND, DRIVER_KEY, PYTHON_KEY, this_python
from handover.install.git_hooks import (
    lacking_executable_bit,
    plan_hooks,
    plan_hooks_removal,
    shared_scripts,
)
from handover.install.offers import offers
from handover.install.plan import (
    Edit,
    Outcome,
    Plan,
    Rewrite,
    Setting,
    Step,
    edit,
    read_text,
    shown_path,
)
from handover.ledger.layout import (
    ARCHIVE,
    GLOBAL_LEDGER,
    PATHSPECS,
    PENDING,
    holds_entries,
    new_ledger_text,
    work_in,
)
from handover.ledger.private import is_private
from handover.maps.inventory import propose_module_globs
from handover.paths import CONFIG_PATH, LOCAL_FOLDER, OUR_FOLDER, is_within
from handover.project import MODULE_LEDGER, Project
from handover.render import listing, render
from handover.text.marked import with_block, without_block

KEEP_PATH = f"{PENDING}.gitkeep"
_ATTRIBUTES_PATH = ".gitattributes"
_IGNORE_PATH = f"{OUR_FOLDER}/.gitignore"

_IGNORE = "# Session markers, proposals and caches.\n/local/\n"
_ATTRIBUTES = "\n".join(
    f"{pattern} merge={DRIVER}"
    for pattern in (f"/{GLOBAL_LEDGER}", MODULE_LEDGER, f"/{PENDING}*.md", f"/{ARCHIVE}*.md")
)
_PURPOSES = {
    CONFIG_PATH: "the settings",
    GLOBAL_LEDGER: "the global ledger",
    KEEP_PATH: "where entries from branches wait",
    _IGNORE_PATH: "keeps local/ out of git",
    _ATTRIBUTES_PATH: "merges ledgers entry by entry",
    PYTHON_KEY: "the Python that hooks start",
    DRIVER_KEY: "the merge driver",
}
_DAILY_USE = [
    "Before a task: handover brief",
    'Before its first commit: handover add --completed "what you did"',
]

# What the first config looks for.
_MAPS = ("README.md", "AGENTS.md", "CLAUDE.md", "ARCHITECTURE.md", "docs/architecture.md")
_DOCS_FOLDERS = ("docs/", "doc/")
_CONTRACTS = (
    *("routes/", "routers/", "routes.*", "router.*", "*.routes.*", "*.router.*", "urls.py"),
    *("schemas/", "schema.*", "schemas.*", "*.schema.*", "*.proto", "openapi.*"),
    *("dto/", "dtos/", "*.dto.*"),
    *("migrations/", "**/db/migrate/", "**/alembic/versions/"),
)
_NOT_CONTRACTS = ("test/", "tests/", "__tests__/", "*.test.*", "*.spec.*", "*.md")


def init(
    project: Project,
    agent_names: Sequence[str] = (),
    *,
    service: str = "",
    renew: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """Add what is missing: everything the first time, and the local parts in a fresh clone."""
    if (config := project.root / CONFIG_PATH).is_file():
        check_config(config.read_bytes(), LEVELS)
    agent_edits = agents.plan_install(project, agent_names, renew=renew)
    advice = agents.next_steps(project, agent_names, agent_edits)
    hooks = plan_hooks(project)
    values = {PYTHON_KEY: this_python(), DRIVER_KEY: DRIVER_COMMAND}
    check = ci.plan_ci(project, service) if service else Plan([], [])
    files = _plan_files(project, shared_scripts(project, hooks.steps))
    steps = [*files, *hooks.steps, *_plan_settings(project, values), *agent_edits, *check.steps]
    notes = [*hooks.notes, *check.notes, *_notes_on_files(project)]
    if hidden := _hidden_by_sparse_checkout(project, steps):
        steps = [step for step in steps if step.target(project.root) not in hidden]
        notes.append(f"Left as committed, since the sparse checkout hides it: {listing(hidden)}.")
    if dry_run or not steps:
        return Outcome(project.root, steps, notes, [], dry_run)
    apply_all(steps)
    if check.steps:
        advice = [f"{ci.SERVICES[service].title}: {ci.SERVICES[service].enforce}.", *advice]
    next_steps = [*_how_to_commit(project, steps, "Set up handover"), *advice, *_DAILY_USE]
    return Outcome(project.root, steps, notes, next_steps, dry_run, offers(project))


def uninstall(project: Project, *, dry_run: bool = False) -> Outcome:
    """Take out everything of ours but the entries."""
    files, hooks = _plan_files_removal(project), plan_hooks_removal(project)
    check = ci.plan_ci_removal(project)
    steps = [
        *files.steps,
        *hooks.steps,
        *_plan_settings(project, {}),
        *agents.plan_uninstall(project),
        *check.steps,
    ]
    notes = [*files.notes, *hooks.notes, *check.notes]
    if ledgers := _ledgers(project):
        notes.append(f"The ledgers stay: {listing(ledgers)}.")
    if dry_run:
        return Outcome(project.root, steps, notes, [], dry_run)
    apply_all(steps)
    _clear_local(project)
    next_steps = _how_to_commit(project, steps, "Remove handover")
    return Outcome(project.root, steps, notes, next_steps, dry_run)


def is_present(project: Project, path: str) -> bool:
    """Say whether the file is there, or only hidden by a sparse checkout."""
    return os.path.lexists(project.root / path) or any(
        file.hidden for file in list_files(project.repo, literal([path]))
    )


def _plan_files(project: Project, scripts: Sequence[str]) -> list[Edit]:
    """Create those of our files that are missing. One that exists is never rewritten."""
    contents: dict[str, Callable[[], str]] = {
        CONFIG_PATH: lambda: _propose_config(project),
        GLOBAL_LEDGER: lambda: new_ledger_text(GLOBAL_LEDGER),
        KEEP_PATH: lambda: "",
        _IGNORE_PATH: lambda: _IGNORE,
    }
    private = is_private(project)
    if private and not ignored_among(project.repo, [GLOBAL_LEDGER]):
        # One `git add -A` would track it, and so make the ledger a shared one.
        del contents[GLOBAL_LEDGER]
    edits = []
    for path, content in contents.items():
        if not is_present(project, path):
            # A tracked file that was deleted by mistake must come back with what it held.
            staged = project.repo.file_at("", path)
            text = content() if staged is None else decode(staged)
            edits.append(Edit(project.inside(path), None, text, _PURPOSES[path]))
    if private:
        # Git never merges an ignored file.
        return edits
    # Under `core.autocrlf` a script would be checked out with line endings that `sh` cannot run.
    patterns = (re.sub(r"[\s\[\\]", "?", f"/{script}") for script in scripts)
    block = "\n".join([_ATTRIBUTES, *(f"{pattern} text=auto eol=lf" for pattern in patterns)])
    return edits + _edit_attributes(project, lambda text: with_block(text, block))


def _plan_files_removal(project: Project) -> Plan:
    """Remove those of our files that hold nothing of the user's. Entries always stay."""
    plan = Plan([*_edit_attributes(project, without_block)], [])
    untouched = {_IGNORE_PATH: _IGNORE, CONFIG_PATH: _propose_config(project)}
    if not any((project.root / PENDING).glob("*.md")):
        untouched[KEEP_PATH] = ""
    for path, ours in untouched.items():
        text = read_text(project.inside(path))
        if text is not None and text.splitlines() == ours.splitlines():
            plan.steps.append(Edit(project.root / path, text, None, _PURPOSES[path]))
        elif text is not None:
            plan.notes.append(f"Kept {path}, which differs from what `init` would write.")
    return plan


def _edit_attributes(project: Project, rewrite: Rewrite) -> list[Edit]:
    return edit(project.inside(_ATTRIBUTES_PATH), rewrite, _PURPOSES[_ATTRIBUTES_PATH])


def _plan_settings(project: Project, values: dict[str, str]) -> list[Setting]:
    """Give our keys of the git config these values, and unset those that have none."""
    steps = []
    for key in (PYTHON_KEY, DRIVER_KEY):
        old, new = settings.local_value(project.repo, key), values.get(key)
        if old != new:
            steps.append(Setting(project.repo, key, old, new, _PURPOSES[key]))
    return steps


def _propose_config(project: Project) -> str:
    """Return the text of a first config. Nothing in it can refuse a commit that has an entry."""
    repo = project.repo
    committed = [change.path for change in between(repo, None, repo.head)] if repo.head else []
    docs = next(
        (folder for folder in _DOCS_FOLDERS if any(is_within(path, folder) for path in committed)),
        "",
    )
    # A map that is uncommitted or deleted could be missing from the first commit after `init`.
    maps = [path for path in _MAPS if path in committed and _has_users_text(project.root / path)]
    return render(
        "config.yaml.j2",
        None,
        version=FORMAT_VERSION,
        trunk=project.trunk.name,
        modules=propose_module_globs(project),
        required_files=maps,
        contracts=_contract_globs(committed) if docs else [],
        docs=docs,
        quoted=lambda value: json.dumps(value, ensure_ascii=False),
    )


def _has_users_text(file: Path) -> bool:
    """Say whether the file exists, and was not made only to hold our block."""
    return file.is_file() and without_block(read_text(file)) is not None


def _contract_globs(paths: Sequence[str]) -> list[str]:
    """Return the usual globs for contracts that match here, with the exceptions that they need."""
    exceptions = [*_NOT_CONTRACTS, *_DOCS_FOLDERS]
    candidates = _matching(_CONTRACTS, paths)
    excepted = set(_matching(exceptions, candidates))
    contracts = [path for path in candidates if path not in excepted]
    if not contracts:
        return []
    globs = [glob for glob in _CONTRACTS if _matching([glob], contracts)]
    return globs + [f"!{glob}" for glob in exceptions if _matching([glob], candidates)]


def _matching(globs: Sequence[str], paths: Sequence[str]) -> list[str]:
    return list(filter(translate(list(globs)).match, paths))


def _notes_on_files(project: Project) -> list[str]:
    notes = []
    if ignored := sorted(ignored_among(project.repo, [CONFIG_PATH, GLOBAL_LEDGER])):
        effect = "the ledger stays private" if is_private(project) else "your team would not get it"
        notes.append(
            f"Git ignores {' and '.join(ignored)}, so {effect}. To share it, remove the rules "
            f"that `git check-ignore -v {project.as_arguments(ignored)}` shows."
        )
    return notes


def _hidden_by_sparse_checkout(project: Project, steps: Sequence[Step]) -> list[str]:
    """Return the tracked files that the steps would create, because they look missing."""
    created = {step.target(project.root) for step in steps if step.action == "create"}
    files = list_files(project.repo) if created else []
    return [file.path for file in files if file.hidden and file.path in created]


def _ledgers(project: Project) -> list[str]:
    """Return the files that hold entries, those nearest to the root first."""
    files = list_files(project.repo, PATHSPECS, untracked=True)
    paths = [file.path for file in files if holds_entries(file.path)]
    return sorted(paths, key=lambda path: path.count("/"))


def _how_to_commit(project: Project, steps: Sequence[Step], subject: str) -> list[str]:
    """Give the command that commits the steps' changes from the current folder, if git sees any."""
    changed = set(uncommitted(project.repo))
    touched = [shown_path(path, project.root) for step in steps for path in step.paths]
    names = [
        OUR_FOLDER if is_within(name, OUR_FOLDER) else name for name in touched if name in changed
    ]
    if not names or is_private(project):
        return []
    commands = [f"git add {project.as_arguments(dict.fromkeys(names))}"]
    if scripts := lacking_executable_bit(project):
        commands.append(f"git add --chmod=+x {project.as_arguments(scripts)}")
    skip = (
        ' -m "Handover-Skip: only the set-up"'
        if work_in(project, changed.intersection(touched))
        else ""
    )
    commands.append(f'git commit -m "{subject}"{skip}')
    if os.name == "nt":
        # Windows PowerShell has no `&&`, and cmd no `;`.
        return ["Commit this:", *(f"  {command}" for command in commands)]
    return [f"Commit this: {' && '.join(commands)}"]


def _clear_local(project: Project) -> None:
    """Delete caches and session markers, unless proposals wait among them. Git ignores them all."""
    local = project.root / LOCAL_FOLDER
    if not any(local.glob("proposals/*")):
        remove_tree(local)
        remove_empty_folders(local.parent)
