"""A model's reply. A fact in it is kept only if its quote is found in the conversation."""

import json
import re
from collections.abc import Sequence

from handover.config.yaml import MAX_BYTES, validate_model
from handover.errors import HandoverError
from handover.files import decode_saved
from handover.knowledge.digest import Passage, Reply, quotable
from handover.knowledge.proposal import (
    WORD,
    Closing,
    Discard,
    Extraction,
    Fact,
)
from handover.model import MOST_PLACES
from handover.secrets.scrub import scrub_all
from handover.transcripts.events import Transcript

NO_QUOTE = "its quote is not in the conversation"

_MOST_FACTS = 500
_SHORTEST_QUOTE = 12


def verify_reply(data: bytes, source: str, transcripts: Sequence[Transcript]) -> Extraction:
    """Return the reply's facts, each with its quote in the conversation's own spelling.

    A fact whose quote is not found is discarded. A reply that cannot be read is an error.
    """
    reply = _parse(data, source)
    texts = [
        text for fact in reply.facts for text in (fact.text, fact.why, fact.quote, *fact.about)
    ]
    texts += [reply.goal, *(closing.quote for closing in reply.closes)]
    clean = scrub_all(texts, set(transcripts[-1].secrets))
    passages = [(passage, _words(passage.text)) for passage in quotable(transcripts)]
    facts, discarded = [], []
    for claimed in reply.facts:
        passage = _locate(clean[claimed.quote], passages)
        if passage is None:
            discarded.append(Discard(text=clean[claimed.text], reason=NO_QUOTE))
            continue
        fact = Fact.new(
            clean[claimed.text],
            kind=claimed.kind,
            why=clean[claimed.why],
            priority=claimed.priority,
            about=[clean[place] for place in claimed.about[:MOST_PLACES]],
            supersedes=_as_ref(claimed.supersedes),
            quote=passage.text,
            said_by=passage.said_by,
            place=passage.place,
        )
        facts.append(fact)
    closes = tuple(
        Closing.new(ref, quote=passage.text, place=passage.place)
        for closing in reply.closes[:_MOST_FACTS]
        if (ref := _as_ref(closing.ref)) and (passage := _locate(clean[closing.quote], passages))
    )
    found = Extraction(tuple(facts), tuple(discarded), clean[reply.goal])
    return found._replace(closes=closes) if "closes" in reply.model_fields_set else found


def _as_ref(given: str) -> str:
    return given.strip("`[] ").lower()


def _parse(data: bytes, source: str) -> Reply:
    document = find_json(data, source)
    if isinstance(document, list):
        document = {"facts": document}
    if not isinstance(document, dict):
        raise HandoverError(f"{source}: not a JSON object with `facts`")
    reply = validate_model(Reply, document, source)
    if len(reply.facts) > _MOST_FACTS:
        raise HandoverError(f"{source}: more than {_MOST_FACTS} facts")
    return reply


def find_json(data: bytes, source: str) -> object:
    """Find the JSON in a reply. Models wrap it in a fence and in prose, whatever they are told."""
    if len(data) > MAX_BYTES:
        raise HandoverError(f"{source}: larger than {MAX_BYTES:,} bytes")
    text = decode_saved(data).lstrip()
    start = re.search(r'\{\s*"|\[\s*\{', text)
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)[0]
    except json.JSONDecodeError as error:
        raise HandoverError(f"{source}:{error.lineno}: not JSON: {error.msg.lower()}") from error
    except (RecursionError, ValueError) as error:
        raise HandoverError(f"{source}: nested too deeply, or holds a huge number") from error


def _words(text: str) -> str:
    """Drop what models change as they copy: case, spacing, markup and punctuation."""
    return f" {' '.join(word.lower() for word in WORD.findall(text))} "


def _locate(quote: str, passages: list[tuple[Passage, str]]) -> Passage | None:
    """Find the quoted part of a passage. A quote of a word or two must be the whole passage."""
    words = _words(quote)
    if not words.strip():
        return None
    short = len(words.strip()) < _SHORTEST_QUOTE
    for passage, its_words in passages:
        at = its_words.find(words)
        if at < 0 or (short and words != its_words):
            continue
        if quote.strip() in passage.text:
            return passage._replace(text=quote.strip())
        first = its_words.count(" ", 0, at)
        found = list(WORD.finditer(passage.text))[first : first + len(words.split())]
        return passage._replace(text=passage.text[found[0].start() : found[-1].end()])
    return None
