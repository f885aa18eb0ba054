"""From a transcript to its facts."""

from handover.knowledge.extract.completion import Deeds, settled
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.features import features_of
from handover.knowledge.extract.kinds import kind_of, stated_kind
from handover.knowledge.extract.ranking import (
    WORTH_READING,
    Weights,
    chance,
    choose,
    shipped_weights,
)
from handover.knowledge.extract.reversals import is_reversed
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.verdicts import validation_facts
from handover.knowledge.facts import Discard, Extraction, Fact
from handover.transcripts.events import Transcript

_CONTENDERS = 200
_MOST_DISCARDS = 30
_BEFORE_VALIDATION = 8


def extract(transcript: Transcript, weights: Weights | None = None) -> Extraction:
    """The durable facts, most important first, and the notable statements that were dropped."""
    conversation = Conversation(transcript)
    chances = _contenders(conversation, weights or shipped_weights())
    deeds = Deeds(conversation)
    dropped = {s: why for s in chances if (why := _why_stale(s, conversation, deeds))}
    for stale, why in list(dropped.items()):
        dropped |= {s: why for s in _earlier_wordings(stale, conversation) if s in chances}
    kept, repeats = choose({s: p for s, p in chances.items() if s not in dropped}, conversation)
    dropped |= dict.fromkeys(repeats, "duplicate")

    facts = [Fact(kind_of(s), s.text, s.quote, s.message.speaker, s.message.place) for s in kept]
    facts[_BEFORE_VALIDATION:_BEFORE_VALIDATION] = validation_facts(transcript, conversation)
    discards = [
        Discard(s.text, why, s.message.place)
        for s, why in dropped.items()
        if chances[s] >= WORTH_READING or stated_kind(s)
    ]
    return Extraction(tuple(facts), tuple(discards[:_MOST_DISCARDS]))


def _contenders(conversation: Conversation, weights: Weights) -> dict[Statement, float]:
    chances = {
        statement: chance(features_of(statement, conversation), weights)
        for statement in conversation.statements
        if not statement.flaw
    }
    best = sorted(chances, key=chances.__getitem__, reverse=True)[:_CONTENDERS]
    return {statement: chances[statement] for statement in best}


def _earlier_wordings(stale: Statement, conversation: Conversation) -> list[Statement]:
    return [
        other
        for other, likeness in conversation.related(stale)
        if other.event < stale.event and likeness > 0.5 and stated_kind(other) == stated_kind(stale)
    ]


def _why_stale(statement: Statement, conversation: Conversation, deeds: Deeds) -> str:
    if is_reversed(statement, conversation):
        return "reversed later"
    return settled(statement, conversation, deeds)
