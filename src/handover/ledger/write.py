"""Writing entries: `add` a new one, `amend` one, and `close` or `confirm` items."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from handover.errors import HandoverError, RefusedError
from handover.findings import Finding
from handover.heard import Heard
from handover.ledger import layout, results, touched, validate
from handover.ledger.about import with_places
from handover.ledger.blocks import Block
from handover.ledger.format import extend, format_entry
from handover.ledger.ids import gist, random_id
from handover.ledger.index.nearby import around, open_todos
from handover.ledger.index.state import Summary
from handover.ledger.index.texts import query_terms
from handover.ledger.session import (
    branch_below,
    can_amend,
    is_own,
    note_still_true,
    own_records,
    session_record,
)
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import ItemState, State
from handover.ledger.store import Edit, editing, module_exists, require_module
from handover.model import (
    LINK_FIELDS,
    LIST_FIELDS,
    PLACED_FIELDS,
    UNDATED,
    Caller,
    Entry,
    Field,
    Item,
)
from handover.paths import covers
from handover.project import Project
from handover.render import one_line
from handover.system import namesake

PERSON = "human"
UNCHANGED = "it already says all of this"
NOTED_HERE = "it cannot be changed, so only this clone notes that it is still true"
MAX_CHARACTERS = 100_000


class Written(NamedTuple):
    """What `add`, `amend` or `close` did."""

    entry: Entry
    path: str
    ledger: str
    reason: str
    """Why it went there."""
    staged: bool
    open_items: list[Summary]
    """Other entries' open to-dos in the same scope, so that finished ones get closed."""
    findings: list[Finding]
    """What the gate will have to say about the entry, and others that could not be read."""
    earlier: Entry = Entry()
    """What the entry already said."""

    def summary(self) -> dict[str, object]:
        """The outcome as plain data, for `--json` and the MCP server."""
        return {
            "id": self.entry.id,
            "rev": self.entry.rev,
            "path": self.path,
            "ledger": self.ledger,
            "reason": self.reason,
            "staged": self.staged,
            "about": {
                ref: list(item.about)
                for field in PLACED_FIELDS
                for ref, item in self.entry.numbered(field)
            },
            "open": [
                {"ref": todo.ref, "text": todo.text, "priority": todo.priority}
                for todo in self.open_items
            ],
            "findings": [finding._asdict() for finding in self.findings],
        }


def add(
    project: Project,
    draft: Entry,
    caller: Caller,
    *,
    module: str | None = None,
    dry_run: bool = False,
) -> Written:
    """Complete a draft and store it. `module` picks the ledger; "" is the global one.

    The entry takes the results of the commands that the caller was seen to run.
    """
    with editing(project, dry_run=dry_run) as edit:
        # With a result in it, an entry that only closes or confirms would count as covering work.
        seen = {} if validate.only_links(draft) else results.waiting(project, caller)
        written = _add(edit, draft, caller, module, seen)
        results.forget({} if dry_run else seen)
        return written


def amend(
    project: Project,
    additions: Entry,
    caller: Caller,
    *,
    ref: str | None = None,
    strike: Sequence[str] = (),
    still_true: bool = False,
    dry_run: bool = False,
) -> Written:
    """Append to an entry, by default this session's, and strike items through.

    What the entry already says is not added again. A frozen entry gets a follow-up instead.
    With `still_true`, the entry covers the session's latest work even if nothing is added.
    The session's own entry takes the results of the commands that it was seen to run.
    """
    seen = results.waiting(project, caller)
    if not (seen or strike or still_true or any(text.strip() for _, text in additions.texts())):
        hint = 'Give what is new, as in --completed "…". If nothing is, give --still-true.'
        raise HandoverError("nothing to amend", hint=hint)
    with editing(project, dry_run=dry_run) as edit:
        state = edit.state
        named = ref or next((item for item in strike if "." in item), None)
        record = state.record(named) if named else session_record(project, state, caller)
        if record is None:
            raise HandoverError(
                "this session has no entry to amend",
                hint='Run `handover add --completed "…"`, or name an entry: `handover amend ID`.',
            )
        struck = [_item_of(state, record, item) for item in strike]
        if (still_true or seen) and not is_own(project, state, record, caller):
            if still_true:
                message = f"entry {record.entry.id} is not this session's"
                hint = 'Run `handover add --completed "…"`. Nothing was written.'
                raise RefusedError(f"{message}, so it cannot describe its work", hint=hint)
            seen = {}
        if validate.only_links(record.entry) and not additions.completed:
            seen = {}
        additions = results.with_results(additions, seen)
        written = _amend(edit, record, additions, struck, caller, still_true=still_true)
        results.forget({} if dry_run else seen)
        return written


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
        return _link(edit, "closes", refs, Item("", why=reason), caller)


