"""Noticing that a later statement takes an earlier one back."""

import re
from functools import lru_cache
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import stated_kind
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.terms import Terms, terms_of

_END = r"(?=[,;:()\u2014?!]|\.(?:\s|$)|$|\s(?:-|with|to|for|in|on|from|and|but|because|since|so|as|after|anymore|then)\s)"
_OBJECT = rf"((?:[^\s,;:()]++\s){{0,5}}?[^\s,;:()]{{1,80}}?){_END}"
_GIVEN_UP = re.compile(
    r"\b(?:instead of|rather than|no longer(?: need| use)?|no more|get rid of|stop using|away from"
    r"|(?:do not|don'?t|won't|will not|not going to|let'?s not|can't|cannot) (?:use|need|want|do|go with)"
    r"|drop(?:ped|ping)?|remov(?:e|ed|ing)|revert(?:ed|ing)?|undo|scrap(?:ped)?|scratch|ditch|forget(?: about)?"
    r"|ignore|replac(?:e|ed|ing)|renamed?|abandon(?:ed)?|roll(?:ed)? back|back(?:ed)? out"
    rf"|(?:switch|mov|chang|migrat)(?:e|ed|ing)?(?: \S+){{0,4}}? from|(?<=, )not) {_OBJECT}",
    re.IGNORECASE,
)
_FOUND_WANTING = re.compile(
    r"(?:^|[,;:.] )((?:[^\s,;:]++ ){1,5}?)(?:(?:is|was|are|were|has been|have been) (?:\w+ly |all |now )?"
    r"(?:reverted|removed|dropped|gone|out\b(?! of)|wrong|incorrect|not (?:correct|right|needed|an option)|overkill)"
    r"|(?:won't|doesn't|didn't|does not|did not|will not) work)",
    re.IGNORECASE,
)
_UNDO = re.compile(
    r"\b(?:revert|undo|roll back|back out|scratch|forget) (?:all (?:of )?)?(?:th(?:is|at|ose|ese)|it)\b",
    re.I,
)
_CHANGE = re.compile(
    r"\binstead\b(?! of)|^\W*(?:actually|no|nope|wait|correction)\b[,.: ]|\b(?:switch(?:ed|ing)?|changed?) (?:\S+ ){0,3}to\b",
    re.IGNORECASE,
)
_REASON = re.compile(r"\b(?:because|since|so that)\b.*", re.IGNORECASE)


class _Stance(NamedTuple):
    against: tuple[Terms, ...]
    """Each thing that a statement gives up."""
    supports: Terms


def reversed_by(statement: Statement, conversation: Conversation) -> Statement | None:
    """The later statement that takes this one back, if there is one."""
    for later, likeness in _later(statement, conversation):
        if _gives_up(later, statement, likeness, conversation) or _replaces(
            later, statement, likeness, conversation
        ):
            return later
    return None


def _later(statement: Statement, conversation: Conversation) -> list[tuple[Statement, float]]:
    """Later statements on the same subject, and the user's next words whatever they are about."""
    later = {
        other: likeness
        for other, likeness in conversation.related(statement)
        if other.event > statement.event
    }
    prompt = conversation.next_prompt(statement.event)
    for event in (prompt, conversation.next_prompt(prompt)):
        for other in conversation.by_event.get(event, ())[:3]:
            later.setdefault(other, 0.0)
    return [
        (other, likeness)
        for other, likeness in later.items()
        if other.flaw not in ("offer", "code", "not chosen")
        and "hedge" not in other.cues
        and (other.flaw != "question" or _UNDO.search(other.text))
    ]


@lru_cache(maxsize=4096)
def _stance(text: str) -> _Stance:
    phrases = _GIVEN_UP.findall(text) + _FOUND_WANTING.findall(text)
    against = tuple(filter(None, map(terms_of, phrases)))
    return _Stance(against, terms_of(_REASON.sub("", text)).difference(*against))


def _gives_up(
    later: Statement, statement: Statement, likeness: float, conversation: Conversation
) -> bool:
    """The later one names what this one stands for, as in "drop the cache" or "instead of Redis"."""
    old, new = _stance(statement.text), _stance(later.text)
    if statement.cues & {"standing", "forbid", "caution"} and later.message.speaker != "user":
        return False
    for thing in new.against:
        if conversation.cover(thing, old.supports) < 0.6 or _denies(statement, thing):
            continue
        if (
            conversation.cover(new.supports, statement.terms) > 0.5
            and new.supports - statement.terms == frozenset()
        ):
            continue
        if later.message.speaker == "user" or likeness > 0.25:
            return True
    return False


_DENIAL = re.compile(r"(?:\b(?:not|no|never|without|avoid|cannot)\b|n't\b)[^,;:.]{0,80}", re.I)


def _denies(statement: Statement, thing: Terms) -> bool:
    return any(thing & terms_of(denial) for denial in _DENIAL.findall(statement.text))


def _replaces(
    later: Statement, statement: Statement, likeness: float, conversation: Conversation
) -> bool:
    """The later one changes course without naming the old one: "actually, use SQLite instead"."""
    turns = conversation.turn(later.event) - conversation.turn(statement.event)
    user = later.message.speaker == "user"
    if user and _UNDO.search(later.quote):
        worked = conversation.last_working_turn(later.event)
        if (
            statement.message.speaker == "assistant"
            and conversation.turn(statement.event) == worked
        ):
            return stated_kind(statement) not in ("warning", "rule")
    if not (_CHANGE.search(later.quote) or "reversal" in later.cues) or _stance(later.text).against:
        return False
    if stated_kind(statement) not in ("decision", None):
        return False
    news = _stance(later.text).supports - statement.terms
    if not news:
        return False
    if likeness > (0.2 if user else 0.35):
        return turns > 0 or "choice" in statement.cues
    return (
        user
        and turns == 1
        and "choice" in statement.cues
        and bool(later.cues & {"choice", "contrast"})
    )
