"""What a repository can have from handover today, with which `init` ends."""

from collections.abc import Iterator, Sequence
from datetime import date

from handover.agents.discovery import find_transcripts
from handover.importing.waiting import logs_to_import
from handover.install import ci
from handover.knowledge.asking import suggestion
from handover.knowledge.store import pass_states
from handover.ledger.index.state import Index
from handover.ledger.layout import module_of_ledger
from handover.maps.documents import find_documents
from handover.maps.tree import Tree
from handover.project import MODULE_LEDGER, Project
from handover.render import count, listing
from handover.text.marked import holds_only_blocks

_MOST_LOGS = 3


def offers(project: Project) -> list[str]:
    """Return a line for each thing that is there to be used, with the command that uses it."""
    tree = Tree.of_worktree(project)
    found = [*_logs(project, tree.ending_with(MODULE_LEDGER)), *_transcripts(project), *_maps(tree)]
    for name in ci.lacking_check(project):
        found.append(f"Enforce entries in CI, as hooks can be skipped: handover init --ci {name}")
    return found


def _logs(project: Project, ledgers: Sequence[str]) -> Iterator[str]:
    index = Index.load(project, seconds=0, in_memory=True)
    logs = logs_to_import(index, map(module_of_ledger, ledgers))
    for log in sorted(logs, key=lambda path: path.count("/"))[:_MOST_LOGS]:
        command = f"handover import {project.as_arguments([log])} --dry-run"
        yield f"Turn the notes in {log} into entries: {command}"


def _transcripts(project: Project) -> Iterator[str]:
    found = find_transcripts(project)
    states = pass_states(project, [transcript.path for transcript in found])
    times = [each.modified for each, state in zip(found, states, strict=True) if state == "none"]
    if times:
        command = f"handover compact --since {date.fromtimestamp(min(times))}"
        yield f"Keep what {count(len(times), 'past agent session')} learnt: {command}"
        if command := suggestion(project):
            yield f"Have a model choose those facts: {command}"


def _maps(tree: Tree) -> Iterator[str]:
    documents = find_documents(tree)
    maps = [d.path for d in documents if d.kind == "map" and not holds_only_blocks(d.text)]
    if maps:
        yield f"Find dead references in {listing(maps)}: handover map audit"
