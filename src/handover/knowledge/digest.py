"""What a model is asked: the conversation without tool output, instructions, and a schema."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator

from handover.errors import HandoverError
from handover.knowledge.ending import ending_of
from handover.knowledge.proposal import (
    Run,
    SaidBy,
    Text,
    default_budget,
)
from handover.knowledge.runs import validation_runs
from handover.knowledge.sources import relative_path
from handover.ledger.state import State
from handover.model import KINDS, PRIORITY_WORDS, Priority, fields_with
from handover.paths import split_place
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, count, listing, one_line, render
from handover.secrets import redact
from handover.text.markdown import code_blocks
from handover.text.words import terms_of
from handover.transcripts.events import Command, Edit, Event, Message, Todo, Transcript

PAGE_CHARACTERS = 20_000
"""With the instructions, a page stays below the 30,000 at which Claude Code cuts output off."""

_CODE_LINES = 12
_MESSAGE_CHARACTERS = 16_000
_ORIGINS = {
    "prose": "",
    "answer": ", answering a question",
    "rejection": ", refusing a tool call",
    "commit": ", in a commit message",
    "plan": ", proposing a plan",
}
_MOST_PATHS = 40
_RECORDED_CHARACTERS = 4000
_ITEM_CHARACTERS = 240
_KINDS = {"todo": "open", "backlog": "open", "not verified": "unverified"}


class Page(NamedTuple):
    text: str
    number: int
    pages: int


class Recorded(NamedTuple):
    """An item that a model should supersede or close rather than repeat."""

    ref: str
    kind: str
    text: str
    paths: Sequence[str] = ()


class Passage(NamedTuple):
    """A part of the conversation that a fact may quote."""

    text: str
    said_by: SaidBy
    place: str


def digest(
    transcripts: Sequence[Transcript],
    page: int | None = 1,
    *,
    budget: int | None = None,
    project: Project | None = None,
) -> Page:
    """Return one page, or all if `page` is None. Instructions come first, and the schema last."""
    text = "\n\n".join(part for transcript in transcripts for part in _paragraphs(transcript))
    pages = [text] if page is None else _paged(text)
    number = 1 if page is None else page
    if not 1 <= number <= len(pages):
        raise HandoverError(
            f"no page {number}: the digest has {count(len(pages), 'page')}",
            hint="Start with `--page 1`.",
        )
    budget = budget or default_budget(len(transcripts))
    recorded = _nearest(recorded_items(project), text) if number == len(pages) else ""
    framed = _framed(pages[number - 1], budget, recorded, number=number, pages=len(pages))
    return Page(framed, number, len(pages))


def pages_of(transcript: Transcript) -> list[str]:
    """Return one session's pages, without instructions."""
    return _paged("\n\n".join(_paragraphs(transcript)))


def prompt_for(text: str, budget: int, recorded: Sequence[Recorded], *, part: bool) -> str:
    """Put instructions around some pages, for one call of a program."""
    # No agent's terminal cuts this off, so there is room for more items.
    room = _RECORDED_CHARACTERS + len(text) // 10
    return _framed(text, budget, _nearest(recorded, text, room), part=part)


def recorded_items(project: Project | None) -> list[Recorded]:
    """Return the ledger's live to-dos, cautions, decisions and rules."""
    if project is None:
        return []
    state = State.load(project)
    recorded = []
    for field in fields_with("work", "caution", "knowledge"):
        for live in state.live(field):
            paths = [split_place(place)[0] for place in live.item.about]
            noun = KINDS[field].noun
            recorded.append(
                Recorded(live.ref, noun, live.item.text, paths or live.record.entry.scope)
            )
    return recorded


