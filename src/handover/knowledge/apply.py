"""What a set of verdicts adds to the session's entry.

Writing what was accepted: to the entry, to maps and to ADRs, all of it or none.
"""

import difflib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from handover.errors import HandoverError
from handover.files import write_atomically
from handover.git import changes
from handover.knowledge import store
from handover.knowledge.marks import format_proposed, parse_proposed
from handover.knowledge.promote import FileChange, outdated_lines, plan_promotions
from handover.knowledge.proposal import Choice, Closing, FactKind, ProposedFact, ValidationRun
from handover.knowledge.review import Selection, Verdicts, decide, is_ref
from handover.ledger import layout
from handover.ledger.format import format_entry
from handover.ledger.session import session_record
from handover.ledger.state import State
from handover.ledger.write import Written, add, amend
from handover.model import REF_LETTERS, Caller, Entry, Field, Item
from handover.project import Project
from handover.render import count

GUARD = "Guard this rule with a test or a lint check: "

_FIELDS: dict[FactKind, Field] = {
    "decision": "decisions",
    "rule": "rules",
    "map": "rules",
    "warning": "warnings",
    "open": "backlog",
    "validation": "validation",
}


def additions(state: State, verdicts: Verdicts) -> Entry:
    """The items that the ledger lacks, so that applying twice adds nothing."""
    recorded = {(field, s.item.text) for field in REF_LETTERS for s in state.items(field)}
    entry = Entry()
    for field, item, repeatable in _items(state, verdicts):
        if repeatable or (field, item.text) not in recorded:
            entry = entry.with_items(field, tuple(dict.fromkeys([*entry.items(field), item])))
    return entry


def _items(state: State, verdicts: Verdicts) -> Iterator[tuple[Field, Item, bool]]:
    """Each item, and whether an earlier entry may say the same: checks are run again."""
    told = [
        c.text for c in verdicts.accepted if isinstance(c, ProposedFact) and c.kind == "validation"
    ]
    repository = verdicts.stored.proposal.repository if verdicts.stored else None
    for choice in verdicts.accepted:
        if isinstance(choice, ValidationRun) and any(f"`{choice.command}`" in t for t in told):
            continue
        for field, item in _items_of(state, choice):
            is_run = field == "validation"
            # Commits made since the pass have not been checked.
            commit = repository.head if repository and is_run else ""
            yield field, item._replace(commit=commit), is_run and choice.status != "applied"
    for change in filter(None, (fact.promotion for fact in verdicts.deferred)):
        yield "proposed", Item(format_proposed(change), change.why), False
    yield from (("closes", link, False) for link in _settled(state, verdicts))


def _items_of(state: State, choice: Choice) -> Iterator[tuple[Field, Item]]:
    if isinstance(choice, Closing):
        if state.item(choice.ref).status == "live":
            yield "closes", Item(choice.ref)
    elif isinstance(choice, ValidationRun):
        yield "validation" if choice.is_conclusive else "unverified", Item(choice.text)
    elif choice.in_entry:
        field = _FIELDS[choice.kind]
        priority = choice.priority if field == "backlog" else "normal"
        yield field, Item(choice.text, choice.why, priority)
        if choice.guard and choice.kind == "rule":
            yield "backlog", Item(GUARD + choice.text, priority="low")


def _settled(state: State, verdicts: Verdicts) -> Iterator[Item]:
    """Links that close the `Proposed` items on which a person has now decided."""
    made = {key: fact for fact in verdicts.promoted for key in (fact.id, fact.text)}
    for waiting in state.live("proposed"):
        change = parse_proposed(waiting.item.text)
        if fact := made.get(waiting.ref) or made.get(change.text if change else ""):
            yield Item(waiting.ref, why=f"accepted into {fact.destination}")
    yield from (Item(ref, why="rejected") for ref in filter(is_ref, verdicts.rejected))


UNSAID = "(what you give with --completed)"
"""The Completed of a dry run's entry, when the real run will need one."""

_NO_ENTRY = "this session has no entry to put the facts in"
_GIVE_COMPLETED = 'Start one by adding --completed "…" to this command.'


class Applied(NamedTuple):
    """What `apply` did, or in a dry run would do."""

    verdicts: Verdicts
    written: Written | None
    """None if the entry did not change."""
    files: list[FileChange]
    """The maps and ADRs that changed."""
    diff: str
    notes: list[str]
    """What is left for the user to do."""

    def summary(self) -> dict[str, object]:
        """The outcome as plain data, for `--json` and the MCP server."""
        accepted = [choice.id for choice in (*self.verdicts.accepted, *self.verdicts.promoted)]
        return {
            "accepted": list(dict.fromkeys(accepted)),
            "proposed": [fact.id for fact in self.verdicts.deferred],
            "rejected": self.verdicts.rejected,
            "entry": self.written.summary() if self.written else None,
            "files": [change.path for change in self.files],
            "diff": self.diff,
            "notes": self.notes,
        }


