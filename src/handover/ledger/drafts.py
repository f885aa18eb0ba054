"""Drafts of an entry that do not come as flags: YAML, JSON, Markdown, or the user's editor."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from handover.config.yaml import MAX_BYTES, Listed, parse_yaml, refuse_dropped_text, validate_model
from handover.errors import HandoverError
from handover.files import encode, prepare_file, read_input, remove_file, write_atomically
from handover.ledger import layout
from handover.ledger.blocks import outline
from handover.ledger.format import COMPLETED_LABEL, LABELS, format_entry
from handover.ledger.heading import MalformedError
from handover.ledger.parse import parse_entry, read_todo
from handover.ledger.write import PERSON, Written, add, default_task, now
from handover.model import KINDS, PRIORITY_WORDS, UNDATED, Caller, Entry, Item, Kind, Priority
from handover.project import Project

_HELP = """
<!-- Completed is required, and fields left empty are dropped. Put several items in a list under
their field. Follow a decision with **Why:** and its reason. Start a to-do with [high] or [low]. -->
"""


def _either(*names: str) -> object:
    return Field(validation_alias=AliasChoices(*names))


def _text_alone(value: object) -> object:
    return {"text": value} if isinstance(value, str) else value


def _priority_word(value: object) -> object:
    return PRIORITY_WORDS.get(value.lower(), value) if isinstance(value, str) else value


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class ItemData(_Strict):
    text: str
    why: str | None = None
    about: Listed[str] = []

    def item(self) -> Item:
        return Item(self.text, self.why or "", about=tuple(self.about))


class DecisionData(ItemData):
    text: Annotated[str, _either("text", "decision", "what")]
    why: Annotated[str | None, _either("why", "rationale", "reason")] = None


class TodoData(ItemData):
    priority: Annotated[Priority | None, BeforeValidator(_priority_word)] = None
    done: bool = False

    def item(self) -> Item:
        todo = Item(self.text, priority=self.priority) if self.priority else read_todo(self.text)
        return super().item()._replace(text=todo.text, priority=todo.priority, done=self.done)


class _EntryData(_Strict):
    completed: Listed[str] = []
    task: str = ""
    agent: str = ""
    scope: Listed[str] = []
    notes: str = ""


def shape_of(kind: Kind) -> Any:
    """Return the model of one item of this kind."""
    return {"decisions": DecisionData, "backlog": TodoData}.get(kind.field, ItemData)


def _list_of(kind: Kind) -> Any:
    """Return the type of a kind's key in a draft. An item may be given as its text alone."""
    item: Any = Annotated[shape_of(kind), BeforeValidator(_text_alone)]
    return Annotated[Listed[item], _either(*kind.keys)]


_LISTS: dict[str, Any] = {field: (_list_of(kind), []) for field, kind in KINDS.items()}
DraftData = create_model("DraftData", __base__=_EntryData, **_LISTS)
"""An entry's content. Keys are those of `log --json`, or the names of `add`'s flags."""


def read_draft(source: str | Path) -> Entry:
    """The draft in a file, or on standard input for `-`."""
    data, name = read_input(source, MAX_BYTES)
    if len(data) > MAX_BYTES:
        raise HandoverError(
            f"{name}: larger than {MAX_BYTES:,} bytes", hint="Is it the right file?"
        )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HandoverError(f"{name}:{line}: not UTF-8 text", hint="Save it as UTF-8.") from error
    if name.lower().endswith(".md") or outline(name, text).blocks:
        return _from_markdown(text, name)
    # JSON is nearly YAML, but for tabs and escaped surrogates. YAML's errors have line numbers.
    with suppress(ValueError, RecursionError, HandoverError):
        return draft_from_data(json.loads(text, object_pairs_hook=_without_repeats), name)
    document = parse_yaml(data, name)
    refuse_dropped_text(text, name)
    return draft_from_data(_without_final_newlines(document), name)


def draft_from_data(data: object, source: str = "the entry") -> Entry:
    """Validate parsed YAML or JSON. Scope paths are taken as given."""
    given = validate_model(DraftData, data, source)
    draft = Entry(
        completed="\n".join(given.completed),
        task=given.task,
        agent=given.agent,
        scope=tuple(given.scope),
        notes=given.notes,
    )
    for field in KINDS:
        draft = draft.with_items(field, tuple(data.item() for data in getattr(given, field)))
    return draft


def _without_final_newlines(node: object, depth: int = 4) -> object:
    """A block scalar ends in a newline that its writer did not mean. Edits in place."""
    if isinstance(node, dict | list) and depth:
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            node[key] = _without_final_newlines(node[key], depth - 1)
    return node.rstrip("\n") if isinstance(node, str) else node


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON would keep only the last value of a key that is given twice."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def _from_markdown(text: str, name: str) -> Entry:
    blocks = outline(name, text).blocks
    if len(blocks) != 1:
        raise HandoverError(
            f"{name}:{blocks[1].line if blocks else 1}: expected one entry, found {len(blocks)}",
            hint="HANDOVER_LOG.md shows an entry's shape. For a whole log, use `handover import`.",
        )
    block = blocks[0]
    try:
        entry, _, remarks, footer, _ = parse_entry(block.text, draft=True)
    except MalformedError as error:
        place = f"{name}:{block.line + error.offset}"
        raise HandoverError(f"{place}: {error.message}", hint=error.hint) from error
    around = "\n".join([text[: block.start], remarks + footer, text[block.end :]])
    loose = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", around).replace("\r\n", "\n").strip()
    notes = "\n".join(filter(None, (entry.notes, loose)))
    claims = tuple(run._replace(observed=False, fingerprint=()) for run in entry.validation)
    return entry._replace(notes=notes, validation=claims, remarks="", attributes=())


def add_from_editor(
    project: Project, caller: Caller, *, module: str | None = None, dry_run: bool = False
) -> Written:
    """Open a filled-in template, or the draft that was last rejected, and add what is saved."""
    file = prepare_file(project.local() / "draft.md")
    if not file.exists():
        write_atomically(file, encode(_template(project, caller)))
    try:
        project.repo.edit(file)
        draft = read_draft(file)._replace(time=UNDATED)
        written = add(project, draft, caller, module=module, dry_run=dry_run)
    except HandoverError as error:
        error.hint += f" Your draft is kept in {file}; `handover add` opens it again."
        raise
    if not dry_run:
        remove_file(file)
    return written


def _template(project: Project, caller: Caller) -> str:
    entry = Entry(
        time=now(),
        agent=caller.agent or PERSON,
        task=default_task(project),
        scope=layout.summarise(project, layout.unrecorded_paths(project)),
    )
    offered = (field for field, kind in KINDS.items() if kind.role not in ("proposal", "link"))
    labels = [COMPLETED_LABEL, *(LABELS[field] for field in offered)]
    return format_entry(entry) + "".join(f"- {label}: \n" for label in labels) + _HELP
