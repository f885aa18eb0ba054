"""The rules about files that the commit, push and session checks share."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from handover.findings import Finding
from handover.git import changes, index
from handover.git.changes import Change
from handover.git.repo import literal
from handover.ledger import layout, scope
from handover.ledger.snapshot import Record
from handover.project import Project
from handover.render import listing

ADD_COMMAND = 'handover add --completed "<what is true now that was not before>"'
SKIP_ADVICE = "If there is nothing to hand over, say why in a `Handover-Skip: reason` trailer."
_NAMES_TARGETS = (
    "package.json",
    "makefile",
    "gnumakefile",
    "justfile",
    ".justfile",
    ".mk",
    ".just",
)


def entry_required(work: Sequence[str], lack: str, hint: str) -> Finding:
    return Finding("entry-required", f"{listing(list(work))} changed, and {lack}", hint=hint)


def check_scope(project: Project, work: Iterable[str], entries: list[Record]) -> Iterator[Finding]:
    """Each changed module should be in the scope of one of the entries that stand for it."""
    held = [path for record in entries for path in record.entry.scope]
    modules = {project.module_of(path) for path in work if not scope.covers(held, path)} - {""}
    for module in sorted(modules) if entries else ():
        if not any(layout.overlaps(module, path) for path in held):
            record = entries[0]
            hint = f"Run: handover amend {record.entry.id} --scope {module}"
            message = f"{module} changed, and is outside the entry's scope"
            yield Finding("scope", message, "error", record.path, record.line, hint)


def check_contracts(
    project: Project, changed: Sequence[str], earlier: Callable[[], Iterable[str]]
) -> Iterator[Finding]:
    """`earlier` gives the other paths of the session or branch; it is called only if needed."""
    for contract in project.config.contracts:
        triggers = [p for p in changed if contract.when.match(p) and not layout.is_managed(p)]
        if not triggers or any(map(contract.update.match, changed)):
            continue
        if not any(map(contract.update.match, earlier())):
            wanted = " or ".join(contract.update.patterns)
            message = f"{listing(triggers)} changed, and nothing in {wanted} did"
            hint = f"Describe the change to the contract in {wanted}."
            yield Finding("contracts", message, path=triggers[0], hint=hint)


def check_required_files(project: Project, revision: str | None) -> Iterator[Finding]:
    """In a commit; for "" in the index; for None on disk, or hidden by a sparse checkout."""
    required = project.config.required_files
    if revision is None:
        required = [path for path in required if not os.path.exists(project.root / path)]
    if not required:
        return
    if revision:
        present = [c.path for c in changes.between(project.repo, None, revision, literal(required))]
    else:
        listed = index.list_files(project.repo, literal(required))
        present = [file.path for file in listed if file.hidden or revision is not None]
    for path in required:
        if not any(scope.covers([path], file) for file in present):
            hint = f"Restore it and run `git add {path}`, or take it out of `required_files`."
            yield Finding("required-files", "a required file is missing", path=path, hint=hint)


def check_maps(project: Project, made: list[Change], revision: str) -> list[Finding]:
    """The references in maps that the change broke. Only a removal or a lost target can."""
    may_break = (
        change.new is None or (change.old and change.path.lower().endswith(_NAMES_TARGETS))
        for change in made
        if not layout.is_pending(change.path)
    )
    if project.config.level("map-reference") == "off" or not any(may_break):
        return []
    from handover.maps.broken import references_broken_by

    return references_broken_by(project, made, revision)
