"""A model's choice of facts: validated, and believed only as far as it quotes the conversation.

The conversation without the noise, for a model to choose the facts from.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator

from handover.config.yaml import MAX_BYTES, validate_model
from handover.errors import HandoverError
from handover.knowledge.proposal import BUDGET, Discard, FactKind, ProposedFact, SaidBy, Text
from handover.knowledge.runs import validation_runs
from handover.knowledge.sources import relative_path
from handover.model import PRIORITIES, Priority
from handover.render import CHARACTERS_PER_TOKEN, count, listing, one_line, render
from handover.secrets.scrub import scrub_all
from handover.transcripts.events import Edit, Event, Message, Todo, Transcript

_FACT_PROPERTIES = {
    "kind": {"type": "string", "enum": list(get_args(FactKind))},
    "text": {"type": "string"},
    "why": {"type": "string"},
    "quote": {"type": "string"},
    "priority": {"type": "string", "enum": list(PRIORITIES)},
}
_FACT_SCHEMA = {
    "type": "object",
    "properties": _FACT_PROPERTIES,
    "required": list(_FACT_PROPERTIES),
    "additionalProperties": False,
}
REPLY_SCHEMA = {
    "type": "object",
    "properties": {"goal": {"type": "string"}, "facts": {"type": "array", "items": _FACT_SCHEMA}},
    "required": ["goal", "facts"],
    "additionalProperties": False,
}
"""Every key is required and no other allowed, as Codex's strict mode demands. We ask for less."""

MOST_FACTS = 500
_SHORTEST_QUOTE = 12
_NO_QUOTE = "its quote is not in the conversation"
_WORD = re.compile(r"[^\W_]+")
_KINDS = {"todo": "open", "backlog": "open"}
_PRIORITIES = {"high": "high", "critical": "high", "urgent": "high", "low": "low"}


def _as_kind(given: object) -> object:
    return _KINDS.get(given.lower(), given.lower()) if isinstance(given, str) else given


def _as_priority(given: object) -> str:
    """`medium`, or a number, is no reason to throw a reply away."""
    return _PRIORITIES.get(str(given).lower(), "normal")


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


class Verified(NamedTuple):
    goal: str
    facts: list[ProposedFact]
    """Without ids and destinations so far."""
    thrown_out: list[Discard]


class _Passage(NamedTuple):
    text: str
    words: str
    said_by: SaidBy
    place: str


def verify_reply(data: bytes, source: str, transcript: Transcript) -> Verified:
    """The reply's facts, each with its quote as the conversation has it. Nonsense raises."""
    reply = _parse(data, source)
    texts = [reply.goal, *(t for f in reply.facts for t in (f.text, f.why, f.quote))]
    clean = scrub_all(texts, set(transcript.secrets))
    passages = _passages(transcript)
    facts, thrown_out = [], []
    for fact in reply.facts:
        text, why = clean[fact.text], clean[fact.why]
        if found := _locate(clean[fact.quote], passages):
            evidence = {"quote": found.text, "said_by": found.said_by, "place": found.place}
            told = fact.model_dump() | {"id": "?", "text": text, "why": why}
            facts.append(ProposedFact.model_validate(told | evidence))
        else:
            thrown_out.append(Discard(text, _NO_QUOTE, ""))
    return Verified(clean[reply.goal], facts, thrown_out)


def _parse(data: bytes, source: str) -> _Reply:
    document = _document(data, source)
    document = {"facts": document} if isinstance(document, list) else document
    if not isinstance(document, dict):
        raise HandoverError(f"{source}: not a JSON object with `facts`")
    reply = validate_model(_Reply, document, source)
    if len(reply.facts) > MOST_FACTS:
        raise HandoverError(f"{source}: more than {MOST_FACTS} facts")
    return reply


def _document(data: bytes, source: str) -> object:
    """Models wrap JSON in a fence and in pleasantries, whatever they are told."""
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
    """What may be quoted: the user's words first, and then the latest.

    Of commands only the checks count, or the command that carries a reply would vouch for it.
    """
    said: list[tuple[str, SaidBy, str]] = []
    for event in reversed(transcript.events):
        if isinstance(event, Message):
            said += [(event.text, event.speaker, event.place)]
            said += [(event.question, "assistant", event.place)]
        elif isinstance(event, Todo):
            said += [(event.text, "assistant", event.place)]
    said.sort(key=lambda passage: passage[1] != "user")
    said += [(run.quote, "tool", run.place) for run in validation_runs(transcript)]
    return [_Passage(text, _words(text), by, place) for text, by, place in said if text]


