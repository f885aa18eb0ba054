"""Signs that a statement was overtaken, although nobody took it back in so many words."""

import re
from collections import defaultdict

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.features import Features
from handover.knowledge.extract.kinds import is_open
from handover.knowledge.extract.stance import stance_of
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.terms import Terms

_UNDOING = re.compile(
    r"\b(?:remov|no longer|instead|rather than|drop|revert|replac|switch|delet|renam)",
    re.IGNORECASE,
)
_DISPLEASED = frozenset(("negation", "objection", "should", "forbid", "reversal"))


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
                denied = 2 * conversation.cover(affirmed, stance_of(other.text).denies)
                features["terms denied"] = max(features.get("terms denied", 0.0), denied)
            for name in filter(signs.get, signs):
                features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
        return features
