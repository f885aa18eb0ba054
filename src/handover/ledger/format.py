"""Writing one entry as Markdown."""

from handover.errors import HandoverError
from handover.ledger.escape import entity, escape, escape_code
from handover.ledger.heading import COMMENT, format_comment, format_heading
from handover.ledger.parse import OBSERVED, parse_entry
from handover.model import KINDS, Entry, Field, Item

COMPLETED_LABEL = "✅ **Completed**"
LABELS = {field: f"{kind.emoji} **{kind.label}**" for field, kind in KINDS.items()}


def format_entry(entry: Entry) -> str:
    """The entry's text. Without an id it has no comment line, like one typed by hand."""
    opening = [format_heading(entry), *([format_comment(entry)] if entry.id else [])]
    return "\n".join([*opening, "", format_fields(entry)])


def format_fields(entry: Entry) -> str:
    paths = _code_spans(entry.scope)
    lines = _field("🎯 **Scope**", [paths] if paths else [])
    points = _points(entry.completed) if entry.completed else []
    lines += _field(COMPLETED_LABEL, [escape(point) for point in points])
    for field, label in LABELS.items():
        texts = [_item(field, item) for item in entry.items(field)]
        lines += _field(
            label, texts, listed=KINDS[field].always_listed, numbered=field == "backlog"
        )
    lines += _field("🗒️ **Notes**", [escape(entry.notes)] if entry.notes else [])
    if entry.unknown:
        lines.append(entry.unknown.rstrip("\n"))
    return "\n".join(lines) + "\n"


def reformat(text: str, entry: Entry) -> str:
    """`entry`, to take the place of this text, with the loose text that followed its fields."""
    remarks = f"\n{entry.remarks}\n" if entry.remarks else ""
    return format_entry(entry) + remarks + parse_entry(text).footer


def extend(text: str, entry: Entry, additions: Entry) -> str:
    """An entry's text with additions that make it `entry`. What was typed stays as it is."""
    old, fields, remarks, footer, doubts = parse_entry(text)
    if any(doubt.hides_entry for doubt in doubts):
        raise HandoverError(
            f"entry {old.id} is followed by one whose heading is mistyped or missing",
            hint="`handover validate` names the line. Correct it first. Nothing was written.",
        )
    if fields != format_entry(old):
        # A label may come twice, and its items are then read as one list.
        added = fields.removesuffix("\n") + f"\n{format_fields(additions)}{remarks}{footer}"
        if parse_entry(extended := restamp(added, entry)).entry == entry:
            return extended
    return reformat(text, entry)


def restamp(text: str, entry: Entry) -> str:
    """An entry's text with a comment line that fits `entry`, and all else as it was typed."""
    heading, _, body = text.replace("\r\n", "\n").partition("\n")
    if comment := COMMENT.match(body):
        body = body[comment.end() :]
    return f"{heading}\n{format_comment(entry)}\n{body.rstrip()}\n"


def _code_spans(paths: tuple[str, ...]) -> str:
    return ", ".join(f"`{escape_code(path)}`" for path in paths)


def _points(text: str) -> list[str]:
    """Lines that each start a sentence are a list; wrapped prose and paragraphs are not."""
    lines = text.split("\n")
    return lines if all(line[:1].isupper() for line in lines) else [text]


def _field(
    label: str, texts: list[str], *, listed: bool = False, numbered: bool = False
) -> list[str]:
    if not texts:
        return []
    if len(texts) == 1 and not listed:
        return [_hang(f"- {label}: ", texts[0], 2)]
    markers = (f"  {number}. " if numbered else "  - " for number in range(1, len(texts) + 1))
    items = (_hang(marker, text, len(marker)) for marker, text in zip(markers, texts, strict=True))
    return [f"- {label}:", *items]


def _hang(prefix: str, text: str, indent: int) -> str:
    first, *rest = text.split("\n")
    return "\n".join([prefix + first, *(" " * indent + line if line else "" for line in rest)])


def _item(field: Field, item: Item) -> str:
    # Next to the tildes that strike an item, one more could open a code fence.
    also = "~" if item.struck else ""
    text = escape(item.text, also)
    if item.why:
        text += f" **Why:** {escape(item.why, also)}"
    # No text can hold this label, and the first release keeps whatever follows it.
    observed = (OBSERVED, *item.fingerprint) if item.observed else ()
    if at := " ".join([item.commit, *observed]).strip():
        text += f" **At:** `{at}`"
    if item.about:
        text += f" **About:** {_code_spans(item.about)}"
    if item.struck:
        text = f"~~{text}~~"
    if field != "backlog":
        return text
    if text.startswith("**["):
        # Reading takes `**[high]**` for a priority.
        text = entity("*") + text[1:]
    priority = "" if item.priority == "normal" else f"[{item.priority.capitalize()} Priority] "
    return f"[{'x' if item.done else ' '}] {priority}{text}"
