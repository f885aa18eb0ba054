"""Scoring statements, and choosing the best without repeats.

Two learned tables weigh a statement's features. One says how likely it is to be worth keeping (true
at the end, useful and clear alone), and the other how likely it then is to be a decision.
"""

import json
import math
import re
from collections.abc import Mapping
from functools import cache
from heapq import nlargest
from importlib.resources import files
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import stated_kind
from handover.knowledge.extract.statements import Statement

Features = dict[str, float]
Table = Mapping[str, float]

_NAME = re.compile(r"`[^`]+`|\b[a-z]+[A-Z]\w|\b[A-Z][a-z]+[A-Z]|\w_\w|\w/\w|[a-z]\.[a-z]{2}")
_COUNT = re.compile(r"[#:]\d|\b\d+ [a-z]+s\b")
_DURABLE = frozenset(("reason", "contrast", "choice", "standing", "must", "caution", "open"))
_INSISTENT = frozenset(
    ("standing", "must", "forbid", "should", "wish", "choice", "reason", "objection", "negation")
)

_CONTENDERS, _MOST_CHOSEN = 150, 50
_INCIDENTAL, _REPEAT = 0.15, 0.5
"""Overlap up to the first is chance, and from the second it makes a duplicate."""
_DAMPING = 1.4


class Weights(NamedTuple):
    worth: Table
    decision: Table


@cache
def shipped_weights() -> Weights:
    """The tables that benchmarks/train.py wrote."""
    return Weights(**json.loads(files(__package__).joinpath("weights.json").read_bytes()))


def chance(features: Features, table: Table) -> float:
    """Logistic regression."""
    terms = (table.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-table["bias"] - math.fsum(terms)))


def features_of(statement: Statement, conversation: Conversation) -> Features:
    """Return the statement's features by name. Those left out are zero."""
    return _own_features(statement, conversation) | _echoes(statement, conversation)


def contenders(conversation: Conversation, table: Table) -> dict[Statement, float]:
    """Score the likeliest statements, best first. Finding the echoes of all would be slow."""
    own = {s: _own_features(s, conversation) for s in conversation.statements if not s.flaw}
    likeliest = nlargest(_CONTENDERS, own, key=lambda s: chance(own[s], table))
    chances = {s: chance(own[s] | _echoes(s, conversation), table) for s in likeliest}
    return dict(sorted(chances.items(), key=lambda pair: -pair[1]))


def _own_features(statement: Statement, conversation: Conversation) -> Features:
    event, message, user = statement.event, statement.message, statement.by_user
    length = math.log(len(statement.text) / 120)
    signs = [
        *(f"cue:{cue}" for cue in statement.cues),
        *(f"under:{cue}" for cue in statement.context),
        f"kind:{stated_kind(statement)}",
        f"shape:{statement.block.shape}",
        f"{message.speaker} {message.origin}",
    ]
    return {
        **dict.fromkeys(signs, 1.0),
        "length": length,
        "user length": user * length,
        "user message": user * math.log(len(message.text) / 500) / 2,
        "user insists": user and bool(statement.cues & _INSISTENT),
        "names": min(len(_NAME.findall(statement.text)), 2) / 2,
        "counts": bool(_COUNT.search(statement.text)),
        "bold": "**" in statement.quote,
        "opens its message": statement in conversation.by_event[event][:2],
        "ends a turn": event in conversation.replies,
        "follows edits": conversation.edits_between(conversation.last_prompt(event), event) > 0,
        "edits after": math.log1p(conversation.edits_between(event, len(conversation.events))) / 3,
        "turns after": math.log1p(conversation.turns_after(event)) / 2,
        "progress": event / len(conversation.events),
        "long session": math.log(min(max(len(conversation.statements), 80), 1000) / 200) / 2,
    }


def _echoes(statement: Statement, conversation: Conversation) -> Features:
    """Measure how closely others come back to it: who, when, and in what tone."""
    features: Features = {}
    for other, likeness in conversation.related(statement):
        side = "later" if other.event > statement.event else "earlier"
        names = [f"echo:{side} {other.message.speaker}"]
        if other.cues & _DURABLE:
            names.append("echo:durable")
        if other.cues & {"done", "now"}:
            names.append(f"echo:{side} done")
        for name in names:
            features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
    return features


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
        ranking.worth[best] = worth(best)
        del overlap[best]
        for other in overlap:
            overlap[other] = max(overlap[other], _repeated_share(other, best, conversation))
        ranking.repeats.extend(other for other in overlap if overlap[other] >= _REPEAT)
        overlap = {other: share for other, share in overlap.items() if share < _REPEAT}
    return ranking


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
