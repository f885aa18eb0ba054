"""Comparing two copies of one entry: by what they say, never by their bytes."""

from collections.abc import Iterable

from handover.findings import Finding
from handover.ledger.format import reformat
from handover.ledger.ids import gist
from handover.ledger.snapshot import Record
from handover.model import LIST_FIELDS, REDACTED, Entry, Item


def preserves(new: Entry, old: Entry) -> bool:
    """Whether `new` is `old` but for formatting, ticked checkboxes and redactions."""
    new, old = _with_places_as_text(new), _with_places_as_text(old)
    if _shape(new) != _shape(old):
        return False
    if any(was.done and not now.done for now, was in zip(new.backlog, old.backlog, strict=True)):
        return False
    # Loose text may be typed at the end of a file, whichever entry happens to be last.
    if gist(new.remarks).startswith(gist(old.remarks)):
        new = new._replace(remarks=old.remarks)
    pairs = zip(new.texts(), old.texts(), strict=True)
    return all(
        now == was or _same_or_redacted(gist(now), gist(was)) for (_, now), (_, was) in pairs
    )


def extends(new: Entry, old: Entry) -> bool:
    """Whether `new` is what amending can make of `old`: more text, more items, some struck."""
    trimmed = new._replace(
        completed=new.completed[: len(old.completed)],
        notes=new.notes[: len(old.notes)],
        unknown=new.unknown[: len(old.unknown)],
        scope=new.scope[: len(old.scope)],
        rev=old.rev,
        updated=old.updated,
        session=old.session,
    )
    for field in LIST_FIELDS:
        pairs = zip(new.items(field), old.items(field), strict=False)
        trimmed = trimmed.with_items(field, tuple(n._replace(struck=o.struck) for n, o in pairs))
    return preserves(trimmed, old)


def better_copy(one: Record, other: Record) -> Record | None:
    """The copy to keep, or None when they differ in a way that only a person can settle."""
    if one.entry.rev != other.entry.rev:
        return _with_marks_of(*sorted((one, other), key=lambda record: record.entry.rev))
    # Of two equal copies, keep the one that has travelled furthest.
    first, second = sorted((one, other), key=lambda record: (record.pending, not record.archived))
    if preserves(first.entry, second.entry):
        return first
    return second if preserves(second.entry, first.entry) else None


def one_copy_each(records: Iterable[Record]) -> tuple[dict[str, Record], list[Finding]]:
    """The best copy of each entry by id, and a finding for each pair that cannot be settled."""
    best: dict[str, Record] = {}
    rivals: list[Record] = []
    for record in records:
        kept = best.setdefault(record.entry.id, record)
        if kept is not record:
            best[record.entry.id] = better_copy(kept, record) or kept
            rivals += (kept, record)
    # A copy that tied with a rival may still lose to a third.
    unsettled = {r.block: r for r in rivals if not better_copy(best[r.entry.id], r)}
    return best, [conflict(best[rival.entry.id], rival) for rival in unsettled.values()]


def conflict(one: Record, other: Record) -> Finding:
    return Finding(
        "entry-conflict",
        f"entry {one.entry.id} differs from its copy at {one.path}:{one.line}, at the same rev",
        path=other.path,
        line=other.line,
        hint="Keep the right one: delete the other, or raise `rev` in the right one's comment.",
    )


def _with_marks_of(older: Record, newer: Record) -> Record:
    """The newer copy, with the ticks and redactions that were made in the older one meanwhile."""
    redacted = [
        line for _, text in older.entry.texts() for line in text.split("\n") if REDACTED in line
    ]

    def redact(line: str) -> str:
        fitting = (r for r in redacted if r != REDACTED and _same_or_redacted(gist(r), gist(line)))
        return next(fitting, line)

    ticked = {ref for ref, todo in older.entry.numbered("backlog") if todo.done}
    todos = (t._replace(done=t.done or ref in ticked) for ref, t in newer.entry.numbered("backlog"))
    entry = newer.entry.with_items("backlog", tuple(todos))
    entry = entry.with_texts(lambda text: "\n".join(map(redact, text.split("\n"))))
    if entry == newer.entry:
        return newer
    return Record(entry, newer.block._replace(text=reformat(newer.block.text, entry)), newer.ledger)


def _with_places_as_text(entry: Entry) -> Entry:
    """Return the entry as a release reads it that knows no `About`, and may have rewritten it."""

    def flattened(item: Item) -> Item:
        if not item.about:
            return item
        places = " **About:** " + ", ".join(f"`{place}`" for place in item.about)
        if item.why:
            return item._replace(why=item.why + places, about=())
        return item._replace(text=item.text + places, about=())

    for field in LIST_FIELDS:
        if any(item.about for item in entry.items(field)):
            entry = entry.with_items(field, tuple(map(flattened, entry.items(field))))
    return entry


def _shape(entry: Entry) -> object:
    """Everything but the texts and the checkboxes."""
    items = [
        [item.with_texts(lambda _: "")._replace(done=False) for item in entry.items(field)]
        for field in LIST_FIELDS
    ]
    minute = entry.time.strftime("%Y-%m-%d %H:%M %z" if entry.zoned else "%Y-%m-%d %H:%M")
    stamp = entry.rev, entry.updated, entry.author, entry.session
    return entry.id, minute, stamp, len(entry.scope), items


def _same_or_redacted(new: str, old: str) -> bool:
    first, *kept = new.split(REDACTED)
    if not kept:
        return new == old
    *middle, last = kept
    position = len(first)
    for part in middle:
        position = old.find(part, position + 1)
        if position < 0:
            return False
        position += len(part)
    return old.startswith(first) and old.endswith(last) and position < len(old) - len(last)
