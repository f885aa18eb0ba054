"""Adding to an entry, and closing items."""

from collections.abc import Sequence

from handover.errors import HandoverError
from handover.ledger import layout, scope
from handover.ledger.add import UNCHANGED, Written, add_within, finish, full_ref, now, vetted
from handover.ledger.format import extend
from handover.ledger.ids import gist
from handover.ledger.session import can_amend, session_record
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState, State
from handover.ledger.store import Edit, editing, module_exists
from handover.model import LIST_FIELDS, Caller, Entry, Item
from handover.project import Project
from handover.render import one_line


def amend(
    project: Project,
    additions: Entry,
    caller: Caller,
    *,
    ref: str | None = None,
    strike: Sequence[str] = (),
    dry_run: bool = False,
) -> Written:
    """Append to an entry, by default this session's, and strike items through.

    What the entry already says is not added again. A frozen entry gets a follow-up instead.
    """
    if not strike and not any(text.strip() for _, text in additions.texts()):
        raise HandoverError("nothing to amend", hint='Give what is new, as in --completed "…".')
    with editing(project, dry_run=dry_run) as edit:
        state = State(*edit.snapshot.everything)
        named = ref or next((item for item in strike if "." in item), None)
        record = state.record(named) if named else session_record(project, state, caller)
        if record is None:
            raise HandoverError(
                "this session has no entry to amend",
                hint='Run `handover add --completed "…"`, or name an entry: `handover amend ID`.',
            )
        struck = [_item_of(state, record, item) for item in strike]
        return _amend(edit, state, record, additions, struck, caller, dry_run)


def close(
    project: Project,
    refs: Sequence[str],
    caller: Caller,
    reason: str = "",
    *,
    dry_run: bool = False,
) -> Written:
    """Record that items are done with: in this session's entry, or else in a new one."""
    with editing(project, dry_run=dry_run) as edit:
        state = State(*edit.snapshot.everything)
        items = [state.item(ref) for ref in dict.fromkeys(full_ref(state, ref) for ref in refs)]
        if ended := next((item for item in items if item.status != "live"), None):
            hint = f"`handover show {ended.ref}` says how. Nothing was written."
            raise HandoverError(f"{ended.ref} is already {ended.status}", hint=hint)
        links = Entry(closes=tuple(Item(item.ref, why=reason) for item in items))
        if record := session_record(project, state, caller):
            return _amend(edit, state, record, links, [], caller, dry_run)
        draft = links._replace(
            completed="\n".join(f"Closed {i.ref}: {one_line(i.item.text)}" for i in items),
            scope=tuple(dict.fromkeys(path for i in items for path in i.record.entry.scope)),
        )
        return add_within(edit, state, draft, caller, None, dry_run)


def _amend(
    edit: Edit,
    state: State,
    record: Record,
    additions: Entry,
    struck: list[ItemState],
    caller: Caller,
    dry_run: bool,
) -> Written:
    project, old = edit.project, record.entry
    additions = _news(old, vetted(project, state, additions))
    if any(link.text == old.id for link in (*additions.closes, *additions.supersedes)):
        hint = "Name its items one by one, or strike them with --strike."
        raise HandoverError(f"entry {old.id} cannot close or supersede itself", hint=hint)
    entry = _extended(old, additions, struck)
    if entry == old:
        return finish(edit, state, old, record.path, UNCHANGED, dry_run)
    if not can_amend(project, record, caller):
        keeps_module = not additions.scope and module_exists(project, record.module)
        draft = _follow_up(old, additions, struck)
        module = record.module if keeps_module else None
        written = add_within(edit, state, draft, caller, module, dry_run)
        return written._replace(reason=f"{old.id} is frozen, so this is a follow-up")
    work = layout.work_in(project, edit.uncommitted)
    uncovered = [path for path in work if not scope.covers(entry.scope, path)]
    entry = entry._replace(
        scope=entry.scope + (scope.summarise(project, uncovered) if uncovered else ()),
        rev=old.rev + 1,
        updated=now(),
        session=caller.session or old.session,
    )
    additions = additions._replace(scope=entry.scope[len(old.scope) :])
    edit.replace(record.block, extend(record.block.text, entry, additions))
    return finish(edit, state, entry, record.path, f"now at rev {entry.rev}", dry_run)


def _item_of(state: State, record: Record, ref: str) -> ItemState:
    """`t2` is short for that item of the entry being amended."""
    item = state.item(ref if "." in ref else f"{record.entry.id}.{ref}")
    if item.record is not record:
        hint = "Strike the items of one entry at a time."
        raise HandoverError(f"{ref} is not in entry {record.entry.id}", hint=hint)
    return item


def _news(entry: Entry, additions: Entry) -> Entry:
    """The additions without what the entry has already."""
    for field in LIST_FIELDS:
        known = {(gist(i.text), i.why, i.commit) for i in entry.items(field) if not i.struck}
        new = (i for i in additions.items(field) if (gist(i.text), i.why, i.commit) not in known)
        additions = additions.with_items(field, tuple(dict.fromkeys(new)))
    return additions._replace(
        completed="" if _has_lines(entry.completed, additions.completed) else additions.completed,
        notes="" if _has_lines(entry.notes, additions.notes) else additions.notes,
        scope=tuple(path for path in additions.scope if path not in entry.scope),
    )


def _has_lines(text: str, part: str) -> bool:
    return not part.strip() or f"\n{part}\n" in f"\n{text}\n"


def _extended(entry: Entry, additions: Entry, struck: list[ItemState]) -> Entry:
    for state in struck:
        items = (
            item._replace(struck=True) if ref == state.ref else item
            for ref, item in entry.numbered(state.field)
        )
        entry = entry.with_items(state.field, tuple(items))
    for field in LIST_FIELDS:
        entry = entry.with_items(field, entry.items(field) + additions.items(field))
    return entry._replace(
        completed="\n".join(filter(None, (entry.completed, additions.completed))),
        notes="\n".join(filter(None, (entry.notes, additions.notes))),
        unknown="\n".join(filter(None, (entry.unknown, additions.unknown))),
        scope=entry.scope + additions.scope,
    )


def _follow_up(frozen: Entry, additions: Entry, struck: list[ItemState]) -> Entry:
    """Striking an item of a frozen entry means closing a to-do, or superseding anything else."""
    closes = tuple(Item(item.ref) for item in struck if item.field == "backlog")
    supersedes = tuple(Item(item.ref) for item in struck if item.field != "backlog")
    summary = one_line(frozen.completed.partition("\n")[0])
    return additions._replace(
        completed=additions.completed or f"Follow-up to {frozen.id}: {summary}",
        task=additions.task or frozen.task,
        scope=frozen.scope + additions.scope,
        closes=additions.closes + closes,
        supersedes=additions.supersedes + supersedes,
    )
