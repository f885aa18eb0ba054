"""Choosing the best statements, without repeats and without too many from one turn."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_chore, stated_kind
from handover.knowledge.extract.statements import Statement

WORTH_READING = 0.2
"""Below this score a statement is mostly noise."""
_MOST_FACTS = 60
_ALWAYS_ROOM = 10
"""Until there are this many facts, one that announces its kind is kept whatever its score."""
_THRIFT = 0.3
"""How much length counts against a statement: 0 ignores it, 1 ranks by score per character."""
_SAME_TURN = 0.96
_INCIDENTAL, _REPEAT = 0.15, 0.5
"""Overlap up to the first is chance, and from the second it makes a duplicate."""
_DAMPING = 1.4


class Choice(NamedTuple):
    kept: list[Statement]
    repeats: list[Statement]


def choose(scores: Mapping[Statement, float], conversation: Conversation) -> Choice:
    """The statements worth reading, best first. Each one taken lowers those that resemble it."""
    choice = Choice([], [])
    overlap = dict.fromkeys(scores, 0.0)
    taken: Counter[int] = Counter()
    # In a long session a report of work often holds a design choice. In a short one it is the diff.
    chores_left = (len(conversation.statements) - 30) // 3

    def worth(statement: Statement) -> float:
        fresh = 1 - _DAMPING * max(overlap[statement] - _INCIDENTAL, 0)
        return scores[statement] * fresh * _SAME_TURN ** taken[conversation.turn(statement.event)]

    while overlap and len(choice.kept) < _MOST_FACTS:
        best = max(overlap, key=lambda statement: worth(statement) / len(statement.text) ** _THRIFT)
        stated = stated_kind(best) is not None
        wanted = worth(best) >= WORTH_READING or (stated and len(choice.kept) < _ALWAYS_ROOM)
        chore = not stated and (is_chore(best) or best.event in conversation.prompts[:1])
        del overlap[best]
        if not wanted or (chore and chores_left <= 0):
            continue
        chores_left -= chore
        taken[conversation.turn(best.event)] += 1
        for other in overlap:
            overlap[other] = max(overlap[other], _overlap(other, best, conversation))
        wordings = [best, *(other for other in overlap if overlap[other] >= _REPEAT)]
        fullest = next((s for s in wordings if _adds_reason(s, best, scores)), best)
        choice.kept.append(fullest)
        choice.repeats.extend(s for s in wordings if s is not fullest)
        overlap = {other: share for other, share in overlap.items() if share < _REPEAT}
    return choice


def _adds_reason(other: Statement, best: Statement, scores: Mapping[Statement, float]) -> bool:
    """Of two wordings of a decision, the one that says why is the one to keep."""
    alike = stated_kind(other) == stated_kind(best) == "decision"
    return alike and "reason" in other.cues - best.cues and scores[other] > scores[best] / 2


def _overlap(statement: Statement, kept: Statement, conversation: Conversation) -> float:
    """How much of a statement is said already. A short one inside a long one counts as said."""
    if statement.terms.isdisjoint(kept.terms):
        return 0.0
    if _confirms(statement, kept, conversation) or _confirms(kept, statement, conversation):
        return _REPEAT
    said = conversation.cover(statement.terms, kept.terms)
    return math.sqrt(said * max(said * 0.6, conversation.cover(kept.terms, statement.terms)))


def _confirms(reply: Statement, order: Statement, conversation: Conversation) -> bool:
    """The agent only says that it now does what the user has just decided."""
    return (
        order.by_user
        and not reply.by_user
        and conversation.last_prompt(reply.event) == order.event
        and bool(reply.cues & {"choice", "contrast"})
        and "reason" not in reply.cues
        and len(reply.terms) < 8
        and stated_kind(order) == "decision"
    )