def apply(
    project: Project,
    caller: Caller,
    selection: Selection,
    *,
    completed: str = "",
    dry_run: bool = False,
) -> Applied:
    """Write the selected facts. `completed` starts the session's entry if it has none."""
    with _turn(project, dry_run):
        state = State.of(project)
        verdicts = decide(project, state, selection)
        return _apply(project, caller, state, verdicts, completed, dry_run)


def carry_out(
    project: Project, caller: Caller, verdicts: Verdicts, completed: str, *, dry_run: bool = False
) -> Applied:
    """`apply`, for verdicts that have been reached some other way."""
    with _turn(project, dry_run):
        return _apply(project, caller, State.of(project), verdicts, completed, dry_run)


def _turn(project: Project, dry_run: bool) -> AbstractContextManager[object]:
    """Of two commands that change one map at once, the second would undo the first."""
    return nullcontext() if dry_run else FileLock(project.local() / "apply.lock")


def _apply(
    project: Project,
    caller: Caller,
    state: State,
    verdicts: Verdicts,
    completed: str,
    dry_run: bool,
) -> Applied:
    files = plan_promotions(project, verdicts.promoted)
    notes = outdated_lines(verdicts.promoted, files)
    draft = additions(state, verdicts)._replace(completed=completed.strip())
    has_entry = session_record(project, state, caller) is not None
    if draft != Entry() and not has_entry:
        draft = _as_first_entry(project, state, draft, verdicts)
    if draft.completed == UNSAID:
        if not dry_run:
            raise HandoverError(f"{_NO_ENTRY}; nothing was written", hint=_GIVE_COMPLETED)
        notes.append(f"{_NO_ENTRY.capitalize()}. {_GIVE_COMPLETED}")

    busy = set(changes.uncommitted(project.repo)) if files else set()
    with ExitStack() as undo:
        if not dry_run:
            _write_files(project, files, undo)
            _record_verdicts(verdicts, undo)
        # Last, since it is staged as it is written and so cannot be taken back.
        write = amend if has_entry else add
        written = None if draft == Entry() else write(project, draft, caller, dry_run=dry_run)
        undo.pop_all()
    if not dry_run:
        notes += _stage(project, [change.path for change in files], busy)
    entry_change = _entry_change(state, written) if written else None
    diff = "".join(_diff(change) for change in filter(None, [entry_change, *files]))
    return Applied(verdicts, written if entry_change else None, files, diff, notes)


def _as_first_entry(project: Project, state: State, draft: Entry, verdicts: Verdicts) -> Entry:
    settled = [link.text for link in draft.closes if state.item(link.text).field == "proposed"]
    if settled and draft == Entry(closes=draft.closes):
        paths = (path for ref in settled for path in state.record(ref).entry.scope)
        summary = f"Reviewed {count(len(settled), 'proposed change')}: {', '.join(settled)}."
        return draft._replace(completed=summary, scope=tuple(dict.fromkeys(paths)))
    draft = draft._replace(completed=draft.completed or UNSAID)
    if verdicts.stored and not layout.work_in(project, layout.unrecorded_paths(project)):
        return draft._replace(scope=tuple(verdicts.stored.proposal.scope))
    return draft


def _write_files(project: Project, files: list[FileChange], undo: ExitStack) -> None:
    for path, old, new in files:
        project.write(path, new)
        if old is None:
            undo.callback(_remove, project.inside(path))
        else:
            undo.callback(project.write, path, old)


def _remove(file: Path) -> None:
    """With the folders that were made for it."""
    file.unlink()
    with suppress(OSError):
        os.removedirs(file.parent)


def _record_verdicts(verdicts: Verdicts, undo: ExitStack) -> None:
    statuses = {id: "rejected" for id in verdicts.rejected if not is_ref(id)}
    statuses |= {choice.id: "applied" for choice in verdicts.accepted if choice.status != "applied"}
    if verdicts.stored and statuses:
        before = verdicts.stored.file.read_bytes()
        store.update(verdicts.stored, {id: {"status": new} for id, new in statuses.items()})
        undo.callback(write_atomically, verdicts.stored.file, before)


def _stage(project: Project, paths: list[str], busy: set[str]) -> list[str]:
    """Stage the files, but not one that also holds changes of the user's own."""
    ours = [path for path in paths if path not in busy]
    left = [path for path in paths if path in busy] if changes.stage(project.repo, ours) else paths
    return [f"Not staged. Before you commit, run: git add {' '.join(left)}"] if left else []


def _entry_change(state: State, written: Written) -> FileChange | None:
    record = state.by_id.get(written.entry.id)
    if record and record.entry == written.entry:
        return None
    return FileChange(
        written.path, format_entry(record.entry) if record else "", format_entry(written.entry)
    )


def _diff(change: FileChange) -> str:
    old, new = ((text or "").splitlines() for text in (change.old, change.new))
    before = "/dev/null" if change.old is None else f"a/{change.path}"
    lines = difflib.unified_diff(old, new, before, f"b/{change.path}", lineterm="")
    return "".join(f"{line}\n" for line in lines)
