"""Noticing that work which was open, or a fault which was reported, got done or fixed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.cues import cues_of
from handover.knowledge.extract.kinds import is_open
from handover.knowledge.extract.stance import without_reason
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.terms import Terms, is_negated, terms_of
from handover.transcripts.events import Todo

_CLAUSE_END = re.compile(r"[;.] |,? (?:but|though|although|while|except)\b|, (?:and|so) (?=\w+ )")
_NOT_DONE = frozenset(
    ("open", "provisional", "partial", "intent", "offer", "hedge", "would", "should", "unable")
)
_LASTING = frozenset(("standing", "must", "should", "forbid", "wish", "caution", "choice", "home"))
_AFTERWARDS = frozenset(("done", "now", "passing"))
_TASK_WORDS = terms_of(
    """todo add implement write create make fix update remaining next step left open item follow
    later finish start begin proceed suggested recommended high low priority missing currently
    thing work pending tomorrow session logic support handling code proper"""
)
_ASPECTS = tuple(map(terms_of, ("test", "document docs readme", "remove delete drop")))
"""Building a thing does not finish the task of testing, documenting or removing it."""
_USER_DID = re.compile(r"\b(?:I|we)(?:'ve)? (?:\w+ )?\w+ed\b|\b(?:is|are|was|were|been) ", re.I)
_NEXT = re.compile(r"\bnext\b", re.IGNORECASE)


class Deed(NamedTuple):
    """Words that say something was done."""

    terms: Terms
    quote: str
    place: str
    event: int
    statement: Statement | None = None


class Deeds:
    """Everything the session says it did, indexed by term."""

    def __init__(self, conversation: Conversation) -> None:
        self._by_term: defaultdict[str, list[Deed]] = defaultdict(list)
        for deed in sorted(_deeds(conversation), key=lambda deed: deed.event):
            for term in deed.terms:
                self._by_term[term].append(deed)

    def that_did(self, task: Terms, share: float, after: int = -1) -> Deed | None:
        """The latest deed that names at least a share of the task's terms."""
        shared = Counter(
            deed
            for term in sorted(task)
            for deed in self._by_term.get(term, [])[-50:]
            if deed.event > after
        )
        least = len(task) if len(task) <= 3 else max(share * len(task), 3)
        aspects = [aspect for aspect in _ASPECTS if aspect & task]
        enough = [
            deed
            for deed, count in shared.items()
            if count >= least and all(aspect & deed.terms for aspect in aspects)
        ]
        return max(enough, key=lambda deed: (shared[deed], deed.event), default=None)


def task_terms(text: str) -> Terms:
    """What a to-do is about, without its reason and the words that any to-do has."""
    return terms_of(without_reason(text)) - _TASK_WORDS


def _deeds(conversation: Conversation) -> Iterator[Deed]:
    ticks = {e.text: (n, e) for n, e in enumerate(conversation.events) if isinstance(e, Todo)}
    for number, todo in ticks.values():
        if todo.done:
            yield Deed(terms_of(todo.text), todo.text, todo.place, number)
    for statement in conversation.statements:
        if statement.flaw not in ("question", "offer", "code") and (
            terms := _done_terms(statement)
        ):
            yield Deed(terms, statement.quote, statement.message.place, statement.event, statement)


def _done_terms(statement: Statement) -> Terms:
    """The terms of the clauses that report finished work."""
    message = statement.message
    if message.origin == "plan" or "open" in statement.context or statement.quote.startswith("[ ]"):
        return frozenset()
    implied = message.origin == "commit" or "done" in statement.context
    if not implied and not statement.cues & _AFTERWARDS:
        return frozenset()
    if statement.by_user and not _USER_DID.search(statement.text):
        return frozenset()
    # "Now" also starts an order, and an announcement.
    marks = {"done"} if statement.by_user or statement.flaw == "narration" else _AFTERWARDS
    terms: set[str] = set()
    for clause in _CLAUSE_END.split(statement.text):
        cues = cues_of(clause)
        denied = cues & _NOT_DONE or is_negated(clause[:60].replace("no longer", ""))
        if (implied or cues & marks) and not denied:
            terms |= terms_of(clause)
    return frozenset(terms)


def _is_fault(statement: Statement) -> bool:
    """Whether it describes how things stood before some work, and teaches nothing lasting."""
    if statement.cues & (_LASTING | _AFTERWARDS | {"contrast"}):
        return False
    return bool(statement.cues & {"problem", "present"}) or "problem" in statement.context


def settled(statement: Statement, conversation: Conversation, deeds: Deeds) -> str:
    """`finished` or `fixed` if the session went on to deal with it, or else nothing."""
    event, task = statement.event, task_terms(statement.text)
    if is_open(statement):
        share = 0.35 if _left_off(statement, conversation) else 0.6
        return "finished" if deeds.that_did(task, share, event) else ""
    if not _is_fault(statement):
        return ""
    acted_on = conversation.edits_between(event, conversation.next_prompt(event)) > 0
    in_passing = acted_on and "hazard" not in statement.cues
    return "fixed" if in_passing or deeds.that_did(task, 0.5, event) else ""


def _left_off(statement: Statement, conversation: Conversation) -> bool:
    """It was a next step, more work was done, and nobody brought it up again."""
    if not _NEXT.search(f"{statement.text} {statement.block.heading}"):
        return False
    prompt = conversation.next_prompt(statement.event)
    return conversation.edits_between(prompt, len(conversation.events)) > 0 and not any(
        other.event > prompt and likeness > 0.3 and is_open(other)
        for other, likeness in conversation.related(statement)
    )
