"""From a transcript to its facts: score each statement, drop the stale ones, choose the best."""

from collections.abc import Collection

from handover.knowledge.extract.completion import Deeds, settled
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.features import features_of
from handover.knowledge.extract.hindsight import Hindsight
from handover.knowledge.extract.kinds import kind_of, stated_kind, unlabelled
from handover.knowledge.extract.ranking import WORTH_READING, choose
from handover.knowledge.extract.reversals import reversed_among
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.verdicts import validation_facts
from handover.knowledge.extract.weights import Table, Weights, chance, shipped_weights
from handover.knowledge.facts import Discard, Extraction, Fact
from handover.transcripts.events import Transcript

_CONTENDERS = 200
_TOO_RISKY = 0.29
_MOST_DISCARDS = 30
_BEFORE_VALIDATION = 8


def extract(transcript: Transcript, weights: Weights | None = None) -> Extraction:
    """The durable facts, most important first, and the notable statements that were dropped."""
    weights = weights or shipped_weights()
    conversation = Conversation(transcript)
    chances = _contenders(conversation, weights.durable)
    hindsight = Hindsight(conversation)
    risks = {s: chance(hindsight.features_of(s), weights.stale) for s in chances}

    dropped = _stale(chances, conversation)
    overtaken = {s for s, risk in risks.items() if risk > _TOO_RISKY}
    scores = {
        s: 0.0 if s in overtaken else chances[s] * (1 - risks[s])
        for s in chances
        if s not in dropped
    }
    kept, repeats = choose(scores, conversation)
    dropped = dict.fromkeys(overtaken.difference(kept), "probably overtaken later") | dropped
    dropped |= dict.fromkeys(repeats, "duplicate")

    facts = [
        Fact(kind_of(s), unlabelled(s.text), s.quote, s.message.speaker, s.message.place)
        for s in kept
    ]
    facts[_BEFORE_VALIDATION:_BEFORE_VALIDATION] = validation_facts(transcript, conversation)
    discards = [
        Discard(s.text, dropped[s], s.message.place)
        for s in chances
        if s in dropped and (chances[s] >= WORTH_READING or stated_kind(s))
    ]
    discards.sort(key=lambda discard: discard.reason == "duplicate")
    return Extraction(tuple(facts), tuple(discards[:_MOST_DISCARDS]))


def _contenders(conversation: Conversation, table: Table) -> dict[Statement, float]:
    """The likeliest statements, best first. Only these get the costlier checks."""
    chances = {
        statement: chance(features_of(statement, conversation), table)
        for statement in conversation.statements
        if not statement.flaw
    }
    best = sorted(chances, key=chances.__getitem__, reverse=True)[:_CONTENDERS]
    return {statement: chances[statement] for statement in best}


def _stale(statements: Collection[Statement], conversation: Conversation) -> dict[Statement, str]:
    """What the session plainly reversed, finished or fixed, in all its earlier wordings."""
    deeds = Deeds(conversation)
    taken_back = reversed_among(statements, conversation)
    stale: dict[Statement, str] = {}
    for statement in statements:
        why = (
            "reversed later" if statement in taken_back else settled(statement, conversation, deeds)
        )
        if why:
            stale |= dict.fromkeys([statement, *_earlier_wordings(statement, conversation)], why)
    return stale


def _earlier_wordings(stale: Statement, conversation: Conversation) -> list[Statement]:
    return [
        other
        for other, likeness in conversation.related(stale)
        if other.event < stale.event and likeness > 0.5 and stated_kind(other) == stated_kind(stale)
    ]
