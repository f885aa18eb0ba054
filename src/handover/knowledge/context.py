"""What was said around a fact and after it, for a person to judge it by.

A program can find the later statements on a fact's subject, but not tell whether they end it.
"""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.statements import Statement
from handover.knowledge.proposal import Fact, Proposal
from handover.knowledge.sources import load
from handover.render import one_line, shortened
from handover.transcripts.events import Message

_PLACE = re.compile(r"(?:session (\d{1,6}), )?(.*)", re.DOTALL)
_MOST_LATER = 3
_SIDE = 160
"""How many characters are shown on each side of the quote, and of each other message."""


class Context(NamedTuple):
    exchange: list[str]
    """The fact's own message, and the other speaker's before or after it."""
    later: list[str]


def context_of(fact: Fact, proposal: Proposal, root: Path) -> Context:
    """Read a fact's context from its transcript. It is empty if that is gone or has changed."""
    session, place = _PLACE.findall(fact.place)[0]
    sources = proposal.transcripts[int(session or 1) - 1 :]
    conversation = _conversation(root, sources[0].path) if sources else None
    if conversation is None or not fact.quote:
        return Context([], [])
    for event, message in enumerate(conversation.events):
        if isinstance(message, Message) and message.place == place and fact.quote in message.text:
            own = [
                statement
                for statement in conversation.by_event.get(event, ())
                if fact.quote in statement.quote or statement.quote in fact.quote
            ]
            exchange = _exchange(conversation, event, message, fact.quote)
            return Context(exchange, _later(conversation, own))
    return Context([], [])


@cache
def _conversation(root: Path, path: str) -> Conversation | None:
    for file in (Path(path).expanduser(), root / path):
        with suppress(HandoverError, OSError):
            if file.is_file():
                return Conversation(load(file))
    return None


def _exchange(conversation: Conversation, event: int, message: Message, quote: str) -> list[str]:
    before, _, after = message.text.partition(quote)
    lines = [f"{message.speaker}: {_end(before)} [{one_line(quote)}] {_start(after)}".rstrip()]
    others = [
        (number, other)
        for number, other in enumerate(conversation.events)
        if isinstance(other, Message) and other.speaker != message.speaker
    ]
    earlier = [other for number, other in others if number < event]
    following = [other for number, other in others if number > event]
    lines[:0] = [f"{other.speaker}: {_end(other.text)}" for other in earlier[-1:]]
    return lines + [f"{other.speaker}: {_start(other.text)}" for other in following[:1]]


def _later(conversation: Conversation, own: list[Statement]) -> list[str]:
    likeness = {
        other: alike
        for statement in own
        for other, alike in conversation.related(statement)
        if other.event > statement.event and other.flaw not in ("code", "fragment")
    }
    closest = sorted(likeness, key=lambda other: likeness[other], reverse=True)[:_MOST_LATER]
    closest.sort(key=lambda other: other.event)
    return [f"{other.message.speaker}, {other.message.place}: {other.text}" for other in closest]


def _start(text: str) -> str:
    line = one_line(text[: 4 * _SIDE])
    return shortened(line, _SIDE)


def _end(text: str) -> str:
    line = one_line(text[-4 * _SIDE :])
    return line if len(line) <= _SIDE else f"…{line[-_SIDE:]}"