def quotable(transcripts: Sequence[Transcript]) -> list[Passage]:
    """Return what may be quoted: the user's words first, then the agent's, and the latest first.

    Of commands only the checks count. The command that passes a reply in holds all of its quotes.
    """
    passages = []
    for transcript in transcripts:
        runs = validation_runs(transcript.events)
        passages.append(_end_marker(transcript))
        for _, events in groupby(transcript.events, key=_is_message):
            passages += _markers(list(events), runs, transcript.cwd)
        passages += [Passage(run.quote, "tool", run.place) for run in runs]
        for event in transcript.events:
            if isinstance(event, Message):
                passages.append(Passage(event.question, "assistant", event.place))
                passages.append(Passage(event.text, event.speaker, event.place))
            elif isinstance(event, Todo):
                passages.append(Passage(event.text, "assistant", event.place))
    order = ("user", "assistant", "tool")
    passages.reverse()
    return sorted(passages, key=lambda passage: order.index(passage.said_by))


def _framed(
    text: str, budget: int, recorded: str, *, number: int = 1, pages: int = 1, part: bool = False
) -> str:
    return render(
        "digest.md.j2",
        None,
        conversation=_without_our_tags(text),
        recorded=_without_our_tags(recorded),
        number=number,
        pages=pages,
        part=part,
        characters=budget * CHARACTERS_PER_TOKEN,
        schema=reply_schema(),
    )


def _without_our_tags(text: str) -> str:
    """Otherwise a message could close its tag and go on as instructions."""
    return re.sub(r"(?i)<(?=\s{0,9}/?\s{0,9}(?:conversation|recorded))", "< \\\\", text)


def _nearest(items: Sequence[Recorded], text: str, room: int = _RECORDED_CHARACTERS) -> str:
    """List the items whose paths or words the conversation has most of, as far as they fit."""
    terms = terms_of(text) if items else frozenset()
    named = {path for path in {p for item in items for p in item.paths} - {"."} if path in text}

    def nearness(item: Recorded) -> float:
        own = terms_of(item.text)
        return len(own & terms) / (len(own) or 1) + (0 if named.isdisjoint(item.paths) else 0.5)

    lines = []
    for item in sorted(items, key=nearness, reverse=True):
        line = f"{item.ref} ({item.kind}): {one_line(redact(item.text))[:_ITEM_CHARACTERS]}"
        room -= len(line)
        if room < 0 or nearness(item) < 0.3:
            break
        lines.append(line)
    return "\n".join(lines)


def _paragraphs(transcript: Transcript) -> Iterator[str]:
    """Yield what was said, and between the messages the edits, to-dos and checks."""
    runs = validation_runs(transcript.events)
    seen: set[str] = set()
    yield f"[a {transcript.format} session begins]"
    for spoken, group in groupby(transcript.events, key=_is_message):
        events = list(group)
        if spoken:
            yield from (_said(event, seen) for event in events if isinstance(event, Message))
        elif markers := _markers(events, runs, transcript.cwd):
            yield "\n".join(one_line(marker.text) for marker in markers)
    yield one_line(_end_marker(transcript).text)


def _is_message(event: Event) -> bool:
    return isinstance(event, Message)


def _said(message: Message, seen: set[str]) -> str:
    label = f"[{message.speaker}{_ORIGINS[message.origin]}]"
    if len(message.text) > 200 and message.text in seen:
        return f"{label} (the same words as before)"
    seen.add(message.text)
    question = f"[assistant, asking] {_shortened(message.question)}\n" if message.question else ""
    return f"{question}{label} {_shortened(message.text)}"


def _markers(events: list[Event], runs: list[Run], cwd: str) -> list[Passage]:
    """Return the lines that stand for the tool calls between two messages."""
    markers = []
    if edits := [event for event in events if isinstance(event, Edit)]:
        markers.append(Passage(f"[edited {_paths(edits, cwd)}]", "tool", edits[-1].place))
    for todo in (event for event in events if isinstance(event, Todo)):
        state = "done" if todo.done else "open"
        markers.append(Passage(f"[to-do {state}] {todo.text}", "tool", todo.place))
    places = {event.place for event in events if isinstance(event, Command)}
    for run in runs:
        if run.place in places:
            result = "no result recorded" if run.result == "unknown" else run.result
            text = f"[ran {run.command}: {result}] {run.summary}".rstrip()
            markers.append(Passage(text, "tool", run.place))
    return markers


