"""Writing what was accepted to the entry, to maps and to ADRs: all of it or none.

A process that is killed cannot roll back, so the order matters. Maps and ADRs come first, then the
entry, which may say that they were changed, and last the proposal's statuses. Whatever is not yet
marked as applied is offered again, and writing it a second time changes nothing.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from textwrap import shorten
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import FileChange, all_or_nothing, locked, unified_diff
from handover.git import changes
from handover.knowledge import store
from handover.knowledge.promote import outdated_lines, plan_promotions
from handover.knowledge.proposal import (
    Choice,
    Closing,
    Fact,
    FactKind,
    Run,
    Verdict,
    format_proposed,
    parse_proposed,
)
from handover.knowledge.review import Decisions, Selection, decide, is_ref
from handover.ledger import layout, results
from handover.ledger.format import format_entry
from handover.ledger.private import why_not_staged
from handover.ledger.session import session_record
from handover.ledger.state import ItemState, State
from handover.ledger.write import Written, add, amend
from handover.model import KINDS, REF_LETTERS, Caller, Entry, Field, Item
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
    "unverified": "unverified",
}
_VERBS = {"confirm": "Confirmed", "close": "Closed", "reword": "Reworded"}

NO_COMPLETED = "(what you give with --completed)"
"""The Completed of a dry run's entry, when the real run will need one."""

_NO_ENTRY = "this session has no entry to put the facts in"
_GIVE_COMPLETED = 'Start one by adding --completed "…" to this command.'


