"""A model's choice of facts: validated, and believed only as far as it quotes the conversation."""

import json
import re
from typing import Annotated, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator

from handover.config.yaml import MAX_BYTES, validate_model
from handover.errors import HandoverError
from handover.knowledge.extract.runs import validation_runs
from handover.knowledge.facts import Discard, FactKind, SaidBy
from handover.knowledge.proposal import ProposedFact, Text
from handover.model import PRIORITIES, Priority
from handover.secrets.scrub import scrub_all
from handover.transcripts.events import Message, Todo, Transcript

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
