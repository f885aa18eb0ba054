"""Scoring statements, and choosing the best without repeats.

Two learned tables weigh a statement's features: one says how likely it is to be durable, and the
other how likely it is to have gone stale although nobody took it back.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_chore, is_open, stated_kind
from handover.knowledge.extract.stale import stance_of
from handover.knowledge.extract.statements import Statement
from handover.text.words import Terms

Features = dict[str, float]

Table = Mapping[str, float]

_UNDOING = re.compile(
    r"\b(?:remov|no longer|instead|rather than|drop|revert|replac|switch|delet|renam)",
    re.IGNORECASE,
)
_DISPLEASED = frozenset(("negation", "objection", "should", "forbid", "reversal"))

_NAME = re.compile(r"`[^`]+`|\b[a-z]+[A-Z]\w|\b[A-Z][a-z]+[A-Z]|\w_\w|\w/\w|[a-z]\.[a-z]{2}")
_LINE_NUMBER = re.compile(r"[Ll]ines? \d|\w:\d\d|#\d")
_RECAP = re.compile(r"(?:I |I've |I have )?\w+ed\b")
_DURABLE = frozenset(("reason", "contrast", "choice", "standing", "must", "caution", "open"))
_INSISTENT = frozenset(
    ("standing", "must", "forbid", "should", "wish", "choice", "reason", "objection", "negation")
)
_LEFT_OVER = frozenset(("open", "provisional", "unable"))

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
    """The statement's features by name. Those left out are zero."""
    return {
        **_cues(statement),
        **_form(statement),
        **_place(statement, conversation),
        **_reception(statement, conversation),
        **_echoes(statement, conversation),
    }


def _cues(statement: Statement) -> Features:
    return {
        **{f"cue:{cue}": 1.0 for cue in statement.cues},
        f"kind:{stated_kind(statement) or 'unstated'}": 1.0,
        "chore": is_chore(statement),
        "user": statement.by_user,
        "user insists": statement.by_user and bool(statement.cues & _INSISTENT),
    }


def _form(statement: Statement) -> Features:
    text, quote = statement.text, statement.quote
    names = len(_NAME.findall(text))
    length = math.log(len(statement.terms) / 8)
    return {
        "length": length,
        "user length": statement.by_user * length,
        "density": min(len(statement.terms) / (text.count(" ") + 1), 1.0),
        "sentences": ". " in text,
        "names": min(names, 2) / 2,
        "many names": names > 4,
        "line number": bool(_LINE_NUMBER.search(text)),
        "past tense": bool(_RECAP.match(text)),
        "bold": "**" in quote and not quote.startswith("**"),
        "colon": quote.endswith(":"),
        f"shape:{statement.block.shape}": 1.0,
    }


def _place(statement: Statement, conversation: Conversation) -> Features:
    message, event = statement.message, statement.event
    turns_left = len(conversation.prompts) - conversation.turn(event)
    siblings = conversation.by_event[event]
    crowd = math.log(len(siblings)) / 2
    left_over = bool((statement.cues | statement.context) & _LEFT_OVER)
    return {
        f"origin:{message.origin}": 1.0,
        "ends a turn": event in conversation.replies,
        "last turn": turns_left == 0,
        "left over at the end": turns_left <= 1 and left_over,
        "progress": event / len(conversation.events),
        "opens its message": statement in siblings[:2],
        "late in its message": statement.block.start / len(message.text),
        "long message": crowd,
        "long prompt": statement.by_user * crowd,
        "long session": math.log(min(max(len(conversation.statements), 80), 1000) / 200) / 2,
    }


def _reception(statement: Statement, conversation: Conversation) -> Features:
    event = statement.event
    end = conversation.next_prompt(event)
    answer = [] if statement.by_user else conversation.by_event.get(end, [])[:1]
    return {
        "edits before": conversation.edits_between(conversation.last_prompt(event), event) > 0,
        "edits follow": conversation.edits_between(event, end) > 0,
        "user objects": any(first.cues & {"objection", "reversal"} for first in answer),
        "user agrees": any("assent" in first.cues for first in answer),
    }


def _echoes(statement: Statement, conversation: Conversation) -> Features:
    """How closely others come back to it: who, when, and in what tone."""
    features: Features = {}
    messages = set()
    turn = conversation.turn(statement.event)
    for other, likeness in conversation.related(statement):
        side = "later" if other.event > statement.event else "earlier"
        who = "commit" if other.message.origin == "commit" else other.message.speaker
        same_turn = conversation.turn(other.event) == turn
        names = [f"echo:{side} {who}", f"echo:{side} {'in turn' if same_turn else 'turn'}"]
        if same_turn and other.by_user != statement.by_user:
            names.append(f"echo:exchange {who}")
        if other.cues & _DURABLE:
            names.append("echo:durable")
        for name in names:
            features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
        if likeness > 0.25:
            messages.add(other.event)
    features["echoes"] = math.log1p(len(messages)) / 2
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
            **self._revisits(statement, affirmed),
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

    def _revisits(self, statement: Statement, affirmed: Terms) -> Features:
        conversation = self._conversation
        turn = conversation.turn(statement.event)
        features: Features = {}
        for other, likeness in conversation.related(statement):
            turns = conversation.turn(other.event) - turn
            signs = {"user asked for it": other.by_user and other.event < statement.event}
            if turns > 0:
                end = conversation.next_prompt(other.event)
                signs = {
                    "agent returns": not other.by_user,
                    "agent returns soon": not other.by_user and turns <= 2,
                    "user has it reworked": other.by_user
                    and conversation.edits_between(other.event, end) > 0,
                    "something is undone": bool(_UNDOING.search(other.text))
                    and not _UNDOING.search(statement.text),
                }
                denied = 2 * conversation.overlap(affirmed, stance_of(other.text).denies)
                features["terms denied"] = max(features.get("terms denied", 0.0), denied)
            for name in filter(signs.get, signs):
                features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
        return features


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
        if chore:
            chores_left -= 1
        taken[conversation.turn(best.event)] += 1
        for other in overlap:
            overlap[other] = max(overlap[other], _repeated_share(other, best, conversation))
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