class Applied(NamedTuple):
    """What `apply` did, or in a dry run would do."""

    decisions: Decisions
    written: Written | None
    """None if the entry did not change."""
    files: dict[str, FileChange]
    """The maps and ADRs that changed, by path."""
    diff: str
    notes: list[str]
    """What is left for the user to do."""

    def summary(self) -> dict[str, object]:
        """Return the outcome as plain data, for `--json`."""
        accepted = [choice.id for choice in (*self.decisions.accepted, *self.decisions.promoted)]
        return {
            "accepted": list(dict.fromkeys(accepted)),
            "proposed": [fact.id for fact in self.decisions.deferred],
            "rejected": self.decisions.rejected,
            "entry": self.written.summary() if self.written else None,
            "files": list(self.files),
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
    with _lock(project, dry_run):
        state = State.load(project)
        decisions = decide(project, state, selection)
        return _apply(project, caller, state, decisions, completed, dry_run)


def apply_decisions(
    project: Project, caller: Caller, decisions: Decisions, completed: str, *, dry_run: bool = False
) -> Applied:
    """Write what was decided in a `Review`."""
    with _lock(project, dry_run):
        return _apply(project, caller, State.load(project), decisions, completed, dry_run)


def _lock(project: Project, dry_run: bool) -> AbstractContextManager[object]:
    """Take turns: of two commands that change one map at once, the second would undo the first."""
    return nullcontext() if dry_run else locked(project.local() / "apply.lock")


def _apply(
    project: Project,
    caller: Caller,
    state: State,
    decisions: Decisions,
    completed: str,
    dry_run: bool,
) -> Applied:
    planned = plan_promotions(project, decisions.promoted)
    files = {path: change for path, change in planned.items() if change.new != change.old}
    notes = outdated_lines(decisions.promoted, files)
    draft = _new_items(state, decisions)._replace(completed=completed.strip())
    has_entry = session_record(project, state, caller) is not None
    if draft != Entry() and not has_entry:
        draft = _as_first_entry(project, state, draft, decisions)
    if draft.completed == NO_COMPLETED:
        if not dry_run:
            raise HandoverError(f"{_NO_ENTRY}; nothing was written", hint=_GIVE_COMPLETED)
        notes.append(f"{_NO_ENTRY.capitalize()}. {_GIVE_COMPLETED}")

    dirty = set(changes.uncommitted(project.repo)) if planned else set()
    with all_or_nothing([] if dry_run else files.values()):
        # The entry is staged as it is written, so it cannot be taken back.
        write = amend if has_entry else add
        has_news = draft != Entry() or (has_entry and results.waiting(project, caller))
        written = write(project, draft, caller, dry_run=dry_run) if has_news else None
    if not dry_run:
        notes += _stage(project, planned, dirty)
        notes += _record_statuses(decisions)
    entry_diff = _entry_diff(state, written) if written else ""
    diffs = [_diff(path, change.old, change.new) for path, change in files.items()]
    return Applied(
        decisions, written if entry_diff else None, files, entry_diff + "".join(diffs), notes
    )


def _new_items(state: State, decisions: Decisions) -> Entry:
    """Return the items that the ledger lacks, so that applying twice adds nothing."""
    recorded = {(field, s.item.text) for field in REF_LETTERS for s in state.items(field)}
    notes = [c.statement for c in decisions.accepted if isinstance(c, Fact) and c.is_note]
    written = "\n".join(record.entry.notes for record in state.records) if notes else ""
    entry = Entry(notes="\n".join(note for note in notes if note not in written))
    for field, item, repeatable in _items(state, decisions):
        if repeatable or (field, item.text) not in recorded:
            entry = entry.with_items(field, tuple(dict.fromkeys([*entry.items(field), item])))
    return entry


def _items(state: State, decisions: Decisions) -> Iterator[tuple[Field, Item, bool]]:
    """Yield each item, and whether it may repeat an earlier entry's, as a check run again does."""
    proposal = decisions.stored.proposal if decisions.stored else None
    observed = {run.text for run in proposal.validation if run.is_conclusive} if proposal else ()
    for choice in decisions.accepted:
        for field, item in _items_of(state, choice):
            is_run = field == "validation"
            if is_run and item.text in observed:
                # A fact in other words is a claim, even where it quotes a run.
                item = item._replace(observed=True, why="")
            if is_run and proposal and proposal.repository:
                # Commits made since the pass have not been checked.
                item = item._replace(commit=proposal.repository.head)
            is_repeatable = is_run or isinstance(choice, Verdict)
            yield field, item, is_repeatable and choice.status != "applied"
    for fact in decisions.deferred:
        yield "proposed", Item(format_proposed(fact), fact.why), False
    yield from (("closes", link, False) for link in _closing_links(state, decisions))


def _items_of(state: State, choice: Choice) -> Iterator[tuple[Field, Item]]:
    if isinstance(choice, Closing):
        if state.item(choice.ref).status == "live":
            yield "closes", Item(choice.ref)
    elif isinstance(choice, Verdict):
        yield from _items_for_verdict(state.item(choice.ref), choice)
    elif isinstance(choice, Run):
        yield "validation" if choice.is_conclusive else "unverified", Item(choice.text)
    else:
        if choice.supersedes and state.item(choice.supersedes).status == "live":
            yield "supersedes", Item(choice.supersedes)
        if choice.in_entry and not choice.is_note and (field := _FIELDS.get(choice.kind)):
            priority = choice.priority if field == "backlog" else "normal"
            about = tuple(choice.about) if KINDS[field].placed else ()
            yield field, Item(choice.text, choice.why, priority, about=about)
        if choice.guard and choice.kind == "rule":
            yield "backlog", Item(GUARD + choice.text, priority="low", about=tuple(choice.about))


def _items_for_verdict(judged: ItemState, verdict: Verdict) -> Iterator[tuple[Field, Item]]:
    if judged.status != "live":
        return
    link = Item(judged.ref, verdict.why)
    if verdict.outcome == "reword":
        yield "supersedes", link
        # The new wording may name other code, so its places are inferred afresh.
        yield judged.field, Item(verdict.rewording, judged.item.why, judged.item.priority)
    else:
        yield "confirms" if verdict.outcome == "confirm" else "closes", link


def _closing_links(state: State, decisions: Decisions) -> Iterator[Item]:
    """Yield links that close the `Proposed` items on which a person has now decided."""
    made = {key: fact for fact in decisions.promoted for key in (fact.id, fact.text)}
    for waiting in state.live("proposed"):
        proposed = parse_proposed(waiting.item.text)
        if fact := made.get(waiting.ref) or made.get(proposed.text if proposed else ""):
            yield Item(waiting.ref, why=f"accepted into {fact.destination}")
    yield from (Item(ref, why="rejected") for ref in filter(is_ref, decisions.rejected))


def _as_first_entry(project: Project, state: State, draft: Entry, decisions: Decisions) -> Entry:
    """Fill in what a new entry needs beyond its items: a Completed and a scope."""
    reviewed = [link.text for link in draft.closes if state.item(link.text).field == "proposed"]
    if reviewed and draft == Entry(closes=draft.closes):
        paths = (path for ref in reviewed for path in state.record(ref).entry.scope)
        summary = f"Reviewed {count(len(reviewed), 'proposed change')}: {', '.join(reviewed)}."
        return draft._replace(completed=summary, scope=tuple(dict.fromkeys(paths)))
    verdicts = [choice for choice in decisions.accepted if isinstance(choice, Verdict)]
    if verdicts and len(verdicts) == len(decisions.accepted):
        return _as_entry_of_verdicts(project, state, draft, verdicts, decisions.promoted)
    draft = draft._replace(completed=draft.completed or NO_COMPLETED)
    if decisions.stored and not layout.work_in(project, layout.unrecorded_paths(project)):
        return draft._replace(scope=tuple(decisions.stored.proposal.scope))
    return draft


def _as_entry_of_verdicts(
    project: Project, state: State, draft: Entry, verdicts: list[Verdict], promoted: list[Fact]
) -> Entry:
    """Say what became of each item, in the words that `close` and `confirm` use."""
    at = f" at {project.repo.head[:10]}" if project.repo.head else ""
    destinations = {fact.id: fact.destination for fact in promoted}
    lines = []
    judged = [verdict for verdict in verdicts if state.item(verdict.ref).status == "live"]
    for verdict in judged:
        verb = "Promoted" if verdict.ref in destinations else _VERBS[verdict.outcome]
        lines.append(f"{verb} {verdict.ref}{at}: {shorten(verdict.text, 100, placeholder='…')}")
    paths = [path for verdict in judged for path in state.record(verdict.ref).entry.scope]
    scope = tuple(dict.fromkeys([*paths, *destinations.values()]))
    return draft._replace(completed=draft.completed or "\n".join(lines), scope=scope)


def _stage(project: Project, planned: dict[str, FileChange], dirty: set[str]) -> list[str]:
    """Stage the changed files, unless they had uncommitted changes. Return a note on the rest."""
    changed = [path for path, change in planned.items() if change.new != change.old]
    left = [path for path in changed if path in dirty]
    if not changes.stage(project.repo, [path for path in changed if path not in dirty]):
        left = changed
    # A run that was killed may have written a file and not staged it.
    if in_place := [path for path in planned if path in dirty and path not in changed]:
        staged = {change.path for change in changes.staged(project.repo, project.repo.head)}
        left = left + [path for path in in_place if path not in staged]
    return [why_not_staged(project, left)] if left else []


def _record_statuses(decisions: Decisions) -> list[str]:
    """Mark the proposal's choices as applied or rejected. Return a note if that fails."""
    statuses = {id: "rejected" for id in decisions.rejected if not is_ref(id)}
    statuses |= {each.id: "applied" for each in decisions.accepted if each.status != "applied"}
    if decisions.stored:
        try:
            store.update(decisions.stored, {id: {"status": new} for id, new in statuses.items()})
        except HandoverError as error:
            return [
                f"The proposal's statuses were not saved, so it will ask again: {error.message}"
            ]
    return []


def _entry_diff(state: State, written: Written) -> str:
    record = state.by_id.get(written.entry.id)
    if record and record.entry == written.entry:
        return ""
    old = format_entry(record.entry) if record else ""
    return _diff(written.path, old, format_entry(written.entry))


def _diff(path: str, old: str | None, new: str | None) -> str:
    return unified_diff(old, new, f"a/{path}", f"b/{path}") + "\n"
