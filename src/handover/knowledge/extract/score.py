"""Scoring statements, and choosing the best without repeats.

Two learned tables weigh a statement's features: one says how likely it is to be durable, and the
other how likely it is to have gone stale although nobody took it back.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open, stated_kind
from handover.knowledge.extract.stale import stance_of
from handover.knowledge.extract.statements import Statement
from handover.text.words import Terms

Features = dict[str, float]

Table = Mapping[str, float]

_DISPLEASED = frozenset(("negation", "objection", "should", "forbid", "reversal"))

_NAME = re.compile(r"`[^`]+`|\b[a-z]+[A-Z]\w|\b[A-Z][a-z]+[A-Z]|\w_\w|\w/\w|[a-z]\.[a-z]{2}")
_DURABLE = frozenset(("reason", "contrast", "choice", "standing", "must", "caution", "open"))
_INSISTENT = frozenset(
    ("standing", "must", "forbid", "should", "wish", "choice", "reason", "objection", "negation")
)

WORTH_READING = 0.15
"""Below this score a statement is nearly always noise."""
_MOST_CHOSEN = 50
_INCIDENTAL, _REPEAT = 0.15, 0.5
"""Overlap up to the first is chance, and from the second it makes a duplicate."""
_DAMPING = 1.4


class Weights(NamedTuple):
    durable: Table
    stale: Table


@cache
def shipped_weights() -> Weights:
    """The tables that benchmarks/train.py wrote."""
    return Weights(**json.loads(files(__package__).joinpath("weights.json").read_bytes()))


def chance(features: Mapping[str, float], table: Table) -> float:
    """Logistic regression."""
    terms = (table.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-table["bias"] - math.fsum(terms)))


def features_of(statement: Statement, conversation: Conversation) -> Features:
    """Return the statement's features by name. Those left out are zero."""
    event, user = statement.event, statement.by_user
    length = math.log(len(statement.terms) / 8)
    return {
        **{f"cue:{cue}": 1.0 for cue in statement.cues},
        f"kind:{stated_kind(statement) or 'unstated'}": 1.0,
        "user": user,
        "user insists": user and bool(statement.cues & _INSISTENT),
        "length": length,
        "user length": user * length,
        "names": min(len(_NAME.findall(statement.text)), 2) / 2,
        f"shape:{statement.block.shape}": 1.0,
        "ends a turn": event in conversation.replies,
        "last turn": conversation.turns_after(event) == 0,
        "progress": event / len(conversation.events),
        "opens its message": statement in conversation.by_event[event][:2],
        "long session": math.log(min(max(len(conversation.statements), 80), 1000) / 200) / 2,
        **_echoes(statement, conversation),
    }


def _echoes(statement: Statement, conversation: Conversation) -> Features:
    """Measure how closely others come back to it: who, when, and in what tone."""
    features: Features = {}
    for other, likeness in conversation.related(statement):
        side = "later" if other.event > statement.event else "earlier"
        who = "commit" if other.message.origin == "commit" else other.message.speaker
        names = [f"echo:{side} {who}"]
        if other.cues & _DURABLE:
            names.append("echo:durable")
        for name in names:
            features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
    return features


class Hindsight:
    """Measures what later turns did to a statement's subject."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._denials: defaultdict[str, dict[int, None]] = defaultdict(dict)
        for statement in conversation.statements:
            if statement.by_user:
                for term in stance_of(statement.text).denies:
                    self._denials[term][statement.event] = None

    def features_of(self, statement: Statement) -> Features:
        """The signs by name. Those left out are zero."""
        conversation = self._conversation
        end = conversation.next_prompt(statement.event)
        stance = stance_of(statement.text)
        affirmed = stance.supports - stance.denies
        return {
            "user": statement.by_user,
            "open": is_open(statement),
            "plan": statement.message.origin == "plan",
            "edits follow": not statement.by_user
            and conversation.edits_between(statement.event, end) > 0,
            "user objects": any(s.cues & _DISPLEASED for s in conversation.by_event.get(end, ())),
            "user denies its terms": self._denied(affirmed, statement.event),
            "last turn": end == len(conversation.events),
        }

    def _denied(self, terms: Terms, after: int) -> float:
        by_prompt: defaultdict[int, set[str]] = defaultdict(set)
        for term in terms:
            for event in self._denials.get(term, ()):
                if event > after:
                    by_prompt[event].add(term)
        return min(max(map(self._conversation.weight, by_prompt.values()), default=0.0) / 6, 1.0)


class Ranking(NamedTuple):
    worth: dict[Statement, float]
    """Best first: the score, lowered by what better statements say already."""
    repeats: list[Statement]


def rank(scores: Mapping[Statement, float], conversation: Conversation) -> Ranking:
    """Order the statements without repeats. Each one taken lowers those that resemble it."""
    ranking = Ranking({}, [])
    overlap = dict.fromkeys(scores, 0.0)

    def worth(statement: Statement) -> float:
        return scores[statement] * (1 - _DAMPING * max(overlap[statement] - _INCIDENTAL, 0))

    while overlap and len(ranking.worth) < _MOST_CHOSEN:
        best = max(overlap, key=worth)
        its_worth = worth(best)
        del overlap[best]
        for other in overlap:
            overlap[other] = max(overlap[other], _repeated_share(other, best, conversation))
        wordings = [best, *(other for other in overlap if overlap[other] >= _REPEAT)]
        fullest = next((s for s in wordings if _adds_reason(s, best, scores)), best)
        ranking.worth[fullest] = its_worth
        ranking.repeats.extend(s for s in wordings if s is not fullest)
        overlap = {other: share for other, share in overlap.items() if share < _REPEAT}
    return ranking


def _adds_reason(other: Statement, best: Statement, scores: Mapping[Statement, float]) -> bool:
    """Of two wordings of a decision, the one that says why is the one to keep."""
    alike = stated_kind(other) == stated_kind(best) == "decision"
    return alike and "reason" in other.cues - best.cues and scores[other] > scores[best] / 2


def _repeated_share(statement: Statement, kept: Statement, conversation: Conversation) -> float:
    """How much of a statement is said already. A short one inside a long one counts as said."""
    if statement.terms.isdisjoint(kept.terms):
        return 0.0
    if _confirms(statement, kept, conversation) or _confirms(kept, statement, conversation):
        return _REPEAT
    said = conversation.overlap(statement.terms, kept.terms)
    return math.sqrt(said * max(said * 0.6, conversation.overlap(kept.terms, statement.terms)))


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
