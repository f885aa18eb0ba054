"""Comparing two copies of one entry: by what they say, never by their bytes."""

import re
from collections.abc import Iterable

from handover.findings import Finding
from handover.ledger.format import reformat
from handover.ledger.ids import gist, without_link_marks
from handover.ledger.snapshot import Record
from handover.model import LIST_FIELDS, REDACTED, Entry, Item

_HEADING_STOPS = ".,;:!\u3002"
"""What a formatter may take off the end of a heading."""


def preserves(new: Entry, old: Entry) -> bool:
    """Whether `new` is `old` but for formatting, ticked checkboxes and redactions."""
    new, old = _with_places_as_text(new), _with_places_as_text(old)
    if _shape(new) != _shape(old):
        return False
    if any(was.done and not now.done for now, was in zip(new.backlog, old.backlog, strict=True)):
        return False
    # Loose text may be typed at the end of a file, whichever entry happens to be last.
    if wording(new.remarks).startswith(wording(old.remarks)):
        new = new._replace(remarks=old.remarks)
    if new.task.rstrip(_HEADING_STOPS) == old.task.rstrip(_HEADING_STOPS):
        new = new._replace(task=old.task)
    pairs = zip(new.texts(), old.texts(), strict=True)
    return all(_same_or_redacted(now, was) for (_, now), (_, was) in pairs)


def extends(new: Entry, old: Entry) -> bool:
    """Whether `new` is what amending can make of `old`: more text, more items, some struck."""
    trimmed = new._replace(
        completed=_without_additions(new.completed, old.completed),
        notes=_without_additions(new.notes, old.notes),
        unknown=_without_additions(new.unknown, old.unknown),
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
    """Return a copy that holds all that both do, or None if only a person can make one."""
    # Of two copies with the same rev, keep the one that has travelled furthest.
    first, second = sorted((one, other), key=lambda r: (-r.entry.rev, r.pending, not r.archived))
    is_tie = first.entry.rev == second.entry.rev and not preserves(first.entry, second.entry)
    if is_tie and extends(second.entry, first.entry):
        first, second = second, first
    merged = _with_marks_of(second, first)
    return merged if extends(merged.entry, second.entry) else None


def one_copy_each(records: Iterable[Record]) -> tuple[dict[str, Record], list[Finding]]:
    """The best copy of each entry by id, and a finding for each pair that cannot be settled."""
    best: dict[str, Record] = {}
    rivals: list[Record] = []
    for record in records:
        kept = best.setdefault(record.entry.id, record)
        if kept is not record:
            best[record.entry.id] = better_copy(kept, record) or max(kept, record, key=_rev)
            rivals += (kept, record)
    # A copy that tied with a rival may still lose to a third.
    unsettled = {r.block: r for r in rivals if not better_copy(best[r.entry.id], r)}
    return best, [conflict(best[rival.entry.id], rival) for rival in unsettled.values()]


def conflict(one: Record, other: Record) -> Finding:
    id = one.entry.id
    return Finding(
        "entry-conflict",
        f"entry {id} and its copy at {one.path}:{one.line} each say something that the other lacks",
        path=other.path,
        line=other.line,
        hint="Delete one of them, then add what only that one said: "
        f'handover amend {id} --warning "…"',
    )


def _with_marks_of(other: Record, kept: Record) -> Record:
    """Return the kept copy with the other's ticks, strikes, redactions and unknown attributes."""
    said = (line for _, text in other.entry.texts() for line in text.split("\n"))
    redacted = [line for line in said if REDACTED in line and line != REDACTED]

    def redact(line: str) -> str:
        return next((clean for clean in redacted if _same_or_redacted(clean, line)), line)

    entry = kept.entry.with_texts(lambda text: "\n".join(map(redact, text.split("\n"))))
    for field in LIST_FIELDS:
        items = list(entry.items(field))
        for position, (ours, theirs) in enumerate(
            zip(items, other.entry.items(field), strict=False)
        ):
            struck = ours.struck or theirs.struck
            items[position] = ours._replace(done=ours.done or theirs.done, struck=struck)
        entry = entry.with_items(field, tuple(items))
    names = {word.partition("=")[0] for word in entry.attributes}
    missing = [word for word in other.entry.attributes if word.partition("=")[0] not in names]
    entry = entry._replace(attributes=(*entry.attributes, *missing))
    if entry == kept.entry:
        return kept
    return Record(entry, kept.block._replace(text=reformat(kept.block.text, entry)), kept.ledger)


def wording(text: str) -> str:
    """Return a text without all that a Markdown formatter may change.

    This goes further than `gist`, which must stay as it is because ids are derived from it.
    """
    if "&" in text:
        from html import unescape

        text = unescape(text)
    if "<" in text or "](" in text:
        text = without_link_marks(text)
    if "|" in text:
        text = re.sub(r"(?<![^\s|:])-+(?=[\s:]*(?:\||$))", "-", text, flags=re.MULTILINE)
    return gist(text.replace("~~~", "```"))


def _rev(record: Record) -> int:
    return record.entry.rev


def _without_additions(new: str, old: str) -> str:
    """Return as much of an amended text as stands for the old one."""
    if wording(new).startswith(wording(old)):
        return old
    return "\n".join(new.split("\n")[: old.count("\n") + 1])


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
    # Rewrapping moves a dash or a number to or from the start of a line, where it is a marker.
    if new == old or wording(" ".join(new.split())) == wording(" ".join(old.split())):
        return True
    new, old = wording(new), wording(old)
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
