"""Scoring statements, and choosing the best without repeats."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.features import Features
from handover.knowledge.extract.kinds import is_chore, stated_kind
from handover.knowledge.extract.statements import Statement

Weights = Mapping[str, float]

WORTH_READING = 0.25
MOST_FACTS = 60
_THRIFT = 0.3
_REPEAT = 0.5
_DAMPING = 1.4
_ALWAYS_ROOM = 12


@cache
def shipped_weights() -> Weights:
    """The table that benchmarks/train.py wrote."""
    table = files(__package__).joinpath("weights.json").read_text(encoding="utf-8")
    weights: Weights = json.loads(table)
    return weights


def chance(features: Features, weights: Weights) -> float:
    """How likely a statement is to be durable, by logistic regression."""
    total = weights["bias"] + sum(weights.get(name, 0.0) * x for name, x in features.items())
    return 1 / (1 + math.exp(-total))


class Choice(NamedTuple):
    kept: list[Statement]
    repeats: list[Statement]


def choose(chances: Mapping[Statement, float], conversation: Conversation) -> Choice:
    """The statements worth reading, best first. Each one taken lowers those that resemble it."""
    choice = Choice([], [])
    overlap = dict.fromkeys(chances, 0.0)
    unstated = (len(conversation.statements) - 30) // 3
    while overlap and len(choice.kept) < MOST_FACTS:
        scores = {s: chances[s] * (1 - _DAMPING * max(overlap[s] - 0.15, 0)) for s in overlap}
        best = max(scores, key=lambda s: scores[s] / len(s.text) ** _THRIFT)
        del overlap[best]
        if stated_kind(best):
            if scores[best] < WORTH_READING and len(choice.kept) >= _ALWAYS_ROOM:
                continue
        elif scores[best] < WORTH_READING or (is_chore(best) and unstated <= 0):
            continue
        elif is_chore(best):
            unstated -= 1
        choice.kept.append(best)
        for other in list(overlap):
            overlap[other] = max(overlap[other], _overlap(other, best, conversation))
            if overlap[other] >= _REPEAT:
                del overlap[other]
                choice.repeats.append(other)
    return choice


def _overlap(statement: Statement, kept: Statement, conversation: Conversation) -> float:
    if statement.terms.isdisjoint(kept.terms):
        return 0.0
    said = conversation.cover(statement.terms, kept.terms)
    return math.sqrt(said * max(said * 0.6, conversation.cover(kept.terms, statement.terms)))
