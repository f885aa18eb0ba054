"""The files that `init` adds for the whole team, apart from hooks."""

import os
from collections.abc import Callable

from handover.config.settings import CONFIG_PATH
from handover.files import decode
from handover.gate.install.blocks import with_block, without_block
from handover.gate.install.first_config import propose_config
from handover.gate.install.local_config import ATTRIBUTES
from handover.gate.install.plan import Edit, Plan, edit, read_text
from handover.git.index import list_files
from handover.git.repo import literal
from handover.ledger.layout import GLOBAL_LEDGER, PENDING, new_ledger_text
from handover.project import OUR_FOLDER, Project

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
