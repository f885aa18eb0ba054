"""Writing an entry in the user's editor."""

from handover.errors import HandoverError
from handover.ledger import scope
from handover.ledger.add import PERSON, Written, add, default_task, now
from handover.ledger.drafts import read_draft
from handover.ledger.format import COMPLETED_LABEL, LABELS, format_entry
from handover.model import UNDATED, Caller, Entry, Field
from handover.project import Project

_OFFERED: tuple[Field, ...] = ("decisions", "backlog", "warnings", "validation", "unverified")
_HELP = """
<!-- Completed is required, and fields left empty are dropped. Put several items in a list under
their field. Follow a decision with **Why:** and its reason. Start a to-do with [high] or [low]. -->
"""


def add_from_editor(
    project: Project, caller: Caller, *, module: str | None = None, dry_run: bool = False
) -> Written:
    """Open a filled-in template, or the draft that was last rejected, and add what is saved."""
    file = project.local() / "draft.md"
    if not file.exists():
        file.write_text(_template(project, caller), encoding="utf-8")
    try:
        project.repo.edit(file)
        draft = read_draft(file)._replace(time=UNDATED)
        written = add(project, draft, caller, module=module, dry_run=dry_run)
    except HandoverError as error:
        error.hint += f" Your draft is kept in {file}; `handover add` opens it again."
        raise
    if not dry_run:
        file.unlink()
    return written


def _template(project: Project, caller: Caller) -> str:
    entry = Entry(
        time=now(),
        agent=caller.agent or PERSON,
        task=default_task(project),
        scope=scope.summarise(project, scope.unrecorded_paths(project)),
    )
    labels = [COMPLETED_LABEL, *(LABELS[field] for field in _OFFERED)]
    return format_entry(entry) + "".join(f"- {label}: \n" for label in labels) + _HELP
