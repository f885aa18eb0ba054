"""Choosing what to analyse when a conversation is too long to analyse whole."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, compress, takewhile

from handover.transcripts.events import Event, Message

MOST_CHARACTERS = 200_000
"""About twice the talk of the longest real session measured, and a second's work."""
_MOST_SCANNED = 15_000_000
"""Of the agent's words, only the latest are searched for signs. The user's always are."""
_PER_MESSAGE = 60
"""A message costs time however short it is."""
_PIECE = 8000
_SIGNS = (
    "because", "instead", "rather", "decid", "go with", "never", "always", "must", "don't",
    "do not", "warning", "careful", "silently", "todo", "still", "yet", "revert", "actually",
    "no longer", "fixed",
)  # fmt: skip


def shortlist(events: Sequence[Event]) -> list[tuple[int, Message]]:
    """The messages with their positions: all of them, or the end and the most promising others."""
    messages = [(n, event) for n, event in enumerate(events) if isinstance(event, Message)]
    if sum(_cost(message) for _, message in messages) <= MOST_CHARACTERS:
        return messages
    pieces = [(n, piece) for n, message in _worth_scanning(messages) for piece in _pieces(message)]
    recent = _within(range(len(pieces))[::-1], pieces, MOST_CHARACTERS // 5)
    older = _by_promise([piece for _, piece in pieces[: len(pieces) - len(recent)]])
    chosen = recent + _within(older, pieces, MOST_CHARACTERS * 4 // 5)
    return [pieces[number] for number in sorted(chosen)]


def _worth_scanning(messages: list[tuple[int, Message]]) -> list[tuple[int, Message]]:
    """Of messages that repeat word for word, the last one is enough."""
    kept: dict[str, tuple[int, Message]] = {}
    scanned = 0
    for event, message in reversed(messages):
        if message.text not in kept and (message.speaker == "user" or scanned < _MOST_SCANNED):
            kept[message.text] = event, message
            scanned += len(message.text)
    return list(kept.values())[::-1]


def _cost(message: Message) -> int:
    return len(message.text) + _PER_MESSAGE


def _pieces(message: Message) -> list[Message]:
    """A very long message cut at line ends, so that part of it can be chosen."""
    if len(message.text) <= _PIECE:
        return [message]
    pieces, start, text, fenced = [], 0, message.text, False
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or text.rfind(". ", start, end) + 1 or end
        pieces.append(replace(message, text="```\n" * fenced + text[start:end]))
        fenced ^= text.count("```", start, end) % 2 == 1
        start = end
    return pieces


def _by_promise(messages: list[Message]) -> list[int]:
    """Positions, best first. A sign that most messages carry says little about any of them."""
    signs = [bytes(map(message.text.lower().__contains__, _SIGNS)) for message in messages]
    rarity = [math.log((len(messages) + 1) / (sum(held) or 1)) for held in zip(*signs, strict=True)]
    promise = [sum(compress(rarity, held), 0.0) for held in signs]
    for number, message in enumerate(messages):
        if message.speaker == "user":
            promise[number] = 2 * promise[number] + 1
        promise[number] /= math.sqrt(_cost(message))
    return sorted(range(len(messages)), key=lambda n: (promise[n], n), reverse=True)


def _within(order: Sequence[int], pieces: list[tuple[int, Message]], budget: int) -> list[int]:
    spent = accumulate(_cost(pieces[number][1]) for number in order)
    return list(order[: sum(1 for _ in takewhile(budget.__ge__, spent))])
