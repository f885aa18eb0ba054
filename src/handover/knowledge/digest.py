"""What a model is asked, and what it answers.

The digest is the conversation without tool output, with instructions. Of the reply, a fact is kept
only if its quote is found in the conversation.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator

from handover.config.yaml import MAX_BYTES, validate_model
from handover.errors import HandoverError
from handover.knowledge.proposal import (
    BUDGET,
    WORD,
    Discard,
    Extraction,
    Fact,
    FactKind,
    SaidBy,
    Text,
)
from handover.knowledge.runs import validation_runs
from handover.knowledge.sources import relative_path
from handover.model import PRIORITY_WORDS, Priority
from handover.render import CHARACTERS_PER_TOKEN, count, listing, one_line, render
from handover.secrets.scrub import scrub_all
from handover.text.markdown import code_blocks
from handover.transcripts.events import Edit, Event, Message, Todo, Transcript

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

_MOST_FACTS = 500
_SHORTEST_QUOTE = 12
_NO_QUOTE = "its quote is not in the conversation"
_KINDS = {"todo": "open", "backlog": "open"}


class Page(NamedTuple):
    text: str
    number: int
    pages: int


def digest(
    transcripts: Sequence[Transcript], page: int | None = 1, *, budget: int | None = None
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
    budget = budget or BUDGET * len(transcripts)
    return Page(_framed(pages[number - 1], number, len(pages), budget), number, len(pages))


def _framed(text: str, number: int, pages: int, budget: int) -> str:
    return render(
        "digest.md.j2",
        None,
        # Otherwise a message could close the <conversation> tag and go on as instructions.
        conversation=re.sub(r"(?i)<(?=\s{0,9}/?\s{0,9}conversation)", "< \\\\", text),
        number=number,
        pages=pages,
        characters=budget * CHARACTERS_PER_TOKEN,
        schema=reply_schema(),
    )


def _paragraphs(transcript: Transcript) -> Iterator[str]:
    """Yield what was said, and between the messages the edits, to-dos and checks."""
    runs = {run.place: run for run in validation_runs(transcript.events)}
    seen: set[str] = set()
    yield f"[a {transcript.format} session begins]"
    for spoken, group in groupby(transcript.events, key=lambda event: isinstance(event, Message)):
        events = list(group)
        if spoken:
            yield from (_said(event, seen) for event in events if isinstance(event, Message))
            continue
        notes = list(_edits_and_todos(events, transcript.cwd))
        for place in dict.fromkeys(event.place for event in events):
            if run := runs.get(place):
                notes.append(f"[ran {run.quote}: {run.result}]")
        if notes:
            yield "\n".join(map(one_line, notes))


def _said(message: Message, seen: set[str]) -> str:
    label = f"[{message.speaker}{_ORIGINS[message.origin]}]"
    if len(message.text) > 200 and message.text in seen:
        return f"{label} (the same words as before)"
    seen.add(message.text)
    question = f"[assistant, asking] {_shortened(message.question)}\n" if message.question else ""
    return f"{question}{label} {_shortened(message.text)}"


def _edits_and_todos(events: list[Event], cwd: str) -> Iterator[str]:
    edited = (relative_path(event.path, cwd) for event in events if isinstance(event, Edit))
    if paths := list(dict.fromkeys(edited)):
        yield f"[edited {listing(paths, 6)}]"
    for todo in (event for event in events if isinstance(event, Todo)):
        yield f"[to-do {'done' if todo.done else 'open'}] {todo.text}"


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


_Optional = Annotated[str, BeforeValidator(lambda given: given or "")]


class _ReplyFact(BaseModel):
    kind: Annotated[FactKind, BeforeValidator(_as_kind)]
    text: Text
    why: _Optional = ""
    quote: _Optional = ""
    priority: Annotated[Priority, BeforeValidator(_as_priority)] = "normal"


class _Reply(BaseModel):
    goal: _Optional = ""
    facts: list[_ReplyFact]


def reply_schema() -> str:
    """Return the JSON schema of a reply."""
    schema = _Reply.model_json_schema()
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


class _Passage(NamedTuple):
    """A part of the conversation that a fact may quote."""

    text: str
    words: str
    said_by: SaidBy
    place: str


def verify_reply(data: bytes, source: str, transcript: Transcript) -> Extraction:
    """Return the reply's facts, each with its quote in the conversation's own spelling.

    A fact whose quote is not found is discarded. A reply that cannot be read is an error.
    """
    reply = _parse(data, source)
    texts = [text for fact in reply.facts for text in (fact.text, fact.why, fact.quote)]
    clean = scrub_all([reply.goal, *texts], set(transcript.secrets))
    passages = _passages(transcript)
    facts, discarded = [], []
    for claimed in reply.facts:
        passage = _locate(clean[claimed.quote], passages)
        if passage is None:
            discarded.append(Discard(text=clean[claimed.text], reason=_NO_QUOTE))
            continue
        fact = Fact.new(
            clean[claimed.text],
            kind=claimed.kind,
            why=clean[claimed.why],
            priority=claimed.priority,
            quote=passage.text,
            said_by=passage.said_by,
            place=passage.place,
        )
        facts.append(fact)
    return Extraction(tuple(facts), tuple(discarded), clean[reply.goal])


def _parse(data: bytes, source: str) -> _Reply:
    document = _document(data, source)
    if isinstance(document, list):
        document = {"facts": document}
    if not isinstance(document, dict):
        raise HandoverError(f"{source}: not a JSON object with `facts`")
    reply = validate_model(_Reply, document, source)
    if len(reply.facts) > _MOST_FACTS:
        raise HandoverError(f"{source}: more than {_MOST_FACTS} facts")
    return reply


def _document(data: bytes, source: str) -> object:
    """Find the JSON in a reply. Models wrap it in a fence and in prose, whatever they are told."""
    if len(data) > MAX_BYTES:
        raise HandoverError(f"{source}: larger than {MAX_BYTES:,} bytes")
    text = data.decode("utf-8-sig", "replace").lstrip()
    start = re.search(r'\{\s*"|\[\s*\{', text)
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)[0]
    except json.JSONDecodeError as error:
        raise HandoverError(f"{source}:{error.lineno}: not JSON: {error.msg.lower()}") from error
    except (RecursionError, ValueError) as error:
        raise HandoverError(f"{source}: nested too deeply, or holds a huge number") from error


def _passages(transcript: Transcript) -> list[_Passage]:
    """Return what may be quoted: the user's words first, and otherwise the latest first.

    Of commands only the checks count. The command that passes a reply in holds all of its quotes.
    """
    said: list[tuple[str, SaidBy, str]] = []
    for event in reversed(transcript.events):
        if isinstance(event, Message):
            said += [(event.text, event.speaker, event.place)]
            said += [(event.question, "assistant", event.place)]
        elif isinstance(event, Todo):
            said += [(event.text, "assistant", event.place)]
    said.sort(key=lambda passage: passage[1] != "user")
    said += [(run.quote, "tool", run.place) for run in validation_runs(transcript.events)]
    return [_Passage(text, _words(text), by, place) for text, by, place in said if text]


def _words(text: str) -> str:
    """Drop what models change as they copy: case, spacing, markup and punctuation."""
    return f" {' '.join(word.lower() for word in WORD.findall(text))} "


def _locate(quote: str, passages: list[_Passage]) -> _Passage | None:
    """Find the quoted part of a passage. A quote of a word or two must be the whole passage."""
    words = _words(quote)
    if not words.strip():
        return None
    short = len(words.strip()) < _SHORTEST_QUOTE
    for passage in passages:
        at = passage.words.find(words)
        if at < 0 or (short and words != passage.words):
            continue
        if quote.strip() in passage.text:
            return passage._replace(text=quote.strip())
        first = passage.words.count(" ", 0, at)
        found = list(WORD.finditer(passage.text))[first : first + len(words.split())]
        return passage._replace(text=passage.text[found[0].start() : found[-1].end()])
    return None