def confirm(
    project: Project,
    refs: Sequence[str],
    caller: Caller,
    reason: str = "",
    about: Sequence[str] = (),
    *,
    dry_run: bool = False,
) -> Written:
    """Record that items are still true, and perhaps which places they are about."""
    with editing(project, dry_run=dry_run) as edit:
        return _link(edit, "confirms", refs, Item("", why=reason, about=tuple(about)), caller)


def now() -> datetime:
    """The local time, to the millisecond that an entry stores."""
    time = datetime.now().astimezone()
    return time.replace(microsecond=time.microsecond // 1000 * 1000)


def default_task(project: Project) -> str:
    return project.repo.branch or f"detached-{(project.repo.head or '')[:7]}"


def _add(
    edit: Edit,
    draft: Entry,
    caller: Caller,
    module: str | None,
    seen: results.Waiting | None = None,
) -> Written:
    project = edit.project
    if not draft.completed.strip():
        raise HandoverError("the entry has no Completed", hint='Give it with --completed "…".')
    draft = _checked(edit, draft)
    paths = list(draft.scope) or ([f"{module}/"] if module else [])
    paths = paths or layout.unrecorded_paths(project, edit.uncommitted)
    module, reason = _choose_module(project, paths, module)
    entry = draft._replace(
        id=random_id(),
        rev=1,
        updated=None,
        time=now() if draft.time == UNDATED else draft.time,
        agent=draft.agent.strip() or caller.agent or PERSON,
        task=draft.task.strip() or default_task(project),
        scope=draft.scope or layout.summarise(project, paths),
        author=project.repo.author,
        session=caller.session,
        ledger=layout.ledger_of(module),
    )
    entry = with_places(edit, entry, entry.scope)
    if project.config.enforces("entry-substance"):
        originals = validate.Originals(_files_with_its_words(edit, entry), {entry.id})
        if original := originals.original_of(entry):
            return _repeated(edit, original, entry, caller, seen or {})
    entry = results.with_results(entry, seen or {})
    path = edit.put(entry)
    return _finish(edit, entry, path, reason, caller)


def _finish(edit: Edit, entry: Entry, path: str, reason: str, caller: Caller) -> Written:
    """Save the edit that holds `entry`, and describe the outcome."""
    staged, state = edit.save(), edit.update_index()
    record = Record(entry, Block(path, 0, 0, format_entry(entry)), entry.ledger or path)
    findings = [*state.problems, *validate.check_entry(record)]
    questions = touched.questions(touched.touched_by_unrecorded_work(state, edit.uncommitted))
    if caller.session and not edit.dry_run:
        heard = Heard(edit.project.root, caller)
        questions = heard.not_yet_asked(questions)
        # A session needs no telling what it has just written.
        for field in PLACED_FIELDS:
            for ref, _ in entry.numbered(field):
                heard.claim(ref)
    answered = {link.text for field in LINK_FIELDS for link in entry.items(field)}
    names = state.places.ever([*state.places.scope(record), record.module])
    todos = open_todos(state, around(state, names))
    open_items = [t for t in todos if t.ref not in answered and t.entry != entry.id]
    graded = edit.project.config.graded(findings + questions)
    return Written(entry, path, record.ledger, reason, staged, open_items, graded)


def _files_with_its_words(edit: Edit, entry: Entry) -> Snapshot:
    """Return the files that may hold an entry which this one repeats. Only they can refuse it."""
    query = " AND ".join(query_terms(entry.completed))
    return edit.snapshot.only(set(edit.state.files_matching(query))) if query else edit.snapshot


def _repeated(
    edit: Edit, original: Record, entry: Entry, caller: Caller, seen: results.Waiting
) -> Written:
    """Running the same `add` again is harmless. Passing older words off as new work is not."""
    in_scope = all(covers(original.entry.scope, path) for path in entry.scope)
    own = {record.entry.id for record in own_records(edit.project, edit.state, caller)}
    if original.entry.id in own and (in_scope or entry.scope == (".",)):
        return _amend(edit, original, results.with_results(Entry(), seen), [], caller)
    raise RefusedError(
        f"{original.path}:{original.line}: entry {original.entry.id} says all of this already",
        hint="Say what is new about this work. Nothing was written.",
    )


def _checked(edit: Edit, draft: Entry) -> Entry:
    """Return the draft with full refs and HEAD's commit, or raise if it cannot be stored."""
    project = edit.project
    if sum(len(text) for _, text in draft.texts()) > MAX_CHARACTERS:
        message = f"the entry is longer than {MAX_CHARACTERS:,} characters"
        raise HandoverError(message, hint="Keep what the next session must know; link to the rest.")
    for field in LIST_FIELDS:
        if not all(item.text.strip() for item in draft.items(field)):
            raise HandoverError(f"an item of {field} is empty", hint="Fill it in or leave it out.")
    _refuse_secret_or_placeholder(project, draft)
    for field in LINK_FIELDS:
        links = (
            link._replace(text=_full_ref(edit.state, link.text)) for link in draft.items(field)
        )
        draft = draft.with_items(field, tuple(links))
    head = (project.repo.head or "")[:10]
    for field in ("validation", "confirms"):
        dated = (item._replace(commit=item.commit or head) for item in draft.items(field))
        draft = draft.with_items(field, tuple(dated))
    return draft


def _full_ref(state: State, ref: str) -> str:
    ref = ref.strip("` ")
    return state.item(ref).ref if "." in ref else state.record(ref).entry.id


def _refuse_secret_or_placeholder(project: Project, draft: Entry) -> None:
    if project.config.level("entry-secret") != "off" and (secret := validate.first_secret(draft)):
        raise RefusedError(
            f"{secret[0]} holds a secret ({secret[1]}); nothing was written",
            hint="Say where the secret is kept instead, and run the command again.",
        )
    enforced = project.config.enforces("entry-substance")
    if enforced and draft.completed and validate.is_placeholder(draft.completed):
        raise RefusedError(
            f"completed is a placeholder: {draft.completed[:60]!r}; nothing was written",
            hint="Tell the next session what is true now that was not before.",
        )


def _choose_module(project: Project, paths: list[str], asked: str | None) -> tuple[str, str]:
    if asked is None:
        module, reason = layout.module_for(project, paths)
        if module and (other := namesake(project.root / layout.ledger_of(module))):
            return "", f"on Windows and macOS the ledger of {module} would clash with its {other}"
        return (module, reason) if module_exists(project, module) else ("", f"{module} is gone")
    require_module(project, asked)
    return asked, "as asked"


def _amend(
    edit: Edit,
    record: Record,
    additions: Entry,
    struck: list[ItemState],
    caller: Caller,
    *,
    still_true: bool = False,
) -> Written:
    # What is rewritten comes from the files, and never from the index.
    copies = edit.snapshot.copies_of([record.entry]).get(record.entry.id, [])
    record = State(copies).record(record.entry.id)
    project, old = edit.project, record.entry
    additions = with_places(edit, _checked(edit, additions), old.scope + additions.scope)
    additions = _only_new(old, results.without_known(old, additions))
    struck = struck + edit.state.find(results.replaced_refs(old, additions))
    if any(link.text == old.id for link in (*additions.closes, *additions.supersedes)):
        hint = "Name its items one by one, or strike them with --strike."
        raise HandoverError(f"entry {old.id} cannot close or supersede itself", hint=hint)
    entry = _extended(old, additions, struck)
    if entry == old and not still_true:
        return _finish(edit, old, record.path, UNCHANGED, caller)
    is_frozen = not can_amend(project, record, caller)
    if entry == old and (is_frozen or branch_below(project, record)):
        # A follow-up would have nothing to say.
        if not edit.dry_run:
            note_still_true(project, old)
        return _finish(edit, old, record.path, NOTED_HERE, caller)
    if is_frozen:
        keeps_module = not additions.scope and module_exists(project, record.module)
        draft = _follow_up(old, additions, struck)
        module = record.module if keeps_module else None
        written = _add(edit, draft, caller, module)
        return written._replace(reason=f"{old.id} is frozen, so this is a follow-up")
    work = layout.work_in(project, edit.uncommitted)
    uncovered = [path for path in work if not covers(entry.scope, path)]
    new_scope = layout.summarise(project, uncovered) if uncovered else ()
    if below := branch_below(project, record):
        draft = _follow_up(old, additions._replace(scope=additions.scope + new_scope), struck)
        written = _add(edit, draft._replace(task=additions.task), caller, None)
        return written._replace(reason=f"{old.id} is on {below} too, so this is a follow-up")
    entry = entry._replace(
        scope=entry.scope + new_scope,
        rev=old.rev + 1,
        updated=now(),
        session=caller.session or old.session,
    )
    additions = additions._replace(scope=entry.scope[len(old.scope) :])
    edit.replace(record.block, extend(record.block.text, entry, additions))
    written = _finish(edit, entry, record.path, f"now at rev {entry.rev}", caller)
    return written._replace(earlier=old)


def _link(edit: Edit, field: Field, refs: Sequence[str], link: Item, caller: Caller) -> Written:
    """Record a copy of `link` for each of the live items that the refs name."""
    project, state = edit.project, edit.state
    items = [state.item(ref) for ref in dict.fromkeys(_full_ref(state, ref) for ref in refs)]
    if ended := next((item for item in items if item.status != "live"), None):
        hint = f"`handover show {ended.ref}` says how. Nothing was written."
        raise HandoverError(f"{ended.ref} is already {ended.status}", hint=hint)
    links = Entry().with_items(field, tuple(link._replace(text=item.ref) for item in items))
    if record := session_record(project, state, caller):
        return _amend(edit, record, links, [], caller)
    # The commit tells this entry from an earlier one that confirmed the same items.
    at = f" at {project.repo.head[:10]}" if project.repo.head else ""
    verb = validate.LINK_VERBS[field]
    draft = links._replace(
        completed="\n".join(f"{verb} {i.ref}{at}: {one_line(i.item.text)}" for i in items),
        scope=tuple(dict.fromkeys(path for i in items for path in i.record.entry.scope)),
    )
    return _add(edit, draft, caller, None)


def _item_of(state: State, record: Record, ref: str) -> ItemState:
    """`t2` is short for that item of the entry being amended."""
    item = state.item(ref if "." in ref else f"{record.entry.id}.{ref}")
    if item.record is not record:
        hint = "Strike the items of one entry at a time."
        raise HandoverError(f"{ref} is not in entry {record.entry.id}", hint=hint)
    return item


def _only_new(entry: Entry, additions: Entry) -> Entry:
    """The additions without what the entry has already."""
    for field in LIST_FIELDS:
        new = (item for item in additions.items(field) if not _has_item(entry.items(field), item))
        additions = additions.with_items(field, tuple(dict.fromkeys(new)))
    return additions._replace(
        completed="" if _has_lines(entry.completed, additions.completed) else additions.completed,
        notes="" if _has_lines(entry.notes, additions.notes) else additions.notes,
        scope=tuple(path for path in additions.scope if path not in entry.scope),
    )


def _has_item(items: tuple[Item, ...], new: Item) -> bool:
    return any(
        (gist(old.text), old.why, old.commit) == (gist(new.text), new.why, new.commit)
        and new.about in ((), old.about)
        and (not new.observed or (old.observed and new.fingerprint == old.fingerprint))
        for old in items
        if not old.struck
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
