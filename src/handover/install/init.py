"""`init` and `uninstall`, from plan to outcome.

The files that `init` adds for the whole team, apart from hooks.

The config that `init` proposes from what a repository holds.
"""

import json
import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from handover.config.schema import FORMAT_VERSION, translate
from handover.config.settings import CONFIG_PATH
from handover.files import decode
from handover.git import settings
from handover.git.changes import between, list_files, uncommitted
from handover.git.repo import literal
from handover.install.commands import ATTRIBUTES, plan_settings, plan_settings_removal
from handover.install.git_hooks import plan_hooks, plan_hooks_removal
from handover.install.plan import Edit, Outcome, Plan, Step, apply_all, edit, name_of, read_text
from handover.ledger.layout import GLOBAL_LEDGER, PATHSPECS, PENDING, holds_entries, new_ledger_text
from handover.maps.inventory import propose_module_globs
from handover.project import LOCAL_FOLDER, OUR_FOLDER, Project
from handover.render import listing, render
from handover.text.marked import with_block, without_block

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


ATTRIBUTES_PATH = ".gitattributes"
IGNORE_PATH = f"{OUR_FOLDER}/.gitignore"
KEEP_PATH = f"{PENDING}.gitkeep"

_IGNORE = "# Session markers, proposals and caches.\n/local/\n"
_PURPOSES = {
    CONFIG_PATH: "the settings",
    GLOBAL_LEDGER: "the global ledger",
    KEEP_PATH: "where entries from branches wait",
    IGNORE_PATH: "keeps local/ out of git",
    ATTRIBUTES_PATH: "merges ledgers entry by entry",
}


def is_present(project: Project, path: str) -> bool:
    """Whether the file is there, or only hidden by a sparse checkout."""
    return os.path.lexists(project.root / path) or any(
        file.hidden for file in list_files(project.repo, literal([path]))
    )


def plan_files(project: Project) -> list[Edit]:
    """Create those of our files that are missing. One that exists is never rewritten."""
    contents: dict[str, Callable[[], str]] = {
        CONFIG_PATH: lambda: propose_config(project),
        GLOBAL_LEDGER: lambda: new_ledger_text(GLOBAL_LEDGER),
        KEEP_PATH: lambda: "",
        IGNORE_PATH: lambda: _IGNORE,
    }
    edits = []
    for path, content in contents.items():
        if not is_present(project, path):
            # A tracked file that was deleted by mistake must come back with what it held.
            staged = project.repo.file_at("", path)
            text = content() if staged is None else decode(staged)
            edits.append(Edit(project.inside(path), None, text, _PURPOSES[path]))
    return edits + _edit_attributes(project, lambda text: with_block(text, ATTRIBUTES))


def plan_files_removal(project: Project) -> Plan:
    """Remove those of our files that hold nothing of the user's. Entries always stay."""
    plan = Plan([*_edit_attributes(project, without_block)], [])
    untouched = {IGNORE_PATH: _IGNORE, CONFIG_PATH: propose_config(project)}
    if not any((project.root / PENDING).glob("*.md")):
        untouched[KEEP_PATH] = ""
    for path, ours in untouched.items():
        text = read_text(project.inside(path))
        if text is not None and text.splitlines() == ours.splitlines():
            plan.steps.append(Edit(project.root / path, text, None, _PURPOSES[path]))
        elif text is not None:
            plan.notes.append(f"Kept {path}, which differs from what `init` would write.")
    return plan


def _edit_attributes(project: Project, change: Callable[[str | None], str | None]) -> list[Edit]:
    return edit(project.inside(ATTRIBUTES_PATH), change, _PURPOSES[ATTRIBUTES_PATH])


MAPS = ("README.md", "AGENTS.md", "CLAUDE.md", "ARCHITECTURE.md", "docs/architecture.md")
DOCS_FOLDERS = ("docs/", "doc/")
CONTRACTS = (
    *("routes/", "routers/", "routes.*", "router.*", "*.routes.*", "*.router.*", "urls.py"),
    *("schemas/", "schema.*", "schemas.*", "*.schema.*", "*.proto", "openapi.*"),
    *("dto/", "dtos/", "*.dto.*"),
    *("migrations/", "**/db/migrate/", "**/alembic/versions/"),
)
NOT_CONTRACTS = ("test/", "tests/", "__tests__/", "*.test.*", "*.spec.*", "*.md")


def propose_config(project: Project) -> str:
    """The text of a first config. Nothing in it can refuse a commit that has an entry."""
    repo = project.repo
    committed = [change.path for change in between(repo, None, repo.head)] if repo.head else []
    docs = next((d for d in DOCS_FOLDERS if any(p.startswith(d) for p in committed)), "")
    return render(
        "config.yaml.j2",
        None,
        version=FORMAT_VERSION,
        trunk=project.trunk.name,
        modules=propose_module_globs(project),
        # What is not both committed and still there, the first commit after `init` could lack.
        required_files=[p for p in MAPS if p in committed and _is_theirs(project.root / p)],
        contracts=_contract_globs(committed) if docs else [],
        docs=docs,
        quoted=lambda value: json.dumps(value, ensure_ascii=False),
    )


def _is_theirs(file: Path) -> bool:
    """Whether the file exists, and was not made only to hold our block."""
    return file.is_file() and without_block(read_text(file)) is not None


def _contract_globs(paths: Sequence[str]) -> list[str]:
    exceptions = [f"!{glob}" for glob in (*NOT_CONTRACTS, *DOCS_FOLDERS)]
    anywhere = translate(list(CONTRACTS))
    counted = translate([*CONTRACTS, *exceptions])
    alike = [path for path in paths if anywhere.match(path)]
    found = [path for path in alike if counted.match(path)]
    globs = [glob for glob in CONTRACTS if any(map(translate([glob]).match, found))]
    needed = [glob for glob in exceptions if any(map(translate([glob[1:]]).match, alike))]
    return globs + needed if globs else []
