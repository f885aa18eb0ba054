"""The rules about files that the commit, push and session checks share.

The recorded ways out of needing an entry.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from handover.config.settings import CONFIG_PATH
from handover.findings import Finding
from handover.git import changes, history
from handover.git.changes import Change
from handover.git.history import Commit
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.layout import GLOBAL_LEDGER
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
    modules = {project.module_of(path) for path in work if not layout.covers(held, path)} - {""}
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
        listed = changes.list_files(project.repo, literal(required))
        present = [file.path for file in listed if file.hidden or revision is not None]
    for path in required:
        if not any(layout.covers([path], file) for file in present):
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


def is_excused(project: Project, message: str, author: str, email: str = "") -> bool:
    """Whether a commit is a skip, a revert or a listed bot's."""
    if history.skip_reason(message):
        return True
    unquoted = "\n".join(line for line in message.split("\n") if not line.startswith("    "))
    if any(map(project.repo.find_commit, history.reverted_commits(unquoted))):
        return True
    names = {_bot_name(author), email.lower()} - {""}
    return any(_bot_name(bot) in names for bot in project.config.bots)


def answerable(project: Project, commits: Iterable[Commit]) -> list[Commit]:
    """The commits that need an entry if they hold work."""
    return [
        commit
        for commit in commits
        if len(commit.parents) < 2
        and not is_excused(project, commit.message, commit.author, commit.email)
    ]


def predates_handover(project: Project, commit: str | None) -> bool:
    """Hooks belong to the clone, so they also run on old branches that have no ledger."""
    ours = (CONFIG_PATH, GLOBAL_LEDGER)
    if any((project.root / path).exists() for path in ours):
        return False
    return not commit or all(project.repo.file_at(commit, path) is None for path in ours)


def description_skips(description: str) -> bool:
    """Whether a pull request's description gives a skip, outside its template's comments."""
    return bool(history.skip_reason(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", description)))


def _bot_name(name: str) -> str:
    """`renovate`, for `renovate[bot]` as for `Renovate Bot`."""
    return name.lower().removesuffix("[bot]").removesuffix(" bot").removesuffix("-bot")