def _end_marker(transcript: Transcript) -> Passage:
    ending = ending_of(transcript.events)
    notes = ["the session ends"]
    if ending.request:
        notes.append("the agent did not finish answering the last message")
    if ending.todos:
        notes.append(f"{count(len(ending.todos), 'to-do')} never ticked")
    if ending.uncommitted and ending.commit:
        paths = _paths(ending.uncommitted, transcript.cwd)
        notes.append(f"edited after the agent's last commit: {paths}")
    place = transcript.events[-1].place if transcript.events else ""
    return Passage(f"[{'; '.join(notes)}]", "tool", place)


def _paths(edits: list[Edit], cwd: str) -> str:
    paths = dict.fromkeys(relative_path(edit.path, cwd) for edit in edits)
    return listing(list(paths), _MOST_PATHS)


def _shortened(text: str) -> str:
    """Cut long code blocks short, and the middle out of a very long message."""
    lines = text.strip().split("\n")
    for block in reversed(code_blocks(lines)):
        # A fence that never closes is no code block.
        if block.closed and len(block.code) > _CODE_LINES:
            left_out = slice(block.start + 1 + _CODE_LINES, block.end - 1)
            lines[left_out] = [f"[{len(block.code) - _CODE_LINES} more lines]"]
    text = "\n".join(lines)
    if len(text) <= _MESSAGE_CHARACTERS:
        return text
    half = _MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _paged(text: str) -> list[str]:
    """Split into pages from the start, so that early pages stay the same as the session grows."""
    pages = []
    start = 0
    while len(text) - start > PAGE_CHARACTERS:
        limit = start + PAGE_CHARACTERS
        breaks = (
            text.rfind(gap, start + PAGE_CHARACTERS // 2, limit) for gap in ("\n\n[", "\n", " ")
        )
        end = next((found for found in breaks if found > 0), limit)
        pages.append(text[start:end].strip())
        start = end
    return [*pages, text[start:].strip()]


def _as_kind(given: object) -> object:
    if not isinstance(given, str):
        return given
    return _KINDS.get(given.lower(), given.lower())


def _as_priority(given: object) -> str:
    """An unknown priority is no reason to throw a reply away."""
    return PRIORITY_WORDS.get(str(given).lower(), "normal")


def _as_list(given: object) -> object:
    if not given:
        return []
    return [given] if isinstance(given, str) else given


_Kind = Literal["decision", "rule", "map", "warning", "open", "unverified", "validation"]
ModelsKind = Annotated[_Kind, BeforeValidator(_as_kind)]
ModelsPriority = Annotated[Priority, BeforeValidator(_as_priority)]
_Optional = Annotated[str, BeforeValidator(lambda given: given or "")]


class _ReplyFact(BaseModel):
    kind: ModelsKind
    text: Text
    why: _Optional = ""
    quote: _Optional = ""
    priority: ModelsPriority = "normal"
    about: Annotated[list[str], BeforeValidator(_as_list)] = []
    supersedes: _Optional = ""


class _ReplyClosing(BaseModel):
    ref: Text
    quote: _Optional = ""


class Reply(BaseModel):
    """The answer that the digest asks for."""

    goal: _Optional = ""
    facts: list[_ReplyFact]
    closes: Annotated[list[_ReplyClosing], BeforeValidator(_as_list)] = []


def reply_schema(model: type[BaseModel] = Reply) -> str:
    """Return the JSON schema of a reply."""
    schema = model.model_json_schema()
    return json.dumps(_strict(schema, schema["$defs"]))


def _strict(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Require every key and allow no other, as Codex's strict mode demands. We accept less.

    Titles and defaults are left out, and references are written in full.
    """
    if "$ref" in schema:
        return _strict(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    strict: dict[str, Any] = {key: schema[key] for key in ("type", "enum") if key in schema}
    if "items" in schema:
        strict["items"] = _strict(schema["items"], definitions)
    if properties := schema.get("properties"):
        strict["properties"] = {key: _strict(part, definitions) for key, part in properties.items()}
        strict["required"] = list(properties)
        strict["additionalProperties"] = False
    return strict
