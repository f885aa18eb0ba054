"""A session's statements, indexed by turn and by term.

Of a conversation that is too long to analyse whole, only the most promising messages are taken.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, repeat

from handover.knowledge.extract.statements import Statement, statements_of, with_options_resolved
from handover.text.markdown import Fences
from handover.text.words import Terms
from handover.transcripts.events import Edit, Event, Message, Transcript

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

_SHORT = 60
_NEAREST = 12
"""How many statements are looked at on each side, for each term. This keeps the cost linear."""


class Conversation:
    """What was said, and what happened around it."""

    def __init__(self, transcript: Transcript) -> None:
        self.events = transcript.events
        self.cwd = transcript.cwd
        messages = shortlist(self.events)
        said = [list(statements_of(message, n, transcript.cwd)) for n, message in messages]
        self.statements = list(with_options_resolved([each for each in said if each]))
        self.is_short = len(self.statements) <= _SHORT
        """In a short session, the few statements that announce their kind are its point."""
        self.prompts = [event for event, message in messages if message.speaker == "user"]
        self.edits = [n for n, event in enumerate(self.events) if isinstance(event, Edit)]
        if not self.edits:
            # Some formats keep no edits, which leaves the agent's word that it did something.
            reports = (s for s in self.statements if not s.by_user and "done" in s.cues)
            self.edits = sorted({report.event for report in reports})
        last_words = {
            self.turn(event): event
            for event, message in messages
            if message.speaker == "assistant" and message.origin == "prose"
        }
        self.replies = frozenset(last_words.values())
        """The message that ends each of the agent's turns."""
        self.by_event: defaultdict[int, list[Statement]] = defaultdict(list)
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for number, statement in enumerate(self.statements):
            self.by_event[statement.event].append(statement)
            for term in statement.terms:
                self._holders[term].append(number)
        self._numbers = {statement: number for number, statement in enumerate(self.statements)}
        total = len(self.statements) + 10
        self._rarity = {t: math.log(total / len(held)) for t, held in self._holders.items()}
        self._weights = [self.weight(statement.terms) for statement in self.statements]

    def turn(self, event: int) -> int:
        """How many times the user had spoken by then."""
        return bisect_right(self.prompts, event)

    def turns_after(self, event: int) -> int:
        """How many more times the user spoke."""
        return len(self.prompts) - self.turn(event)

    def edits_between(self, start: int, end: int) -> int:
        """How many edits were made between two events."""
        return bisect_left(self.edits, end) - bisect_left(self.edits, start)

    def last_working_turn(self, event: int) -> int:
        """The turn of the last edit before an event, or else the turn just before it."""
        earlier = bisect_left(self.edits, event)
        return self.turn(self.edits[earlier - 1]) if earlier else self.turn(event) - 1

    def last_prompt(self, event: int) -> int:
        """Where the user last spoke, or the start of the session."""
        turn = self.turn(event)
        return self.prompts[turn - 1] if turn else 0

    def next_prompt(self, event: int) -> int:
        """Where the user speaks next, or the end of the session."""
        turn = self.turn(event)
        return self.prompts[turn] if turn < len(self.prompts) else len(self.events)

    def weight(self, terms: Iterable[str]) -> float:
        """How much some terms say: the rarer in this session, the more."""
        return math.fsum(map(self._rarity.get, terms, repeat(0.0)))

    def overlap(self, terms: Terms, by: Terms) -> float:
        """The share of `terms`, by weight, that is also in `by`."""
        shared = terms & by
        return self.weight(shared) / (self.weight(terms) or 1.0) if shared else 0.0

    def related(self, statement: Statement) -> list[tuple[Statement, float]]:
        """Statements of other messages on the same subject, each with its likeness from 0 to 1."""
        number = self._numbers[statement]
        shared: defaultdict[int, float] = defaultdict(float)
        for term in sorted(statement.terms):
            holders, rarity = self._holders[term], self._rarity[term]
            position = bisect_left(holders, number)
            for other in holders[max(position - _NEAREST, 0) : position + _NEAREST]:
                shared[other] += rarity
        own = self._weights[number]
        return [
            (self.statements[other], likeness)
            for other, weight in shared.items()
            if (likeness := weight / math.sqrt(own * self._weights[other])) > 0.12
            and self.statements[other].event != statement.event
        ]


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
    pieces, start, text = [], 0, message.text
    fences = Fences()
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or text.rfind(". ", start, end) + 1 or end
        piece = text[start:end]
        reopened = f"{' ' * fences.indent}{fences.open}\n" if fences.open else ""
        pieces.append(replace(message, text=reopened + piece))
        for line in piece.split("\n"):
            fences.covers(line)
        start = end
    return pieces


def _by_promise(messages: list[Message]) -> list[int]:
    """Positions, best first. A sign that most messages carry says little about any of them."""
    texts = (message.text.replace("\u2019", "'").lower() for message in messages)
    signs = [bytes([sign in text for sign in _SIGNS]) for text in texts]
    rarity = [math.log((len(messages) + 1) / (sum(held) or 1)) for held in zip(*signs, strict=True)]
    promise = [sum(compress(rarity, held), 0.0) for held in signs]
    for number, message in enumerate(messages):
        if message.speaker == "user":
            promise[number] = 2 * promise[number] + 1
        promise[number] /= math.sqrt(_cost(message))
    return sorted(range(len(messages)), key=lambda n: (promise[n], n), reverse=True)


def _within(order: Sequence[int], pieces: list[tuple[int, Message]], budget: int) -> list[int]:
    chosen = []
    for number in order:
        budget -= _cost(pieces[number][1])
        if budget < 0:
            break
        chosen.append(number)
    return chosen