def _words(text: str) -> str:
    """Text without what models change as they copy: case, spacing, markup and punctuation."""
    return f" {' '.join(word.lower() for word in _WORD.findall(text))} "


def _locate(quote: str, passages: list[_Passage]) -> _Passage | None:
    """The part of a passage that was quoted. A word or two must be the whole passage."""
    words = _words(quote)
    short = len(words) - 2 < _SHORTEST_QUOTE
    for passage in passages if words.strip() else ():
        at = passage.words.find(words)
        if at < 0 or (short and words != passage.words):
            continue
        if quote.strip() in passage.text:
            return passage._replace(text=quote.strip())
        first = passage.words.count(" ", 0, at)
        found = list(_WORD.finditer(passage.text))[first : first + len(words.split())]
        return passage._replace(text=passage.text[found[0].start() : found[-1].end()])
    return None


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


class Page(NamedTuple):
    text: str
    number: int
    pages: int


def digest(
    transcripts: Sequence[Transcript], page: int | None = 1, *, budget: int | None = None
) -> Page:
    """One page, or with None all of it. The instructions open it and the schema ends it."""
    text = conversation(transcripts)
    pages = [text] if page is None else _paged(text)
    number = 1 if page is None else page
    if not 1 <= number <= len(pages):
        raise HandoverError(
            f"no page {number}: the digest has {count(len(pages), 'page')}",
            hint="Start with `--page 1`.",
        )
    budget = budget or BUDGET * len(transcripts)
    return Page(_framed(pages[number - 1], number, len(pages), budget), number, len(pages))


def conversation(transcripts: Sequence[Transcript]) -> str:
    """What was said, with a line for each run of edits and for each check's last result."""
    return "\n\n".join(part for transcript in transcripts for part in _parts(transcript))


def _framed(text: str, number: int, pages: int, budget: int) -> str:
    return render(
        "digest.md.j2",
        None,
        # Else the conversation could end itself, and go on as instructions.
        conversation=re.sub(r"(?i)<(?=\s{0,9}/?\s{0,9}conversation)", "< \\\\", text),
        number=number,
        pages=pages,
        characters=budget * CHARACTERS_PER_TOKEN,
        schema=json.dumps(REPLY_SCHEMA),
    )


def _parts(transcript: Transcript) -> Iterator[str]:
    runs = {run.place: run for run in validation_runs(transcript)}
    seen: set[str] = set()
    yield f"[a {transcript.format} session begins]"
    for spoken, group in groupby(transcript.events, key=lambda event: isinstance(event, Message)):
        events = list(group)
        if spoken:
            yield from (_said(event, seen) for event in events if isinstance(event, Message))
            continue
        checks = [runs[place] for place in dict.fromkeys(e.place for e in events) if place in runs]
        notes = [*_done(events, transcript.cwd), *(f"[ran {r.quote}: {r.result}]" for r in checks)]
        if notes:
            yield "\n".join(map(one_line, notes))


def _said(message: Message, seen: set[str]) -> str:
    label = f"[{message.speaker}{_ORIGINS[message.origin]}]"
    if len(message.text) > 200 and message.text in seen:
        return f"{label} (the same words as before)"
    seen.add(message.text)
    question = f"[assistant, asking] {_shortened(message.question)}\n" if message.question else ""
    return f"{question}{label} {_shortened(message.text)}"


def _done(events: list[Event], cwd: str) -> Iterator[str]:
    edited = (relative_path(event.path, cwd) for event in events if isinstance(event, Edit))
    if paths := list(dict.fromkeys(edited)):
        yield f"[edited {listing(paths, 6)}]"
    for todo in (event for event in events if isinstance(event, Todo)):
        yield f"[to-do {'done' if todo.done else 'open'}] {todo.text}"


def _shortened(text: str) -> str:
    """Without the bulk of code blocks and of pasted logs."""
    kept: list[str] = []
    fenced = 0
    for line in text.strip().split("\n"):
        if line.lstrip().startswith("```") and line.count("```") == 1:
            kept += [f"[{fenced - _CODE_LINES - 1} more lines]"] * (fenced > _CODE_LINES + 1)
            fenced = 0 if fenced else 1
        elif fenced:
            fenced += 1
        if fenced <= _CODE_LINES + 1:
            kept.append(line)
    # A fence that never closes is no code block.
    text = text.strip() if fenced else "\n".join(kept)
    if len(text) <= _MESSAGE_CHARACTERS:
        return text
    half = _MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _paged(text: str) -> list[str]:
    """Pages fill from the start, so they stay the same while the session goes on."""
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
